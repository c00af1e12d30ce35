"""Loads a pretrained model's weights, and makes sure that they are the ones a run refers to."""

import copy
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from couple.console import warn
from couple.devices.capacity import out_of_memory_for
from couple.devices.out_of_memory import is_out_of_memory
from couple.families import Family
from couple.pretrained.downloads import DownloadBar
from couple.pretrained.hashing import WeightsHash
from couple.pretrained.hub import fetch, load_config
from couple.pretrained.load_cache import kept, once
from couple.pretrained.source import Source
from couple.spec.defaults import cache_folder
from langbins.errors import InputError

# Smaller models are hashed at every load.
_REMEMBERED_BYTES = 2**26


class SourceHash:
    """A pretrained model's hash. The cache remembers which files gave it, so that they are hashed once."""

    def __init__(self, source: Source, net: Any, family: Family, tokenizer: Any) -> None:
        tensors = [tensor for name, tensor in net.state_dict().items() if not family.is_fixed(name)]
        self._hash = WeightsHash(tensors, _pieces(tokenizer))
        large = sum(tensor.nbytes for tensor in tensors) >= _REMEMBERED_BYTES
        # The same files give another hash once a stale tensor is dropped.
        distinct = len({tensor.data_ptr() for tensor in tensors})
        self._files = (_file_facts(source), distinct) if large else None
        self.in_background = self._hash.in_background

    @property
    def hash(self) -> str:
        if not self._hash.is_known() and (mark := self._mark(self._hash.value())):
            with suppress(OSError):
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()
        return self._hash.value()

    def equals(self, expected: str) -> bool:
        with suppress(OSError):
            if not self._hash.is_known() and (mark := self._mark(expected)) and mark.exists():
                self._hash.take_for_granted(expected)
        return self.hash == expected

    def _mark(self, value: str) -> Path | None:
        name = hashlib.sha256(f"{self._files} {value}".encode()).hexdigest()
        return cache_folder() / "hashed" / name if self._files else None


def load_weights(source: Source, family: Family, tokenizer: Any) -> tuple[Any, SourceHash]:
    """The network in fp32, and its hash, which is checked if the source has one.

    Other networks may share the tensors' memory, so `unshare_` comes before any change in place.
    """

    def load(*, retie: bool = True) -> tuple[Any, SourceHash, bool]:
        net = _from_files(source, family, torch.float32)
        retied = retie and family.retie(net)
        return net, SourceHash(source, net, family, tokenizer), retied

    net, hashed, retied = once(("weights", folder_of(source)), load)
    kept_addresses().update(weight.data_ptr() for weight in net.parameters())
    if retied and not source.hash:
        warn(f"{source.name} stores an output head beside the embeddings that it is tied to. It is left out.")
    elif retied and not hashed.equals(source.hash or ""):
        # The run is of a release that took the stored head for the model's.
        net, hashed, _ = load(retie=False)
        net.config.has_own_head = True
    if source.hash and not hashed.equals(source.hash):
        raise InputError(
            f"The model at {source.name} has changed: its hash is {hashed.hash[:12]}, and this run was "
            f"trained with {source.hash[:12]}. Point to the original with --model NAME=PATH."
        )
    return _copied(net, Tensor.detach), hashed


def kept_addresses() -> set[int]:
    """The addresses of the weights that the present `loading_once` span keeps alive and unchanged."""
    return kept().setdefault("addresses", set())


def load_shapes(source: Source, family: Family) -> Any:
    """The network on the meta device. Its files are fetched, checked and mapped, but not read."""

    def shape(tensor: Tensor) -> Tensor:
        dtype = torch.float32 if tensor.is_floating_point() else tensor.dtype
        return torch.empty(tensor.shape, dtype=dtype, device="meta")

    net = _from_files(source, family, "auto")
    family.retie(net)
    return _copied(net, shape)


def _from_files(source: Source, family: Family, dtype: torch.dtype | str) -> Any:
    def load(name: str, **options: Any) -> Any:
        try:
            return getattr(transformers, family.auto_class).from_pretrained(name, **options)
        except (RuntimeError, MemoryError, OSError) as error:
            if not is_out_of_memory(error):
                raise
        size = sum(parameter.nbytes for parameter in empty_network(family, load_config(source)).parameters())
        raise out_of_memory_for(source.name, size, torch.device("cpu"))

    # Initial weights must not depend on whether the model was loaded before.
    with torch.random.fork_rng(devices=[]), nullcontext() if family.has_writer else _without_report():
        # With `use_kernels`, the default, a model on a GPU fetches code from the hub when it starts to train.
        net, report = fetch(
            load, source, dtype=dtype, output_loading_info=True, use_kernels=False, tqdm_class=DownloadBar
        )
    if missing := sorted(name for name in report["missing_keys"] if not family.is_fixed(name)):
        raise InputError(
            f"{source.name} lacks {len(missing)} of its architecture's tensors, such as {missing[0]}. "
            "Use a checkpoint of the whole model, with its output head."
        )
    return family.mend(net)


@contextmanager
def _without_report() -> Iterator[None]:
    """Hides transformers' table of the pretraining heads and the pooler, which an encoder does without."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)


def empty_network(family: Family, config: Any) -> Any:
    """The network on the meta device, from its config alone."""
    auto = getattr(transformers, family.auto_class)
    with torch.device("meta"):
        return auto.from_config(copy.deepcopy(config), dtype=torch.float32)


def _copied(net: Any, twin: Callable[[Tensor], Tensor]) -> Any:
    twins: dict[int, Any] = {id(buffer): twin(buffer) for buffer in net.buffers()}
    twins |= {id(each): nn.Parameter(twin(each), each.requires_grad) for each in net.parameters()}
    return copy.deepcopy(net, memo=twins)


def _pieces(tokenizer: Any) -> Iterator[str]:
    yield from tokenizer.convert_ids_to_tokens(list(range(tokenizer.vocab_size)))


def folder_of(source: Source) -> Path:
    """Where a model's files lie on this machine."""
    return Path(fetch(transformers.utils.cached_file, source, filename="config.json")).parent.resolve()


def _file_facts(source: Source) -> list[tuple[object, ...]]:
    """What differs after any change to a model's files. No program can set a file's `ctime` back."""
    files = {file.name: file.stat() for file in sorted(folder_of(source).iterdir()) if file.is_file()}
    return [(name, it.st_size, it.st_ino, it.st_mtime_ns, it.st_ctime_ns) for name, it in files.items()]
