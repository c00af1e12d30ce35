"""Real servers on 127.0.0.1, and a translator whose calls a test can watch, hold up or break."""

import threading
import time
from string import ascii_lowercase

import requests

from couple.server.options import ServerOptions
from couple.server.server import Server
from tests.commands import SAMPLES


class Watched:
    """A real translator. Its decoding waits while `open` is cleared, and fails on a text with `poison`."""

    def __init__(self, translator, poison=None):
        self._translator, self._poison = translator, poison
        self.calls = []
        self.open = threading.Event()
        self.open.set()

    def __getattr__(self, name):
        return getattr(self._translator, name)

    def decode(self, texts, *options):
        self.calls.append(lines := [text for _, text in texts])
        assert self.open.wait(60)
        if self._poison and any(self._poison in line for line in lines):
            raise RuntimeError(f"cannot read {lines}")
        return self._translator.decode(texts, *options)


def serving(translator, **options):
    return Server(translator, ServerOptions(port=0, **options))


def translate(server, q, source="en", target="de", **more):
    return requests.post(f"{server.url}/translate", json={"q": q, "source": source, "target": target, **more})


def upload(server, name, content, source="en", target="de", **more):
    fields = {"source": source, "target": target, **more}
    return requests.post(f"{server.url}/translate_file", data=fields, files={"file": (name, content)})


def refusal(response):
    """The status and the message, which must be in LibreTranslate's shape."""
    [(key, message)] = response.json().items()
    assert key == "error"
    return response.status_code, message


def waiting(server):
    """The count of requests that wait behind the one at work."""
    return len(server._service._batcher._line) - 1


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def synthetic(split, language):
    """The sample's sentences in other letters stand in for languages that no stock identifier knows."""
    origin, letters = {
        "en": ("en", ascii_lowercase),
        "liv": ("de", "ǟvsţõpkļīhgņrmoḑqnštūbjxyž"),
        "yi": ("de", "".join(map(chr, range(0x05D0, 0x05EA)))),
        "zgh": ("fr", "".join(map(chr, range(0x2D30, 0x2D4A)))),
    }[language]
    text = (SAMPLES / f"{split}.{origin}").read_text(encoding="utf-8")
    return text.lower().translate(str.maketrans(ascii_lowercase, letters)).splitlines()
