import pytest
import torch

from couple.distributed.group import ProcessGroup
from couple.distributed.replication import Replicated
from couple.train.ngrams import SharedNgrams
from couple.train.optimizer import Optimizer
from tests.systems import derived, new, prepared, pretrained, spec_of

CPU = torch.device("cpu")
FROZEN = pretrained("flan", train="none")


def moves(models, gradients, failed=(), direction="en:liv", **training):
    """By name, how far each trained weight goes in steps of the given gradients, each a function of it."""
    ready = prepared(spec_of(models, direction, weight_decay=0, **training))
    optimizer = Optimizer(ready.spec, ready.system, ready.trained, Replicated(ProcessGroup(CPU)))
    start = {name: weight.detach().clone() for name, weight in optimizer.parameters.items()}
    for index, gradient in enumerate(gradients):
        for weight in optimizer.parameters.values():
            weight.grad = gradient(weight)
        optimizer.step(ready.spec.training.lr, [], torch.tensor(1.0), torch.tensor(index in failed))
    return ready, {name: start[name] - weight.detach() for name, weight in optimizer.parameters.items()}


def test_pieces_share_the_steps_of_their_common_prefixes_and_suffixes():
    pieces = [None, "▁pes", "▁Pes", "▁pesky", "▁kočky", "x"]
    first = torch.tensor([[9.0], [3.0], [0.0], [-1.0], [0.0], [9.0]])
    second = torch.tensor([[81.0], [9.0], [0.0], [16.0], [0.0], [81.0]])
    # ▁pe and ▁pes open three; the whole, s, es and pes end two; y and ky end two.
    opening, ending, plural = (3 - 1) / 5, 3 / 3, -1 / 4
    dog = 2 * opening + 4 * ending
    expected = torch.tensor([0, dog, dog, 2 * opening + 2 * plural, 2 * plural, 0])
    torch.testing.assert_close(SharedNgrams(pieces, CPU).direction(first, second, 1e-12)[:, 0], expected)


def test_a_vocabulary_in_which_nothing_is_shared_gets_no_step():
    ones = torch.ones(3, 2)
    assert not SharedNgrams([None, "a", "b"], CPU).direction(ones, ones, 1e-8).any()


@pytest.mark.parametrize("models", [{"anchor": new("en", "liv")}, {"anchor": FROZEN, "liv": derived("liv")}])
def test_an_ngram_moves_as_a_row_of_its_own_would_under_adamw(models):
    """Exactly so where only one of its pieces has a gradient."""
    name = list(models)[-1]
    tokenizer = moves(models, [])[0].system.models[name].tokenizer
    letter, longer = next(
        (token[-1], token) for token in sorted(tokenizer.get_vocab()) if len(token) == 2 and token.islower()
    )
    taught, idle = tokenizer.convert_tokens_to_ids([letter, longer])

    def on_one_row(size):
        return lambda weight: torch.zeros_like(weight).index_fill_(
            0, torch.tensor([taught] * (len(weight) == len(tokenizer)), dtype=torch.long), size
        )

    steps = [on_one_row(torch.nan), on_one_row(1.0), on_one_row(torch.nan), on_one_row(-3.0)]
    plain, sharing = (moves(models, steps, failed=[0, 2], ngram_rate=rate)[1] for rate in (0, 0.5))
    tables = [key for key, move in plain.items() if len(move) == len(tokenizer)]
    assert tables
    for key in tables:
        assert plain[key][taught].all() and not plain[key][idle].any()
        torch.testing.assert_close(sharing[key][idle], 0.5 * plain[key][taught], rtol=1e-3, atol=1e-7)


@pytest.mark.parametrize(
    ("models", "training", "relative"),
    [
        ({"anchor": FROZEN, "liv": derived("liv")}, {}, True),
        ({"anchor": FROZEN, "liv": derived("liv")}, {"lr": 0.01}, True),
        ({"anchor": FROZEN, "liv": derived("liv", relative_lr=False)}, {}, False),
        ({"anchor": pretrained("flan", train="all", vocabulary="extend")}, {}, True),
        ({"anchor": pretrained("flan", train="all", vocabulary="extend")}, {"lr": 0.01}, False),
        ({"anchor": pretrained("nllb", train="lora", vocabulary="extend")}, {}, True),
        ({"anchor": pretrained("nllb", train="all", vocabulary="extend")}, {}, False),
    ],
)
@pytest.mark.slow
def test_a_relative_rate_follows_the_size_of_each_matrix(models, training, relative):
    """A matrix's size is the RMS of its first 16 rows, to one digit. AdamW's first step is the rate."""
    name = list(models)[-1]
    before = moves(models, [], **training)[0].system.models[name]
    ready, moved = moves(models, [torch.ones_like], **training)
    matrices = [key for key in moved if key.endswith((".o.weight", ".fc1.weight")) or ".lora_B." in key]
    assert matrices
    for key in matrices:
        module = before.get_submodule(key.split(".", 1)[1].partition(".lora_B")[0].removesuffix(".weight"))
        size = float(module.weight.detach()[:16].square().mean().sqrt())
        gain = float(moved[key].mean()) / ready.spec.models[name].lr
        assert gain == pytest.approx(float(f"{size:.1g}") / 0.1 if relative else 1, rel=0.01)


def test_only_t5_takes_a_higher_rate_for_a_language_that_it_lacks():
    def rate(kind, direction):
        models = {"anchor": pretrained(kind, train="all", vocabulary="extend")}
        return prepared(spec_of(models, direction)).spec.models["anchor"].lr

    assert rate("t5", "en:liv") > rate("t5", "en:de") > rate("nllb", "en:liv") == rate("nllb", "en:de")
