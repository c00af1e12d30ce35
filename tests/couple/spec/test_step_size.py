import pytest

from couple.spec.defaults import tokens_per_step


@pytest.mark.parametrize(
    ("tokens", "on_cpu", "on_cuda"),
    [
        (20_000, 512, 512),
        (150_000, 512, 1024),
        (300_000, 1024, 2048),
        (600_000, 2048, 2048),
        (3 * 10**6, 8192, 8192),
    ],
)
def test_a_gpu_doubles_a_small_step_where_the_data_leaves_enough_of_them(tokens, on_cpu, on_cuda):
    assert [tokens_per_step(tokens, device_type=each) for each in ("cpu", "cuda")] == [on_cpu, on_cuda]
