"""Starts a bridge between two pretrained encoders as the least-squares map between their states.

Both read the same text, and a token's state is paired with the other's states for the same characters. That
needs no translations and no decoder, and it gives most of what the bridge would learn in its first epoch.
A decoder-only model's states are its embeddings, so a source reaches it as a rough text in its own words.
"""

import random
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import cycle, permutations
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from couple.console import say
from couple.models.batch import padded
from couple.models.bridge import Bridge, Statistics
from couple.models.build.system import on_one_thread
from couple.models.build.texts import Texts
from couple.models.framing import ModelTokenizer
from couple.models.model import Model
from couple.models.system import System
from couple.text import stand_ins
from couple.vocab import Codec
from langbins.plan.bins import Bin

# Of the sample, which so has about 25,000 tokens.
_CHARACTERS = 90_000
_LINES = 2000
_LINE_WORDS = 40
_LINE_TOKENS = 128
_BATCH_ROWS = 32
# The ridge penalty, as so many samples of zero for each feature.
_RIDGE = 0.6
# The share of the lines in which a word gives way to a number, a made-up name or a stand-in.
_ALTERED = 0.25


class _Read(NamedTuple):
    """A line as a model has read it: each token's state, and its start and end.

    The tokens before the text span -1 to 0, the text spans 0 to 1, and the tokens after it 1 to 2.
    """

    states: Tensor
    spans: Tensor
    # The negative ids with which an encoder-only model asks for the target.
    request: np.ndarray


@torch.no_grad()
def start_bridges(system: System, bins: Sequence[Bin], texts: Texts, seed: int) -> None:
    """Fits the fresh bridges that the bins cross, where the models at both ends are pretrained."""
    router, anchor = system.router, system.models[system.router.anchor]
    for name, model in system.models.items():
        fresh = [(name, side) for side in model.config.fresh_bridges]
        crossing = [bin_ for bin_ in bins if set(fresh) & set(router.bridges(bin_.route))]
        if not crossing or not all(each.config.source for each in (model, anchor)):
            continue
        pair = router.tokenizers[name], router.tokenizers[router.anchor]
        lines = list(_lines(texts, _languages(texts, pair), seed))
        if not lines:
            continue
        say(f'Fitting the bridge of "{name}" to the anchor\'s states, on {len(lines):,} lines.')
        targets = sorted({bin_.direction.target for bin_ in crossing})
        threads = torch.get_num_threads()
        with on_one_thread():
            own, shared = (
                _read(each, tokenizer, lines, targets, threads)
                for each, tokenizer in zip((model, anchor), pair, strict=True)
            )
            for side, senders, receivers in (("outward", own, shared), ("inward", shared, own)):
                if (name, side) in fresh and any((name, side) in router.bridges(x.route) for x in crossing):
                    _fit(getattr(model, side), senders, receivers)


def _languages(texts: Texts, pair: Collection[ModelTokenizer]) -> list[str]:
    """Chooses the languages that both models read or, failing that, read or write.

    A decoder-only model's embeddings are to spell its target, unless the encoder knows only the source.
    """
    read = [code for code in texts.languages if all(each.reads(code) for each in pair)]
    known = [
        code
        for code in texts.languages
        if all(each.reads(code) or each.writes(code) or each.control.encoder_only for each in pair)
    ]
    for writer, encoder in permutations(pair):
        if writer.control.decoder_only:
            return list(filter(writer.writes, known)) or list(filter(encoder.reads, texts.languages))
    return read or known


