from concurrent.futures import ThreadPoolExecutor

import torch

import couple
from tests.couple.train.small import assert_same, spec


def torch_settings():
    return (
        torch.get_rng_state().tolist(),
        torch.is_grad_enabled(),
        torch.are_deterministic_algorithms_enabled(),
        torch.backends.cuda.matmul.allow_tf32,
        torch.backends.cuda.cudnn_sdp_enabled(),
    )


def test_fit_in_a_thread_without_gradients_trains_and_leaves_torch_as_it_was(reference, run):
    @torch.inference_mode()
    def fit():
        before = torch_settings()
        couple.fit(spec(deterministic=True), run, device="cpu")
        return torch_settings() == before

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(fit).result()
    assert_same(run, reference)
