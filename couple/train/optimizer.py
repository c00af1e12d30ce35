"""One optimizer over all trainable parts, and its state by parameter name."""

from collections.abc import Collection, Iterator, Mapping

import torch
from torch import Tensor, nn

from couple.distributed.replication import Replicated
from couple.models.model import Model
from couple.models.system import System
from couple.spec import defaults
from couple.spec.resolved import ResolvedSpec
from couple.train.muon import Muon
from couple.train.ngrams import SharedNgrams
from couple.vocab import Own

_MOMENTUM = "momentum"


class Optimizer:
    """The one optimizer of a run, over the parameters that any stage trains."""

    def __init__(
        self, spec: ResolvedSpec, system: System, names: Collection[str], parallel: Replicated
    ) -> None:
        self._parallel = parallel
        self.parameters = {name: parameter for name, parameter in system.own_parameters() if name in names}
        groups: dict[tuple[float, float], list[Tensor]] = {}
        matrices: dict[nn.Parameter, float] = {}
        self._tables: dict[nn.Parameter, tuple[SharedNgrams, float]] = {}
        for name, parameter in self.parameters.items():
            model_name, _, own_name = name.partition(".")
            model = system.models[model_name]
            gain = _gain(model, own_name, bool(spec.models[model_name].relative_lr))
            share = spec.rate_share(model_name, gain)
            decay = spec.training.weight_decay / gain if parameter.ndim > 1 else 0.0
            if spec.training.ngram_rate and _is_own_table(model, own_name, parameter):
                ngrams = SharedNgrams(_pieces(model), parallel.group.device)
                self._tables[parameter] = ngrams, share * spec.training.ngram_rate
            if spec.training.optimizer == "muon" and _suits_muon(model, own_name, parameter):
                matrices[parameter] = share
            else:
                groups.setdefault((share, decay), []).append(parameter)
        self._muon = Muon(matrices, spec.training.weight_decay, parallel)
        self.adamw = torch.optim.AdamW(
            [
                {"params": members, "share": share, "weight_decay": decay}
                for (share, decay), members in groups.items()
            ],
            betas=(spec.training.betas[0], spec.training.betas[1]),
            eps=spec.training.eps,
            fused=True,
        )

    def step(self, rate: float, gradients: list[Tensor], divisor: Tensor, failed: Tensor) -> None:
        """Updates by the gradients over `divisor`, unless `failed`, and then discards them."""
        self._muon.step(rate, divisor, failed)
        for group in self.adamw.param_groups:
            group["lr"] = rate * group["share"]
        if not (self._parallel.slices_weights or divisor.is_mps):
            # The fused kernel unscales, clips and skips by itself, with no extra pass and no wait.
            vars(self.adamw).update(grad_scale=divisor, found_inf=failed.float())
            self.adamw.step()
            self._step_ngrams(rate, failed)
        elif not failed:
            torch._foreach_div_(gradients, float(divisor))
            self.adamw.step()
            self._step_ngrams(rate, failed)
        self.discard_gradients()

    @torch.no_grad()
    def _step_ngrams(self, rate: float, failed: Tensor) -> None:
        parallel, device, settings = self._parallel, self._parallel.group.device, self.adamw.defaults
        for table, (ngrams, share) in self._tables.items():
            if table.grad is None:
                continue
            state = self.adamw.state[table]
            first, second = (parallel.full(state[key]).to(device) for key in ("exp_avg", "exp_avg_sq"))
            # AdamW's corrections for moments that start at zero. A first step that failed leaves the count 0.
            count = state["step"].to(device).clamp(min=1)
            first_share, second_share = (1 - beta**count for beta in settings["betas"])
            update = ngrams.direction(first, second, settings["eps"] * second_share.sqrt())
            update *= torch.where(failed, 0.0, rate * share * second_share.sqrt() / first_share)
            parallel.local(table).sub_(parallel.local(parallel.placed_like(update, table)))

    def discard_gradients(self) -> None:
        # Not zeros: a parameter is left alone only if it has no gradient.
        for parameter in self.parameters.values():
            parameter.grad = None

    def state(self) -> Iterator[tuple[str, Tensor]]:
        """Yields the moments by name. A parameter that was never used has none."""
        for name, parameter in self.parameters.items():
            for key, value in self.adamw.state.get(parameter, {}).items():
                yield f"{name}.{key}", value
            if parameter in self._muon.momentum:
                yield f"{name}.{_MOMENTUM}", self._muon.momentum[parameter]

    def load_state(self, tensors: Mapping[str, Tensor]) -> None:
        for full_name, values in tensors.items():
            name, _, key = full_name.rpartition(".")
            parameter = self.parameters[name]
            if key == _MOMENTUM:
                self._muon.momentum[parameter] = values.to(self._parallel.group.device, copy=True)
                continue
            self.adamw.state[parameter][key] = self._parallel.placed_like(
                values, self._parallel.local(parameter) if key == "step" else parameter
            )


def _suits_muon(model: Model, name: str, parameter: Tensor) -> bool:
    """The matrices inside a new model's layers. Embeddings, bridges and pretrained weights keep AdamW."""
    in_layers = model.parts[name] in ("encoder", "decoder", "cross_attention")
    return model.config.kind == "new" and in_layers and parameter.ndim == 2


def _is_own_table(model: Model, name: str, parameter: Tensor) -> bool:
    return model.config.has_own_vocabulary and model.parts[name] == "embeddings" and parameter.ndim == 2


def _pieces(model: Model) -> list[str | None]:
    recipe = model.config.vocabulary[0]
    assert isinstance(recipe, Own)
    return [*[None] * (len(model.tokenizer) - len(recipe.pieces)), *recipe.pieces]


def _gain(model: Model, name: str, relative: bool) -> float:
    """A parameter's rate over its model's. At one rate for all, T5's large weights would hardly move."""
    if model.parts[name] == "embeddings":
        has_new_rows = any(recipe.kind != "trim" for recipe in model.config.vocabulary)
        size = model.embedding_sizes["head" if "lm_head" in name else "input"]
        return max(size / defaults.USUAL_WEIGHT_SIZE, 1.0) if has_new_rows or relative else 1.0
    # Of an adapter's two matrices, the one that starts at zero decides how large the change is.
    matrix = name.partition(".lora_B.")[0].removesuffix(".weight").removesuffix(".base_layer")
    size = model.matrix_sizes.get(matrix.removeprefix("net."), 0.0) if relative else 0.0
    return size / defaults.USUAL_WEIGHT_SIZE if size else 1.0
