import torch
from torch.profiler import ProfilerActivity, profile

from benchmarks.operations import launches


def test_kernels_count_once_and_views_not_at_all():
    states, weight = torch.ones(2, 3, 4), torch.ones(5, 4, requires_grad=True)
    gradient = torch.ones(2, 3, 5, dtype=torch.bfloat16)
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        with torch.autocast("cpu", torch.bfloat16):
            result = torch.nn.functional.linear(states, weight)
        result.backward(gradient)
    roots = [event for event in profiler.events() if event.cpu_parent is None]
    assert list(launches(roots)) == ["_to_copy", "_to_copy", "mm", "mm", "_to_copy"]
