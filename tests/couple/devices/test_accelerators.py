"""The branches that only a GPU or a Mac takes, run on a CPU with that device's layout and errors."""

import pytest
import torch

import couple
from couple.kernels import attention
from couple.kernels.layout import Layout
from couple.models.system import System
from couple.pretrained.load_cache import kept, loading_once
from couple.translate import engine
from couple.translate.ctranslate import CTranslate2Engine
from couple.translate.loading import fold_adapters
from langbins.directions import Direction
from tests.couple.train.small import logged
from tests.systems import TEXTS, derived, fit, opened, pretrained

pytestmark = pytest.mark.slow

CPU = torch.device("cpu")
LINES = [line[:9] for line in TEXTS["en"][::12]]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    models = {"anchor": pretrained("nllb"), "liv": derived("liv")}
    return fit(tmp_path_factory.mktemp("derived") / "run", models, "en:liv", lr=0.05)


def test_systems_of_one_span_share_the_half_copies_of_the_source_and_no_others(tmp_path, monkeypatch):
    run = fit(tmp_path / "run", {"anchor": pretrained("nllb", train="lora")}, "en:de", lr=0.05)
    monkeypatch.setenv("COUPLE_TRANSLATION_PRECISION", "fp16")

    def placed():
        fold_adapters(system := opened(run))
        return system.for_translation(CPU)

    alone = placed()
    with loading_once():
        first, *later = (placed() for _ in range(4))
        shared = {copy.data_ptr() for copy in kept()["frozen"].values()}
    assert shared and shared <= {weight.data_ptr() for weight in first.models["anchor"].parameters()}
    for system in later:
        torch.testing.assert_close(system.state_dict(), alone.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("family", ["nllb", "t5", "umt5"])
def test_a_frozen_decoder_trains_with_dropout_on_a_mac(family, tmp_path, monkeypatch):
    fused, made = torch.nn.functional.scaled_dot_product_attention, Layout.__init__

    def as_on_mps(query, key, value, attn_mask=None, dropout_p=0.0, **options):
        if dropout_p and not any(each.requires_grad for each in (query, key, value)):
            raise NotImplementedError("scaled_dot_product_attention for MPS does not support dropout")
        return fused(query, key, value, attn_mask, dropout_p, **options)

    def keeping_padding(layout, *arguments, **options):
        made(layout, *arguments, **options)
        layout.skips_padding = False

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", as_on_mps)
    monkeypatch.setattr(Layout, "__init__", keeping_padding)
    models = {"anchor": pretrained(family, languages=["en", "de"]), "liv": derived("liv")}
    with pytest.raises(NotImplementedError):
        fit(tmp_path / "fused", models, "liv:de", steps=1)
    monkeypatch.setattr(attention, "NO_FUSED_DROPOUT", ("cpu",))
    assert logged(fit(tmp_path / "plain", models, "liv:de", steps=1))[0] > 0


def test_decoding_leaves_cudnn_attention_out(run, monkeypatch):
    seen, memory = [], System.memory
    monkeypatch.setattr(
        System,
        "memory",
        lambda *given: seen.append(torch.backends.cuda.cudnn_sdp_enabled()) or memory(*given),
    )
    couple.load(run, device="cpu").translate(LINES[:1], "en", "liv", beams=1)
    assert set(seen) == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()


@pytest.mark.parametrize(
    "message", ["MPS backend out of memory (MPS allocated: 9.01 GiB)", "Invalid buffer size: 9.70 GiB"]
)
@pytest.mark.quick
def test_a_batch_that_a_mac_refuses_is_halved(run, monkeypatch, message):
    translator, memory = couple.load(run, device="cpu"), System.memory
    expected = translator.translate(LINES, "en", "liv", beams=1)

    def cramped(system, route, ids, mask):
        if len(ids) > 1:
            raise RuntimeError(message)
        return memory(system, route, ids, mask)

    monkeypatch.setattr(System, "memory", cramped)
    assert translator.translate(LINES, "en", "liv", beams=1) == expected


def test_a_batch_on_a_mac_keeps_its_cache_to_a_quarter_of_the_memory(run, monkeypatch):
    system, direction = opened(run), Direction("en", "liv")
    framing = system.router.framing(direction, system.router.route_for(direction))
    monkeypatch.setattr(System, "device", torch.device("mps"))
    # The keys and values of 40 beams of 96 tokens, in one layer of width 32.
    cache = torch.empty(2, 40, 96, 32)
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 4 * cache.nbytes)
    assert engine.TorchEngine(system).batch_rows(framing, 4) == 10


@pytest.mark.parametrize(
    ("family", "int8", "on_a_t4", "on_an_a100"),
    [("nllb", True, "int8_float16", "int8_bfloat16"), ("t5", False, "float32", "bfloat16")],
)
def test_ctranslate2_takes_the_half_type_of_the_torch_engine(
    tmp_path, monkeypatch, family, int8, on_a_t4, on_an_a100
):
    trained = fit(tmp_path / "run", {"anchor": pretrained(family, train="lora")}, "en:de", steps=1)
    couple.export(trained, tmp_path / "export", format="ctranslate2", int8=int8)
    types, asked = {"float32", "float16", "int8_float16"}, []
    monkeypatch.setattr("couple.translate.ctranslate._gpu", lambda *_: 0)
    monkeypatch.setattr("ctranslate2.get_supported_compute_types", lambda *_: types)
    monkeypatch.setattr("ctranslate2.Translator", lambda *_, **options: asked.append(options["compute_type"]))
    for more in ((), ("bfloat16", "int8_bfloat16")):
        types.update(more)
        CTranslate2Engine(tmp_path / "export", torch.device("cuda"), "memory")
    assert asked == [on_a_t4, on_an_a100]
