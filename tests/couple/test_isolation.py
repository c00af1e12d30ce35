import json
import subprocess
import sys

import pytest

from tests import systems, tiny

pytestmark = pytest.mark.slow

PROGRAM = """
import json, os, random, sys, warnings
import numpy, torch, transformers
from huggingface_hub.utils import are_progress_bars_disabled
import couple

def facts():
    logging = transformers.logging
    return {
        "environment": dict(os.environ), "filters": list(warnings.filters), "random": random.getstate(),
        "numpy": numpy.random.get_state()[1].tolist(), "torch": torch.get_rng_state().tolist(),
        "logging": (logging.get_verbosity(), logging.is_progress_bar_enabled(), are_progress_bars_disabled()),
        "threads": torch.get_num_threads(),
    }

spec, run, model = json.loads(sys.argv[1]), *sys.argv[2:]
calls = {
    "load": lambda: couple.load(model).translate(["A dog."], "en", "de", beams=1),
    "check": lambda: couple.check(spec),
    "fit": lambda: couple.fit(spec, run),
    "export": lambda: couple.export(run, run + "-pack"),
}
for name, call in calls.items():
    before = facts()
    call()
    for key, value in facts().items():
        if value != before[key]:
            print(name, "changed", key)
# Local text needs neither.
for name in {"datasets", "pyarrow"} & sys.modules.keys():
    print("imported", name)
"""


def test_library_calls_leave_a_fresh_process_as_they_found_it(tmp_path):
    models = {"anchor": systems.pretrained("nllb"), "liv": systems.derived("liv")}
    spec = systems.spec_of(models, "en:liv", steps=1, deterministic=True)
    (tmp_path / "valid.jsonl").write_text('{"en": "Dogs", "liv": "Psi"}\n')
    spec["data"]["valid"] = [str(tmp_path / "valid.jsonl")]
    command = [sys.executable, "-c", PROGRAM, json.dumps(spec), tmp_path / "run", tiny.folder("nllb")]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
