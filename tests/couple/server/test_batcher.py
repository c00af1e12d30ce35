import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from couple.documents import translate_html
from couple.server import batcher
from couple.server.batcher import Batcher, Dropped
from tests.couple.translate.scripted import translated
from tests.serving import wait_until


class Held:
    """A batcher that is busy with a first batch, so that a test can line up requests behind it."""

    def __init__(self):
        self.calls, self.go = [], threading.Event()
        self.batcher, self.threads = Batcher(self._work), ThreadPoolExecutor(20)
        self.first = self.ask("first", ["first"])
        wait_until(lambda: self.calls)

    def _work(self, key, texts):
        self.calls.append(texts)
        assert self.go.wait(60)
        if "bad" in texts:
            raise ValueError("bad")
        return [f"{key}:{text}" for text in texts]

    def start(self, work, abandoned=None):
        def request():
            with self.batcher.turns(abandoned or threading.Event()):
                return work()

        waiting = len(self.batcher._line)
        future = self.threads.submit(request)
        wait_until(lambda: future.done() or len(self.batcher._line) > waiting)
        return future

    def ask(self, key, texts, abandoned=None):
        return self.start(lambda: self.batcher(key, texts), abandoned)


@pytest.fixture
def held(long_turns):
    held = Held()
    yield held
    held.go.set()
    held.batcher.close()


def test_requests_with_one_key_share_a_call_and_get_their_own_results(held):
    futures = [held.ask("de", ["long one", "a"]), held.ask("fr", ["b"]), held.ask("de", ["c"])]
    held.go.set()
    assert [future.result() for future in futures] == [["de:long one", "de:a"], ["fr:b"], ["de:c"]]
    assert sorted(map(sorted, held.calls[1:])) == [["a", "c", "long one"], ["b"]]


def test_a_request_that_fails_does_not_fail_its_batch(held):
    before, bad, after = (held.ask("de", [text]) for text in ("a", "bad", "c"))
    held.go.set()
    assert (before.result(), after.result()) == (["de:a"], ["de:c"])
    assert isinstance(bad.exception(), ValueError)
    assert held.ask("de", ["d"]).result() == ["de:d"]


def test_a_short_request_does_not_wait_for_the_end_of_a_long_one(held):
    texts = [f"{number:099}" for number in range(400)]
    long, short = held.ask("de", texts), held.ask("fr", ["short"])
    held.go.set()
    assert long.result() == [f"de:{text}" for text in texts]
    assert short.result() == ["fr:short"]
    assert held.calls.index(["short"]) <= 2 and sorted(map(len, held.calls[1:])) == [1, *[10] * 40]


@pytest.mark.parametrize(
    "work", [lambda: translate_html(["<p>One<p>Two"], list), lambda: translated("The dog. The cat.")]
)
def test_reading_a_document_or_placing_tags_lets_others_in_and_can_be_stopped(held, monkeypatch, work):
    monkeypatch.setattr(batcher, "_TURN_SECONDS", 0)
    abandoned = threading.Event()
    long = held.start(work, abandoned)
    held.start(abandoned.set)
    held.go.set()
    assert isinstance(long.exception(), Dropped)


def test_nothing_is_spent_on_an_abandoned_request(held):
    abandoned = threading.Event()
    stayed, left = held.ask("de", ["b"]), held.ask("de", ["a"], abandoned)
    abandoned.set()
    held.go.set()
    assert stayed.result() == ["de:b"]
    assert isinstance(left.exception(), Dropped)
    assert held.calls[1:] == [["b"]]


def test_closing_finishes_the_batch_in_progress_and_drops_the_rest(held):
    waiting = held.ask("de", ["a"])
    closing = held.threads.submit(held.batcher.close)
    wait_until(lambda: held.batcher._closed)
    held.go.set()
    closing.result()
    assert held.first.result() == ["first:first"]
    assert isinstance(waiting.exception(), Dropped)
    assert isinstance(held.ask("de", ["b"]).exception(), Dropped)
