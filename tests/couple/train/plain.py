"""The reference for a step: transformers' own forward pass, row by row, and torch's own cross-entropy."""

import torch

from langbins.plan import Budget, DataState
from tests import systems


def plain_first_step(spec):
    """The loss and the gradients by name of step 1, for a spec with one model and no dropout."""
    prepared = systems.prepared(spec)
    (model,) = prepared.system.eval().models.values()
    logits, labels = [], []
    for sub_batch in prepared.plans[0].step(DataState()).sub_batches(Budget()):
        for example in sub_batch.examples():
            source, target = (torch.tensor(ids)[None] for ids in (example.source, example.target))
            if not model.reader:
                output = model.net(input_ids=torch.cat([source, target[:, :-1]], 1))
            else:
                output = model.net(input_ids=source, decoder_input_ids=target[:, :-1])
            labels.append(target[0, example.given :])
            logits.append(output.logits[0, -len(labels[-1]) :])
    smoothing = prepared.spec.training.label_smoothing
    loss = torch.nn.functional.cross_entropy(torch.cat(logits), torch.cat(labels), label_smoothing=smoothing)
    loss.backward()
    return loss.item(), {name: weight.grad for name, weight in prepared.system.trainable().items()}
