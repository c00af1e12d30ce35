"""Each family through both libraries. The references are the unmerged run, and the library without couple."""

import re

import ctranslate2
import pytest
import torch
import transformers
from torch.nn.functional import cross_entropy

import couple
from couple.translate import batches
from couple.translate.engine import TorchEngine
from couple.translate.translator import Decoding, Remarks, Translator
from langbins.directions import Direction, Route
from langbins.plan.bins import Example
from langbins.store.cleaning import normalise
from tests import short, tiny
from tests.commands import TINY, with_quick
from tests.shipping import altered, exported, lines, run_snippet, trained
from tests.systems import opened

pytestmark = pytest.mark.slow

OWN = Route("anchor", "anchor")
EN_DE = Direction("en", "de")
# Those whose training is more than LoRA.
EXTRAS = {
    "nllb": {"vocabulary": "extend"},
    "flan": {"vocabulary": "extend"},
    "marian": {"train": "all", "vocabulary": "extend"},
    "mbart50": {"vocabulary": "trim"},
}


class Reference:
    """A run's own log-probabilities for one pair of sentences."""

    def __init__(self, system, direction, route):
        self.framing = framing = system.router.framing(direction, route)
        self.text = lines(direction.source)[0]
        [source], [target] = (
            codec.encode(lines(language, 1))
            for codec, language in zip(
                (framing.encoder.source, framing.decoder.target), direction, strict=True
            )
        )
        self.cap = batches.length_cap(len(source), system.router.stretch(framing))
        self.source, self.target = framing.source.around(source), framing.target.around(target)
        given = len(framing.target.prefix)
        batch = system.batch(route, [Example(self.source, self.target, given)])
        self.count = len(batch.labels)
        self.causal = framing.decoder.control.decoder_only
        decoder = system.models[route.decoder]
        states = decoder.writer.states(
            batch, None if self.causal else system.memory(route, batch.source, batch.mask)
        )
        logits = decoder.net.lm_head(states) + getattr(decoder.net, "final_logits_bias", 0)
        # A banned token leaves CTranslate2's softmax.
        logits[:, list(framing.decoder.control.banned)] = -torch.inf
        self.losses = {
            "transformers": float(system(batch)[0]),
            "ctranslate2": float(cross_entropy(logits, batch.labels, reduction="sum")),
        }

    def transformers_loss(self, folder):
        auto = transformers.AutoModelForCausalLM if self.causal else transformers.AutoModelForSeq2SeqLM
        net, report = auto.from_pretrained(folder, output_loading_info=True)
        assert not report["unexpected_keys"]
        source, target = torch.tensor(self.source)[None], torch.tensor(self.target)[None]
        with torch.no_grad():
            if self.causal:
                logits = net(torch.cat([source, target], 1)[:, :-1]).logits
            else:
                logits = net(source, decoder_input_ids=target[:, :-1]).logits
        return cross_entropy(logits[0, -self.count :], target[0, -self.count :], reduction="sum").item()

    def ctranslate2_loss(self, folder):
        source, target = (
            transformers.AutoTokenizer.from_pretrained(folder / f"{side}_tokenizer").convert_ids_to_tokens(
                ids.tolist()
            )
            for side, ids in (("source", self.source), ("target", self.target))
        )
        if self.causal:
            [result] = ctranslate2.Generator(str(folder), intra_threads=1).score_batch([source + target])
        else:
            # It adds the end token, and the start token where it has one.
            starts = '"decoder_start_token": null' not in (folder / "config.json").read_text()
            translator = ctranslate2.Translator(str(folder), intra_threads=1)
            [result] = translator.score_batch([source], [target[starts:-1]])
        return -sum(result.log_probs[-self.count :])

    def snippet_output(self, folder, format):
        if format == "transformers":
            greedy = {"num_beams": f"max_new_tokens={self.cap}"}
        else:
            limit = f"max_decoding_length={self.cap + len(self.framing.target.prefix) - 1}"
            greedy = {"beam_size": f"beam_size=1, {f'max_length={self.cap}' if self.causal else limit}"}
        # A random model writes tags too, which MADLAD's stock tokenizer keeps.
        return normalise(re.sub(r"<2\w+>", "", run_snippet(folder, self.text, **greedy)))


