import platform
import subprocess
import sys

import pytest

FAULTS = """
import resource, torch
from couple.models.fast import tune_process

def faults():
    for _ in range(20):
        torch.ones(2**23 + 2**20)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(20):
        torch.ones(2**23 + 2**20)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

stock = faults()
tune_process()
print(stock, faults(), torch.backends.cuda.matmul.allow_tf32)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the allocator setting is glibc's")
def test_large_temporaries_reuse_their_pages():
    result = subprocess.run([sys.executable, "-c", FAULTS], capture_output=True, text=True, check=True)
    stock, tuned, tf32 = result.stdout.split()
    assert int(tuned) < int(stock) / 4
    assert tf32 == "True"
