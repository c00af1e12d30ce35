"""A DeepSpeed config, or the DeepSpeed and FSDP options of `accelerate launch`, as training settings.

DeepSpeed itself never runs. A key that is left out or "auto" keeps the value of the spec.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveInt, TypeAdapter, ValidationError

from couple.console import show_table, warn
from couple.distributed.launch import is_on, world_size
from couple.spec.loading import read_json
from couple.spec.schema import Training
from langbins.errors import InputError

_AUTO = "auto"
_STAGE = "zero_optimization.stage"
_BATCH, _MICRO_BATCH = "train_batch_size", "train_micro_batch_size_per_gpu"
_ACCUMULATION = "gradient_accumulation_steps"
_OFFLOAD_DEVICES = ("zero_optimization.offload_optimizer.device", "zero_optimization.offload_param.device")
_OLD_OFFLOAD_SWITCHES = ("zero_optimization.cpu_offload", "zero_optimization.cpu_offload_param")
_PRECISIONS = {
    "fp16.enabled": "fp16",
    "bf16.enabled": "bf16",
    "bfloat16.enabled": "bf16",
    "amp.enabled": "fp16",
}
_ADAM_KEYS = {"lr": float, "betas": list[float], "eps": float, "weight_decay": float}
_SCHEDULES = {"WarmupLR": "constant", "WarmupDecayLR": "linear", "WarmupCosineLR": "cosine"}
# The config key that each of accelerate's variables fills in.
_LAUNCH_KEYS = {
    "ACCELERATE_DEEPSPEED_ZERO_STAGE": _STAGE,
    "ACCELERATE_DEEPSPEED_OFFLOAD_OPTIMIZER_DEVICE": _OFFLOAD_DEVICES[0],
    "ACCELERATE_DEEPSPEED_OFFLOAD_PARAM_DEVICE": _OFFLOAD_DEVICES[1],
    "ACCELERATE_GRADIENT_ACCUMULATION_STEPS": _ACCUMULATION,
    "ACCELERATE_GRADIENT_CLIPPING": "gradient_clipping",
}
# Where leaving a key out changes what a user would expect, by the start of the key.
_INSTEAD = {
    "optimizer.type": "Only Adam and AdamW carry over. training.optimizer chooses the optimizer.",
    "optimizer.params.adam_w_mode": "Weight decay is always AdamW's.",
    "scheduler.type": f"The schedulers that carry over are {', '.join(_SCHEDULES)}.",
    "scheduler.params.warmup_type": "The warm-up is linear.",
    "activation_checkpointing.": "To recompute activations, set training.gradient_checkpointing.",
    _ACCUMULATION: "A step's size is train_batch_size, or training.tokens_per_step.",
}


def engine_settings(config: str | os.PathLike[str] | Mapping[str, Any] | None) -> list[str]:
    """What `config` and the launcher ask for, as `--set` takes it. It prints the mapping."""
    found = []
    if config is not None or is_on("ACCELERATE_USE_DEEPSPEED"):
        found.append(_deepspeed(config))
    if is_on("ACCELERATE_USE_FSDP"):
        found.append(_fsdp())
    for options in found:
        options.show()
    return [setting for options in found for setting in options.settings()]


class _Options:
    """Another engine's options by dotted key, and the training settings that they have become."""

    def __init__(self, origin: str, values: dict[str, Any]) -> None:
        self.origin, self.values = origin, values
        self._training: dict[str, Any] = {}
        self._effects: dict[str, str] = {}

    def get(self, key: str, kind: Any) -> Any:
        """Returns a key's checked value, or None if it is absent or "auto"."""
        value = self.values.get(key)
        if isinstance(value, str):
            value = value.strip().lower()
        if value == _AUTO:
            self._effects.setdefault(key, "left to the spec")
        if value in (None, _AUTO):
            return None
        return self._checked(key, lambda: TypeAdapter(kind).validate_python(value))

    def set(self, name: str, value: Any, *keys: str) -> None:
        """`keys` are those that the value follows from."""
        self._checked(keys[0], lambda: Training.model_validate({name: value}))
        self._training[name] = value
        for key in keys:
            self.note(key, f"training.{name}={json.dumps(value)}")

    def carry(self, key: str, name: str, kind: Any) -> None:
        if (value := self.get(key, kind)) is not None:
            self.set(name, value, key)

    def note(self, key: str, effect: str) -> None:
        if str(self.values.get(key, _AUTO)).strip().lower() != _AUTO:
            self._effects[key] = f"{self._effects[key]}, {effect}" if key in self._effects else effect

    def settings(self) -> list[str]:
        return [f"training.{name}={json.dumps(value)}" for name, value in self._training.items()]

    def show(self) -> None:
        rows = [(key, json.dumps(self.values[key]), effect) for key, effect in self._effects.items()]
        title = f"{self.origin}, as couple's settings. The engine is torch's, and --set overrules these."
        show_table(title, ["key", "value", "becomes"], rows)
        if idle := [key for key in self.values if key not in self._effects]:
            hints = [hint for start, hint in _INSTEAD.items() if any(key.startswith(start) for key in idle)]
            warn(" ".join([f"These keys have no effect: {', '.join(idle)}.", *hints]))

    def _checked(self, key: str, validate: Callable[[], Any]) -> Any:
        try:
            return validate()
        except ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Value error, ").replace("Input should", "It must")
            shown = json.dumps(self.values[key])[:80]
            raise InputError(f"{self.origin}: {key} cannot be {shown}. {reason.rstrip('.')}.") from None