def check(run, system, folder, format, direction, route):
    reference = Reference(system, direction, route)
    exported(run, folder, format, "--route", route)
    loss = getattr(reference, f"{format}_loss")(folder)
    assert loss == pytest.approx(reference.losses[format], rel=1e-4)

    texts = lines(direction.source)
    translator = Translator(system.router, TorchEngine(system))
    expected = translator.translate(texts, *direction, beams=1, route=str(route), protect=False)
    assert len(set(expected)) > 1
    outputs = couple.load(folder).translate(texts, *direction, beams=1, protect=False)
    # Among a random model's hundreds of choices, rounding now and then decides one.
    assert sum(ours == theirs for ours, theirs in zip(outputs, expected, strict=True)) >= len(texts) - 1
    printed, remarks = reference.snippet_output(folder, format), Remarks()
    translator.run(texts[:1], reference.framing, Decoding(beams=1, mend=False), remarks)
    # couple leaves a gap for an unknown token, where the stock tokenizers join its neighbours.
    gap = " " if remarks.unwritable else ""
    assert printed.replace(gap, "") == outputs[0].replace(gap, "")


@pytest.mark.parametrize("family", with_quick(tiny.FAMILIES, "t5"))
@short.capped()
def test_a_fine_tuned_model_computes_the_same_in_both_libraries(family, tmp_path):
    anchor = {"from": str(tiny.folder(family)), "reads": ["en"], "writes": ["de"], "train": "lora"}
    run = trained(tmp_path / "run", {"anchor": anchor | {"lora_rank": 2} | EXTRAS.get(family, {})}, ["en:de"])
    system = opened(run)
    for format in ("transformers", "ctranslate2"):
        check(run, system, tmp_path / format, format, EN_DE, OWN)


@pytest.mark.parametrize("family", ["nllb", "bart", "marian", "flan"])
def test_derived_routes(family, tmp_path):
    models = {
        "anchor": {"from": str(tiny.folder(family)), "reads": ["en"], "writes": ["de"], "train": "none"},
        "czech": {"derive": {"from": "anchor", "vocab_size": 120}, "languages": ["cs", "fr"], "lora_rank": 2},
    }
    run = trained(tmp_path / "run", models, ["en:cs", "cs:de", "cs:fr"])
    system = opened(run)
    check(run, system, tmp_path / "in", "ctranslate2", Direction("en", "cs"), Route("anchor", "czech"))
    check(run, system, tmp_path / "out", "ctranslate2", Direction("cs", "de"), Route("czech", "anchor"))
    check(run, system, tmp_path / "own", "transformers", Direction("cs", "fr"), Route("czech", "czech"))


@short.capped()
def test_bridges_fold_between_families_and_widths(tmp_path):
    marian = altered("marian", tmp_path / "marian", decoder_attention_heads=4)
    models = {
        "anchor": {"from": str(tiny.folder("nllb")), "reads": ["de"], "writes": ["cs"], "train": "none"},
        "t5": {"from": str(tiny.folder("t5")), "reads": ["en"], "writes": ["fr"], "train": "none"},
        "marian": {"from": str(marian), "reads": [], "writes": ["de"], "train": "none"},
        "fresh": {"new": TINY, "reads": ["cs"], "writes": []},
    }
    cases = {"en:cs": "t5:anchor", "en:de": "t5:marian", "cs:fr": "fresh:t5"}
    run = trained(tmp_path / "run", models, list(cases))
    system = opened(run)
    for index, (direction, route) in enumerate(cases.items()):
        pair = Direction(*direction.split(":")), Route(*route.split(":"))
        check(run, system, tmp_path / str(index), "ctranslate2", *pair)
