import os
import platform
import subprocess
import sys

import pytest
import torch

pytestmark = pytest.mark.slow

FAULTS = """
import psutil, resource, torch
from couple.devices.allocator import keeping_freed_memory

def faults():
    for _ in range(20):
        torch.ones(2**23 + 2**20)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(20):
        torch.ones(2**23 + 2**20)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

stock = faults()
with keeping_freed_memory():
    tuned = faults()
before = psutil.Process().memory_info().rss
torch.ones(2**26)
print(stock, tuned, psutil.Process().memory_info().rss - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the allocator setting is glibc's")
def test_large_temporaries_reuse_their_pages_and_are_returned_afterwards():
    result = subprocess.run([sys.executable, "-c", FAULTS], capture_output=True, text=True, check=True)
    stock, tuned, unreturned = result.stdout.split()
    assert int(tuned) < int(stock) / 4
    assert int(unreturned) < 2**26


SHAPES = """
import os, torch
from couple.devices.allocator import keeping_few_kernels

def multiply(rows):
    torch.ops.mkldnn._linear_pointwise(torch.ones(rows, 64), torch.ones(64, 64), None, "none", [], "")

with keeping_few_kernels():
    multiply(1000)
    for rows in (1000, *range(100, 200), 1000):
        print("rows", rows, flush=True)
        multiply(rows)
assert "LRU_CACHE_CAPACITY" not in os.environ
"""


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not torch.backends.mkldnn.is_available(), reason="oneDNN"
)
@pytest.mark.parametrize(
    ("own", "is_made_again"), [({}, True), ({"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "999"}, False)]
)
def test_onednn_drops_old_kernels_unless_the_user_has_sized_its_cache(own, is_made_again):
    variables = os.environ | own | {"ONEDNN_VERBOSE": "profile_create"}
    result = subprocess.run(
        [sys.executable, "-c", SHAPES], capture_output=True, text=True, check=True, env=variables
    )
    _, at_once, later = result.stdout.split("rows 1000")
    assert "cache_miss" not in at_once.split("rows")[0]
    assert ("cache_miss" in later) == is_made_again
