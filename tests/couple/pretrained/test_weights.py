import hashlib
import shutil

import psutil
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import couple
from couple.devices.mapped import MappedFiles
from couple.pretrained import hashing, weights
from couple.pretrained.files import ModelFiles
from couple.pretrained.load_cache import loading_once
from couple.pretrained.source import Source
from tests import systems, tiny


def load(folder, expected=None):
    assets = ModelFiles.published(Source(name=str(folder)))
    return weights.load_weights(Source(name=str(folder), hash=expected), assets.family, assets.tokenizer)


def test_the_hash_is_the_same_in_chunks_and_after_an_interrupted_start(monkeypatch):
    monkeypatch.setattr("couple.devices.mapped._CHUNK_VALUES", 7)
    tensors = [torch.randn(300, 50), torch.randn(3), torch.tensor(1.0)]
    lines = sorted(hashlib.sha256(tensor.numpy().tobytes()).hexdigest() for tensor in tensors)
    hashed = hashing.WeightsHash([*tensors, tensors[0]], ["a", 1])
    with hashed.in_background():
        pass
    assert hashed.value() == hashlib.sha256("\n".join([*lines, "a", "1"]).encode()).hexdigest()


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux is asked to take pages back")
@pytest.mark.slow
def test_converting_leaves_a_file_unresident_and_all_other_memory_as_it_is(tmp_path):
    values = torch.randn(2**23)
    for name in ("clean", "written"):
        save_file({"values": values}, tmp_path / name)
    clean, written = (load_file(tmp_path / name)["values"] for name in ("clean", "written"))
    written += 1
    tensors, expected = [clean, written, values], [values.clone(), values + 1, values.clone()]
    converted = [MappedFiles().converted(tensor, torch.bfloat16) for tensor in tensors]
    resident = {each.path: each.rss for each in psutil.Process().memory_maps()}
    assert resident.get(str(tmp_path / "clean"), 0) < values.nbytes / 4
    for tensor, half, right in zip(tensors, converted, expected, strict=True):
        assert torch.equal(tensor, right) and torch.equal(half, right.bfloat16())


def test_unchanged_files_are_hashed_once_and_changed_ones_are_found_out(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "_REMEMBERED_BYTES", 0)
    folder = shutil.copytree(tiny.folder("nllb"), tmp_path / "model")
    expected = load(folder)[1].hash
    with monkeypatch.context() as patch:
        patch.delattr(hashing.WeightsHash, "_work")
        assert load(folder, expected)[1].hash == expected
    net = transformers.AutoModelForSeq2SeqLM.from_pretrained(tiny.folder("nllb"))
    net.model.decoder.layer_norm.bias.data += 0.5
    net.save_pretrained(folder)
    with pytest.raises(couple.InputError, match="has changed"):
        load(folder, expected)


@pytest.mark.slow
def test_training_and_resuming_leave_a_shared_load_as_it_was(tmp_path):
    models = {"anchor": systems.pretrained("nllb", train="all")}
    expected = load(tiny.folder("nllb"))[0].state_dict()
    with loading_once():
        tuned = systems.opened(systems.fit(tmp_path / "run", models, "en:de")).models["anchor"].net
        net, hashed = load(tiny.folder("nllb"))
    assert all(torch.equal(tensor, expected[name]) for name, tensor in net.state_dict().items())
    assert not torch.equal(tuned.lm_head.weight, net.lm_head.weight)
    assert hashed.hash == load(tiny.folder("nllb"))[1].hash


def test_no_memory_for_the_weights_is_said_with_their_size(monkeypatch):
    def hungry(*_, **__):
        torch.empty(2**60, dtype=torch.uint8)

    size = r"Out of memory: the weights of .* take \d+ MB, and this machine has .* Stop other jobs"
    with monkeypatch.context() as patch:
        patch.setattr("couple.models.system.System.to", hungry)
        with pytest.raises(couple.InputError, match=f"^{size}"):
            couple.load(tiny.folder("nllb"))
    monkeypatch.setattr(transformers.PreTrainedModel, "from_pretrained", hungry)
    with pytest.raises(couple.InputError, match=f"^{size}"):
        couple.load(tiny.folder("nllb"))
