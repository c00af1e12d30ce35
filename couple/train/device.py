"""Makes torch and a built system ready to train on a device."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torch

from couple.console import say, warn
from couple.devices.allocator import keeping_freed_memory
from couple.devices.mapped import unshare_
from couple.devices.precision import DTYPES
from couple.distributed.replication import Replicated
from couple.environment import default_variables
from couple.kernels import tune
from couple.kernels.attention import avoid_fused_dropout
from couple.kernels.recompute import recompute
from couple.models.dropout import set_dropout
from couple.models.placement import frozen_matrices, hold_frozen
from couple.models.shortlist import Shortlist
from couple.models.system import System
from couple.prepare.prepared import Prepared
from couple.spec.schema import Spec, Training
from couple.train.loss_scale import device_name


@contextmanager
def torch_set_for(training: Training, device: torch.device) -> Iterator[None]:
    """A caller of `fit` gets torch's settings, its random state and the allocator back as they were."""
    cuda = torch.backends.cuda
    with ExitStack() as undo:
        if device.type == "cuda":
            undo.enter_context(torch.cuda.device(device))
        devices = [] if device.type == "cpu" else [device]
        undo.enter_context(torch.random.fork_rng(devices, device_type=device.type))
        # Reading `allow_tf32` raises once the caller has used its successor.
        undo.callback(setattr, cuda.matmul, "allow_tf32", cuda.matmul.fp32_precision == "tf32")
        undo.callback(cuda.enable_cudnn_sdp, cuda.cudnn_sdp_enabled())
        undo.callback(
            torch.use_deterministic_algorithms,
            torch.are_deterministic_algorithms_enabled(),
            warn_only=torch.is_deterministic_algorithms_warn_only_enabled(),
        )
        undo.enter_context(keeping_freed_memory())
        cuda.matmul.allow_tf32 = True
        # The default on recent GPUs. It builds a kernel for each new shape, and shapes here seldom repeat.
        cuda.enable_cudnn_sdp(False)
        if training.deterministic:
            undo.enter_context(default_variables({"CUBLAS_WORKSPACE_CONFIG": ":4096:8"}))
        torch.use_deterministic_algorithms(training.deterministic)
        yield


def announce(prepared: Prepared, chosen: bool) -> None:
    """Says the device and the precision. `chosen` is whether the user named the device."""
    device, precision = prepared.group.device, prepared.precision
    where = "the CPU" if device.type == "cpu" else device_name(device)
    held = f", with the frozen weights held in {precision.frozen}" if precision.frozen != "fp32" else ""
    frozen = frozen_matrices(prepared.system.models.values(), prepared.trained_weights)
    say(f"Training on {where} in {precision.products}{held if frozen else ''}.")
    if device.type == "cpu" and not chosen and not torch.cuda.is_available() and _has_nvidia_gpu():
        cause = f"CUDA {torch.version.cuda}, which cannot use it" if torch.version.cuda else "the CPU alone"
        warn(
            f"This machine has an NVIDIA GPU, but its torch was built for {cause}. Install a torch that "
            "suits the driver (see nvidia-smi), or give --device cpu."
        )
    for name, model in prepared.system.models.items():
        if precision.products == "fp16" and model.overflows_in_fp16:
            warn(
                f'"{name}" was trained in bf16, and such a model\'s states often overflow in fp16. '
                "Set training.precision to bf16 or fp32."
            )


def _has_nvidia_gpu() -> bool:
    """True if the machine has an NVIDIA GPU that the user has not hidden."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and (any(Path("/dev").glob("nvidia[0-9]*")) or bool(shutil.which("nvidia-smi.exe")))


def lay_out_weights(prepared: Prepared, parallel: Replicated) -> None:
    """Gives the trained weights memory of their own, and the frozen ones their type. It precedes `place`."""
    system, precision, trained = prepared.system, prepared.precision, prepared.trained_weights
    models = system.models.values()
    halved = set(frozen_matrices(models, trained) if precision.frozen != "fp32" else ())
    # Slices are cut from the host's tensors.
    device = torch.device("cpu") if parallel.slices_weights else parallel.group.device
    in_place = device.type == "cpu" and not parallel.slices_weights
    for name, listed in prepared.shortlists.items():
        model = system.models[name]
        weight, bias = model.head()[:2]
        model.shortlist = Shortlist(weight, bias, listed, DTYPES[precision.products])
        taken = f"{len(model.shortlist.weight):,} of the {len(weight):,} rows"
        say(f'The training loss takes {taken} of the frozen head of "{name}" (training.sampled_softmax).')
    for model in models:
        for name, tensor in model.tensors().items():
            if name in model.stored and tensor in halved:
                model.originals[name] = tensor.detach()
            elif name not in model.stored and tensor in trained and in_place:
                unshare_(tensor)
    hold_frozen(models, trained, precision, device, share=not parallel.slices_weights)


def place(system: System, spec: Spec, parallel: Replicated) -> None:
    training = spec.training
    for name, model in system.models.items():
        if (rate := spec.models[name].dropout) is not None:
            set_dropout(model, rate)
        for net in model.networks():
            tune(net)
            avoid_fused_dropout(net, parallel.group.device)
        for layer in model.layers():
            if training.gradient_checkpointing:
                recompute(layer)
            if training.compile:
                layer.compile(dynamic=True)
    parallel.place(system)
    system.train()
