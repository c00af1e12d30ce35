"""`couple serve` and `couple.serve`."""

import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import requests

import couple as api
from benchmarks.forks import Forks
from couple.server import server as running
from couple.server import service
from tests import systems
from tests.commands import SAMPLES, couple
from tests.serving import Watched, refusal, serving, translate, upload, wait_until, waiting
from tests.shipping import exported, lines


@pytest.mark.slow
def test_the_command_serves_a_pack_on_the_loopback_address_until_it_is_stopped(monkeypatch):
    pack = SAMPLES.parent / "tests/stored/pack-1"
    monkeypatch.setenv("COUPLE_API_KEY", "Zyzzy")
    command = [sys.executable, "-m", "couple", "serve", pack, "--port=0", "--beams=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            address = re.fullmatch(r"Serving at (http://127\.0\.0\.1:\d+)\n", process.stdout.readline())
            fields = {"q": "Zyzzy dog.", "source": "auto", "target": "cs"}
            answer = requests.post(f"{address[1]}/translate", params=fields | {"api_key": "Zyzzy"}).json()
            assert translate(SimpleNamespace(url=address[1]), **fields).status_code == 400
        finally:
            process.send_signal(signal.SIGTERM)
        said = process.stdout.read()
    assert [answer["translatedText"]] == api.load(pack).translate([fields["q"]], "en", "cs", beams=1)
    assert (process.returncode, said.splitlines()[1:]) == (0, ["/translate: answered 400"])


def test_a_ctranslate2_export_is_served(sample_run, translator, tmp_path):
    export = exported(sample_run, tmp_path / "export", "ctranslate2", "--route=anchor:czech")
    with api.serve(export, port=0, block=False) as server:
        listed = {each["code"]: each["targets"] for each in requests.get(f"{server.url}/languages").json()}
        answer = translate(server, lines("fr", 2), "auto", "cs", alternatives=1).json()
    assert listed == {"cs": [], "de": ["cs"], "en": ["cs"], "fr": ["cs"]}
    assert answer["translatedText"] == translator.translate(lines("fr", 2), "fr", "cs")
    assert [len(others) for others in answer["alternatives"]] == [1, 1]


@pytest.mark.slow
def test_packs_share_their_anchor_and_translate_into_each_other(tmp_path):
    packs = []
    for name, code in ("czech", "cs"), ("livonian", "liv"):
        models = {"anchor": systems.pretrained("nllb", languages=["en"]), name: systems.derived(code)}
        run = systems.fit(tmp_path / name, models, f"en:{code} {code}:en")
        packs.append(exported(run, tmp_path / f"{name}-pack", "pack"))
    text = systems.TEXTS["liv"][0]
    with api.serve(*packs, port=0, beams=1, block=False) as server:
        answer = translate(server, text, "liv", "cs").json()
        models = server._service.translator._decoders[0].engine.system.models
    assert [answer["translatedText"]] == api.load(*packs).translate([text], "liv", "cs", beams=1)
    assert list(models) == ["anchor", "czech", "livonian"]
    norms = [model.net.get_encoder().layer_norm.weight for model in models.values()]
    assert len({norm.data_ptr() for norm in norms}) == 1


def test_closing_answers_the_requests_that_still_wait(translator, monkeypatch, long_turns):
    monkeypatch.setattr(running, "_GRACE_SECONDS", 0.01)
    watched = Watched(translator)
    watched.open.clear()
    with ThreadPoolExecutor(3) as threads:
        server = serving(watched)
        begun = threads.submit(translate, server, lines("en")[0])
        wait_until(lambda: watched.calls)
        behind = threads.submit(translate, server, "The cat.")
        wait_until(lambda: waiting(server))
        threads.submit(server.close)
        wait_until(lambda: server._service._batcher._closed)
        watched.open.set()
    assert begun.result().ok
    assert refusal(behind.result()) == (503, "The server is stopping.")


def never_parsing(_rank):
    def parse_for_ever(*_arguments, **_options):
        print("parsing", flush=True)
        threading.Event().wait()

    service.translate_document = parse_for_ever
    running._GRACE_SECONDS = running._LAST_SECONDS = 0.1


@pytest.mark.slow
def test_sigterm_ends_a_server_whose_request_never_returns(tmp_path):
    command, log = ["serve", SAMPLES.parent / "tests/stored/pack-1", "--port=0"], tmp_path / "log"
    with Forks(command, 1, log, never_parsing) as forks:
        wait_until(lambda: "Ctrl-C" in log.read_text())
        server = SimpleNamespace(url=re.search(r"http\S+", log.read_text())[0])
        answer = ThreadPoolExecutor(1).submit(upload, server, "a.txt", "The dog.", target="cs")
        wait_until(lambda: "parsing" in log.read_text())
        forks.processes[0].terminate()
        assert forks.statuses() == [0]
    assert refusal(answer.result()) == (503, "The server is stopping.")


def test_a_missing_extra_is_named_before_torch_is_imported():
    program = (
        "import sys; sys.modules.update(torch=None, fastapi=None); from couple.cli.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", program, "serve", "nothing"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "needs fastapi" in done.stderr and "couple[serve]" in done.stderr


def test_a_taken_port_is_named_before_the_model_is_opened():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = couple("serve", "./nothing", f"--port={port}", status=2).err
    assert f"Cannot listen on 127.0.0.1, port {port}" in said and "--port" in said


@pytest.mark.parametrize(
    "option",
    [
        "--api-key=",
        "--host=",
        "--port=70000",
        "--queue-limit=0",
        "--beams=999",
        "--allow-origin=example.org",
        "--public-url=",
        "--suggestions=a.csv",
    ],
)
def test_an_option_that_cannot_be_meant_is_refused(option):
    assert option.partition("=")[0].lstrip("-") in couple("serve", "./nothing", option, status=2).err


def test_a_glossary_that_cannot_be_read_stops_the_start(sample_run, tmp_path):
    with pytest.raises(api.InputError, match="terms"):
        api.serve(sample_run, port=0, glossary=tmp_path / "terms.tsv", block=False)
