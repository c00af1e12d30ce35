"""Downloads from a mock hub. The hub's address is read at import, so a second process does the loading."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from couple.pretrained.files import ModelFiles
from couple.pretrained.source import Source
from langbins.errors import InputError
from tests import tiny

pytestmark = pytest.mark.slow

COMMIT = "c0" * 20
LOADER = """
import json, sys
from couple.pretrained.files import ModelFiles
from couple.pretrained.source import Source
from couple.pretrained.weights import load_weights
from langbins.errors import InputError

for name in sys.stdin:
    try:
        assets = ModelFiles.published(Source(name=name.strip()))
        load_weights(assets.source, assets.family, assets.tokenizer)
        found = {"languages": assets.published_languages()[0], "template": assets.tokenizer.chat_template}
    except InputError as error:
        found = {"error": str(error)}
    print(json.dumps(found), flush=True)
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server.hub
        hub.requests.append(self.path)
        _, owner, name, *rest = self.path.split("/")
        file = hub.root / name / rest[-1] if rest[:1] == ["resolve"] else None
        if "gated" in self.path:
            self.answer(401, {"X-Error-Code": "GatedRepo"})
        elif "private" in self.path:
            self.answer(401, {"X-Error-Code": "RepoNotFound"})
        elif name == "mirrored" and not file.is_file():
            self.answer(404, {})
        elif owner == "api" or not file.is_file():
            self.answer(404, {"X-Error-Code": "EntryNotFound"})
        elif file.name == hub.broken and self.command == "GET":
            self.answer(400, {})
        else:
            content = file.read_bytes()
            self.answer(200, {"ETag": hashlib.sha256(content).hexdigest()}, content)

    do_HEAD = do_GET

    def answer(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in (headers | {"X-Repo-Commit": COMMIT, "Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def nllb_as_published(folder):
    shutil.copytree(tiny.folder("nllb"), folder)
    tiny._sentencepiece(folder / "sentencepiece.bpe.model", "bpe", without=tiny.NLLB_LACKS)
    return folder


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    root = tmp_path_factory.mktemp("hub")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.hub = hub = SimpleNamespace(root=root, requests=[], broken=None, log=root / "log")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    settings = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    settings |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(root / "home")}
    settings |= {"HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "127.0.0.1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        hub.log.open("w") as log,
        subprocess.Popen([sys.executable, "-c", LOADER], env=settings, stderr=log, **pipes) as loader,
    ):

        def load(name, broken=None):
            hub.broken, hub.requests[:] = broken, []
            print(f"mock/{name}", file=loader.stdin, flush=True)
            return json.loads(loader.stdout.readline() or pytest.fail(hub.log.read_text()))

        hub.load = load
        yield hub
    server.shutdown()
    server.server_close()


def test_a_download_that_broke_off_is_completed_with_a_bar(hub):
    nllb_as_published(hub.root / "nllb")
    assert "run the command again" in hub.load("nllb", broken="tokenizer.json")["error"]
    assert "fr" in hub.load("nllb")["languages"]
    assert "pytorch_model.bin: 100%" in hub.log.read_text(encoding="utf-8")

    assert "fr" in hub.load("nllb")["languages"]
    assert not hub.requests
    next(hub.root.glob("home/hub/*nllb/snapshots/*/tokenizer.json")).unlink()
    assert "fr" in hub.load("nllb")["languages"]


def test_a_missing_vocabulary_is_fetched_and_a_damaged_file_is_not(hub):
    shutil.copytree(tiny.folder("marian"), hub.root / "marian")
    assert "error" in hub.load("marian", broken="source.spm")
    assert hub.load("marian")["languages"] == ["en"]
    next(hub.root.glob("home/hub/*marian/snapshots/*/model.safetensors")).write_bytes(b"damaged" * 9)
    assert "Cannot load the model" in hub.load("marian")["error"]
    assert not hub.requests


def test_a_chat_template_is_not_left_behind(hub):
    (shutil.copytree(tiny.folder("gpt2"), hub.root / "chat") / "chat_template.jinja").write_text("template")
    assert "error" in hub.load("chat", broken="chat_template.jinja")
    assert hub.load("chat")["template"] == "template"


def test_a_mirror_may_answer_a_plain_404_for_a_file_that_the_model_lacks(hub):
    shutil.copytree(tiny.folder("gpt2"), hub.root / "mirrored")
    assert "error" not in hub.load("mirrored")


def test_a_gated_or_private_model_says_how_to_log_in(hub):
    gated, private = (hub.load(name)["error"] for name in ("gated", "private"))
    assert "it is gated. Accept its terms" in gated
    assert "Check the name" in private
    assert all("hf auth login" in message for message in (gated, private))


def test_a_folder_of_nllb_without_its_tags_is_refused(tmp_path):
    (nllb_as_published(tmp_path / "nllb") / "tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"tokenizer\.json is missing"):
        ModelFiles.published(Source(name=str(tmp_path / "nllb")))