def _lines(texts: Texts, languages: Sequence[str], seed: int) -> Iterator[tuple[str, str]]:
    """Yields a sample of lines, each with its language."""
    generator, room = random.Random(seed), _CHARACTERS
    sample = [(code, line) for code in languages for line in texts.sample([code], _LINES // len(languages))]
    generator.shuffle(sample)
    for language, line in sample:
        words = line.split()[:_LINE_WORDS]
        if len(words) > 2 and generator.random() < _ALTERED:
            words[generator.randrange(len(words) - 1)] = _copied_word(generator)
        line = " ".join(words)[: 8 * _LINE_WORDS]
        if (room := room - len(line)) < 0:
            return
        yield language, line


def _copied_word(generator: random.Random) -> str:
    """Makes a word that a translation keeps as it is. Many corpora have too few to learn that from."""
    syllables = (generator.choice("bcdfghjklmnprstvwz") + generator.choice("aeiou") for _ in range(3))
    number = str(generator.randrange(10 ** generator.randint(1, 4)))
    return generator.choice([number, generator.choice(stand_ins.TAUGHT), "".join(syllables).capitalize()])


def _read(
    model: Model, tokenizer: ModelTokenizer, lines: list[tuple[str, str]], targets: list[str], threads: int
) -> list[_Read]:
    """Encodes the lines, asking for each target in turn. A batch's result is the same on any thread."""
    control, codec = tokenizer.control, tokenizer.source
    if control.decoder_only:
        return _embedded(model, codec.behind(" "), [line for _, line in lines])
    asked = [code if code in control.requests or tokenizer.writes(code) else None for code in targets]
    rows, spans, frame_for = [], [], cache(tokenizer.source_frame)
    for (language, _), target, ids in zip(lines, cycle(asked), codec.encode([line for _, line in lines])):
        source = language if tokenizer.reads(language) else next(iter(control.reads), language)
        frame = frame_for(source, control.usual_target and (target or control.usual_target))
        room = min(_LINE_TOKENS, control.positions - len(frame.prefix) - len(frame.suffix))
        rows.append(frame.around(ids[:room]))
        closing = sum(index >= 0 for index in frame.suffix)
        spans.append(
            torch.cat([_even(len(frame.prefix)) - 1, _token_spans(codec, ids)[:room], _even(closing) + 1])
        )

    def encode(batch: list[int]) -> Tensor:
        return model.encode(*padded([rows[index] for index in batch], control.pad))

    model.eval()
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
    batches = [order[start : start + _BATCH_ROWS] for start in range(0, len(order), _BATCH_ROWS)]
    with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        states = dict(zip(order, (row for batch in pool.map(encode, batches) for row in batch), strict=True))
    return [_Read(states[at][: len(spans[at])], spans[at], row[row < 0]) for at, row in enumerate(rows)]


def _embedded(model: Model, codec: Codec, lines: list[str]) -> list[_Read]:
    """Looks up the embeddings of each line, between line breaks that stand for an encoder's control tokens.

    Those would otherwise get the mean embedding, after which a language model loses the whole source.
    """
    table, [[*_, line_break]] = model.net.get_input_embeddings(), codec.encode(["a\n"])
    return [
        _Read(
            table(torch.tensor([line_break, *ids, line_break])),
            torch.cat([_even(1) - 1, _token_spans(codec, ids), _even(1) + 1]),
            np.empty(0),
        )
        for ids in codec.encode(lines)
    ]


def _token_spans(codec: Codec, ids: Sequence[int]) -> Tensor:
    return _spans([len("".join(codec.decode(ids[:count]).split())) for count in range(len(ids) + 1)])


def _even(count: int) -> Tensor:
    """Divides the span from 0 to 1 evenly."""
    return _spans(range(count + 1))


def _spans(ends: Sequence[int]) -> Tensor:
    """Places tokens between 0 and 1 by where they end. A space alone shares the span of the next token."""
    bounds = np.maximum.accumulate(ends) / max(*ends, 1)
    stops = bounds[np.searchsorted(bounds, bounds[:-1], "right").clip(max=len(bounds) - 1)]
    return torch.tensor(np.stack([bounds[:-1], stops], 1), dtype=torch.float32)


def _states_at(spans: Tensor, line: _Read) -> Tensor:
    """Averages a line's states over each span. One that meets no token gets the mean of all."""
    starts = torch.maximum(spans[:, None, 0], line.spans[:, 0])
    shares = (torch.minimum(spans[:, None, 1], line.spans[:, 1]) - starts).clamp(min=0) + 1e-9
    return shares / shares.sum(1, keepdim=True) @ line.states


def _fit(bridge: Bridge, senders: list[_Read], receivers: list[_Read]) -> None:
    pairs = [(one, other) for one, other in zip(senders, receivers, strict=True) if len(other.states)]
    inputs = torch.cat([sender.states for sender, _ in pairs])
    outputs = torch.cat([_states_at(sender.spans, receiver) for sender, receiver in pairs])
    statistics = Statistics.of(inputs), Statistics.of(outputs)
    bridge.calibrate(*statistics)
    for states, own in zip((inputs, outputs), statistics, strict=True):
        states.sub_(own.mean).div_(own.scale)
    products, width = inputs.T @ inputs, inputs.shape[1]
    weight = torch.linalg.solve(products + _RIDGE * width * torch.eye(width), inputs.T @ outputs)
    # A regression shrinks towards the mean, where a decoder's attention would tell no tokens apart.
    variance = (weight * (products @ weight)).sum() / outputs.numel()
    bridge.linear.weight.copy_(weight.T / variance.sqrt().clamp(min=0.1))
    for request in {tuple(sender.request.tolist()) for sender, _ in pairs} - {()}:
        asking = (receiver for sender, receiver in pairs if tuple(sender.request.tolist()) == request)
        mean = torch.stack([_states_at(_even(len(request)) - 1, line) for line in asking]).mean(0)
        assert bridge.requests is not None
        bridge.requests[[-1 - index for index in request]] = (
            mean - bridge.receiver_mean
        ) / bridge.receiver_scale
