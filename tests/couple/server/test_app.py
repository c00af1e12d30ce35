import http.client
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
import requests

from tests.serving import Watched, refusal, serving, translate, upload, wait_until, waiting
from tests.shipping import lines


def test_concurrent_requests_share_a_batch_and_one_that_fails_fails_alone(translator, long_turns):
    texts = lines("en", 16)
    expected = translator.translate(texts, "en", "de")
    assert len(set(expected)) == 16
    watched = Watched(translator, poison="poison")
    with serving(watched) as server, ThreadPoolExecutor(18) as clients:
        for extra in [], ["poison"]:
            watched.open.clear()
            watched.calls.clear()
            clients.submit(translate, server, lines("en", 17)[-1])
            wait_until(lambda: watched.calls)
            futures = [clients.submit(translate, server, text) for text in texts + extra]
            wait_until(lambda futures=futures: waiting(server) == len(futures))
            watched.open.set()
            assert [future.result().json()["translatedText"] for future in futures[:16]] == expected
            assert sorted(watched.calls[1]) == sorted(texts + extra)
        assert refusal(futures[-1].result()) == (500, "Cannot translate text: RuntimeError")


def test_a_full_queue_answers_429_and_recovers(translator):
    watched = Watched(translator)
    watched.open.clear()
    with serving(watched, queue_limit=2) as server, ThreadPoolExecutor(2) as clients:
        first = clients.submit(translate, server, "The dog.")
        wait_until(lambda: watched.calls)
        second = clients.submit(translate, server, "The cat.")
        wait_until(lambda: waiting(server))
        refused = translate(server, "The bird.")
        assert refusal(refused)[0] == 429 and refused.headers["Retry-After"] == "1"
        assert requests.get(f"{server.url}/languages").ok
        watched.open.set()
        assert first.result().ok and second.result().ok and translate(server, "The bird.").ok


def test_a_short_request_goes_between_the_sentences_of_a_long_text(translator, long_turns):
    watched, sentences = Watched(translator), lines("en", 50)
    watched.open.clear()
    with serving(watched, beams=1) as server, ThreadPoolExecutor(2) as clients:
        long = clients.submit(translate, server, " ".join(sentences))
        wait_until(lambda: watched.calls)
        short = clients.submit(translate, server, "The cat.", target="fr")
        wait_until(lambda: waiting(server))
        watched.open.set()
        assert short.result().ok and long.result().ok
    assert watched.calls.index(["The cat."]) == 1 < len(watched.calls) - 1
    assert {text for call in watched.calls for text in call} == {*sentences, "The cat."}


def test_work_stops_in_the_middle_of_a_text_whose_client_left(translator, long_turns):
    watched, sentences = Watched(translator), lines("en", 50)
    watched.open.clear()
    with serving(watched, beams=1) as server:
        connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
        connection.request(
            "POST", "/translate", json.dumps({"q": " ".join(sentences), "source": "en", "target": "de"})
        )
        wait_until(lambda: watched.calls)
        connection.close()
        wait_until(server._service._batcher._abandoned.is_set)
        watched.open.set()
        assert translate(server, "The cat.").ok
    assert len(watched.calls[0]) < len(sentences) and {
        text for call in watched.calls[1:] for text in call
    } == {"The cat."}


@pytest.mark.parametrize("path", ["translate", "detect", "translate_file"])
def test_the_key_guards_all_work(locked_server, path):
    def ask(**key):
        return refusal(requests.post(f"{locked_server.url}/{path}", data=key))

    assert ask() == ask(api_key="") == (400, "Please contact the server operator to get an API key")
    assert ask(api_key="sesame") == (403, "Invalid API key")
    assert "missing" in ask(api_key="sésame")[1]


def test_no_log_holds_anything_that_a_client_sent(translator, capfd, caplog):
    # The test's own client logs its addresses.
    caplog.set_level(logging.WARNING, "urllib3")
    caplog.set_level(logging.DEBUG)
    fields = {"q": "The dog Zyzzy ☃", "source": "en", "target": "de", "api_key": "Zyzzy"}
    with serving(Watched(translator, poison="poison"), api_key="Zyzzy") as server:
        changes = [{}, {"q": "Zyzzy poison"}, {"source": "Zyzzy"}, {"api_key": "Zyzzy2"}, {"format": "html"}]
        statuses = [
            requests.post(f"{server.url}/translate", params=fields | each).status_code for each in changes
        ]
        statuses += [
            requests.get(f"{server.url}/{path}?q=Zyzzy").status_code
            for path in ("Zyzzy", "download_file/Zyzzy")
        ]
        statuses += [
            upload(server, name, content, api_key="Zyzzy").status_code
            for name, content in [
                ("Zyzzy.md", "Zyzzy ☃"),
                ("Zyzzy.docx", "Zyzzy"),
                ("Zyzzy.md", "Zyzzy poison"),
            ]
        ]
    assert statuses == [200, 500, 400, 403, 200, 404, 404, 200, 400, 500]
    logged = "".join(capfd.readouterr()) + caplog.text
    assert "/translate: answered 403" in logged and "RuntimeError" in logged
    assert "Zyzzy" not in logged and "☃" not in logged


def test_the_small_routes(server, locked_server):
    settings = requests.get(f"{locked_server.url}/frontend/settings").json()
    assert (settings["charLimit"], settings["keyRequired"]) == (100, True)
    assert ".docx" in settings["supportedFilesFormat"]
    assert settings["language"]["target"] == {"code": "cs", "name": "Czech"}
    assert requests.get(f"{server.url}/health").json() == {"status": "ok"}
    assert refusal(requests.post(f"{server.url}/suggest"))[0] == 403
    assert refusal(requests.get(f"{server.url}/translate"))[0] == 405
    assert refusal(requests.get(f"{server.url}/docs"))[0] == 404