def _deepspeed(config: str | os.PathLike[str] | Mapping[str, Any] | None) -> _Options:
    launched = is_on("ACCELERATE_USE_DEEPSPEED")
    if config is None and os.environ.get("ACCELERATE_DEEPSPEED_CONFIG_FILE", "none") != "none":
        config = os.environ["ACCELERATE_DEEPSPEED_CONFIG_FILE"]
    if config is None:
        options = _Options("accelerate's DeepSpeed options", {})
    elif isinstance(config, Mapping):
        options = _Options("The DeepSpeed config", dict(_flat(json.loads(json.dumps(config, default=str)))))
    else:
        options = _Options(os.fspath(config), dict(_flat(_read(Path(config).expanduser()))))
    if launched:
        _fill_from_launcher(options.values)
    for part in (_zero, _precision, _optimizer, _batches, _records):
        part(options)
    return options


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no DeepSpeed config {path}. Give a JSON file, such as ds_config.json.")
    if path.suffix.lower() in (".yaml", ".yml"):
        raise InputError(f"{path} is not JSON. Give accelerate's YAML to `accelerate launch --config_file`.")
    if not isinstance(config := read_json(path), dict):
        raise InputError(f'{path} must hold one JSON object, with keys such as "zero_optimization".')
    return config


def _flat(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def _fill_from_launcher(values: dict[str, Any]) -> None:
    """Adds the launcher's options. As in accelerate, the file's own values win."""
    for variable, value in sorted(os.environ.items()):
        key = _LAUNCH_KEYS.get(variable)
        if key and values.get(key, _AUTO) == _AUTO:
            values[key] = value
        elif key or (variable.startswith("ACCELERATE_DEEPSPEED_") and not variable.endswith("CONFIG_FILE")):
            values[variable] = value
    if values.get(_STAGE, _AUTO) == _AUTO:
        values[_STAGE] = 2  # accelerate's default.


def _zero(options: _Options) -> None:
    """FSDP2 slices weights, gradients and moments alike, and offloads all three or none."""
    options.carry("zero_optimization", "sharding", bool)  # An early form of stage 1.
    if (stage := options.get(_STAGE, Literal[0, 1, 2, 3, "0", "1", "2", "3"])) is not None:
        options.set("sharding", int(stage) > 0, _STAGE)
    devices = {key: options.get(key, Literal["none", "cpu", "nvme"]) for key in _OFFLOAD_DEVICES}
    asked = {key: device != "none" for key, device in devices.items() if device}
    asked |= {key: on for key in _OLD_OFFLOAD_SWITCHES if (on := options.get(key, bool)) is not None}
    if asked:
        options.set("offload", any(asked.values()), *asked)
    for key, device in devices.items():
        if device == "nvme":
            options.note(key, "to host memory, not to a disk")


def _precision(options: _Options) -> None:
    kinds = dict(_PRECISIONS)
    if options.values.get("torch_autocast.enabled"):
        is_bf16 = "bf" in (options.get("torch_autocast.dtype", str) or "")
        kinds["torch_autocast.enabled"] = "bf16" if is_bf16 else "fp16"
        options.note("torch_autocast.dtype", kinds["torch_autocast.enabled"])
    switches = {key: options.get(key, bool) for key in kinds if key in options.values}
    wanted = {kinds[key] for key, on in switches.items() if on}
    if len(wanted) > 1:
        raise InputError(f"{options.origin} enables both fp16 and bf16. Keep one.")
    if wanted or (switches and None not in switches.values()):
        options.set("precision", wanted.pop() if wanted else "fp32", *switches)
    else:
        for key in switches:
            options.note(key, "left to the spec")


def _optimizer(options: _Options) -> None:
    options.carry("gradient_clipping", "clip_norm", float)
    kind = options.get("optimizer.type", str) or "adamw"
    # Such as Adam, AdamW, FusedAdam and OneBitAdam. MuAdam scales its rates by a layer's width.
    is_adam = kind.endswith(("adam", "adamw")) and not kind.startswith("mu")
    schedules = {name.lower(): schedule for name, schedule in _SCHEDULES.items()}
    schedule = schedules.get(options.get("scheduler.type", str))
    peak = "scheduler.params.warmup_max_lr"
    if is_adam:
        if options.get("optimizer.type", str):
            options.set("optimizer", "adamw", "optimizer.type")
        if options.values.get("optimizer.params.adam_w_mode") is True:
            options.note("optimizer.params.adam_w_mode", "AdamW")
        # As in DeepSpeed, the scheduler's peak replaces the optimizer's rate.
        has_peak = schedule in ("constant", "linear") and options.get(peak, float) is not None
        for name, value_kind in _ADAM_KEYS.items():
            options.carry(peak if name == "lr" and has_peak else f"optimizer.params.{name}", name, value_kind)
    if schedule:
        options.set("schedule", schedule, "scheduler.type")
        options.carry("scheduler.params.warmup_num_steps", "warmup", int)
        if schedule != "constant":
            options.carry("scheduler.params.total_num_steps", "steps", int)
        if options.get("scheduler.params.warmup_type", str) == "linear":
            options.note("scheduler.params.warmup_type", "as always")
        for key in ("warmup_min_lr", "warmup_min_ratio", "cos_min_ratio"):
            if options.get(f"scheduler.params.{key}", float) == 0:
                options.note(f"scheduler.params.{key}", "as always")


def _batches(options: _Options) -> None:
    """Maps the batch sizes. In DeepSpeed, a batch is micro-batch times accumulation steps times processes."""
    batch, micro, passes = (options.get(key, PositiveInt) for key in (_BATCH, _MICRO_BATCH, _ACCUMULATION))
    if batch:
        options.set("sentences_per_step", batch, _BATCH)
    elif micro and (passes or _ACCUMULATION not in options.values):
        options.set("sentences_per_step", micro * (passes or 1) * world_size(), _MICRO_BATCH, _ACCUMULATION)
    if micro:
        options.set("sentences_per_sub_batch", micro, _MICRO_BATCH)
    elif batch and passes:
        options.set("sentences_per_sub_batch", max(batch // (passes * world_size()), 1), _ACCUMULATION)
    if batch and micro and passes and batch == micro * passes * world_size():
        options.note(_ACCUMULATION, "follows from the two sizes")


def _records(options: _Options) -> None:
    options.carry("steps_per_print", "log_steps", PositiveInt)
    if trackers := [name for name in ("tensorboard", "wandb") if options.get(f"{name}.enabled", bool)]:
        options.set("trackers", trackers, *(f"{name}.enabled" for name in trackers))


def _fsdp() -> _Options:
    """accelerate sets every one of these variables, so a switch that is off overrules no spec."""
    values = {name: value for name, value in sorted(os.environ.items()) if name.startswith("FSDP_")}
    options = _Options("accelerate's FSDP options", {"ACCELERATE_USE_FSDP": "true", **values})
    strategies = ("FSDP_SHARDING_STRATEGY", "FSDP_RESHARD_AFTER_FORWARD")
    if unsharded := [key for key in strategies if options.get(key, str) in ("no_shard", "3")]:
        options.set("sharding", False, *unsharded)
    else:
        full = [key for key in strategies if options.get(key, str) in ("full_shard", "1", "true")]
        options.set("sharding", True, "ACCELERATE_USE_FSDP", *full)
    switches = {"FSDP_OFFLOAD_PARAMS": "offload", "FSDP_ACTIVATION_CHECKPOINTING": "gradient_checkpointing"}
    for key, name in switches.items():
        if options.get(key, bool):
            options.set(name, True, key)
        else:
            options.note(key, "left to the spec")
    return options
