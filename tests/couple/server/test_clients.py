"""The programs that people already use with LibreTranslate."""

from urllib.error import HTTPError

import pytest
import requests
from deep_translator import LibreTranslator
from deep_translator.exceptions import AuthorizationException
from libretranslatepy import LibreTranslateAPI

import couple
from tests.commands import SAMPLES
from tests.serving import refusal, serving
from tests.shipping import lines

PACK = SAMPLES.parent / "tests/stored/pack-1"


def test_libretranslatepy(server, locked_server, translator):
    text = lines("cs")[0]
    [expected] = translator.translate([text], "cs", "en")
    for client in LibreTranslateAPI(server.url), LibreTranslateAPI(locked_server.url, "sésame"):
        assert client.translate(text, "cs", "en") == client.translate(text, "auto", "en") == expected
        assert client.detect(text)[0]["language"] == "cs"
        czech = {"code": "cs", "name": "Czech", "targets": ["de", "en", "fr"], "zeroShot": ["de"]}
        assert czech in client.languages()
    with pytest.raises(HTTPError, match="403"):
        LibreTranslateAPI(locked_server.url, "wrong").translate(text, "cs", "en")


def test_deep_translator(server, locked_server, translator):
    def client(server, key):
        return LibreTranslator("de", "fr", api_key=key, custom_url=f"{server.url}/")

    texts = lines("de", 2)
    # It insists on a key, so a server without one must take any.
    for each in client(server, "any"), client(locked_server, "sésame"):
        assert each.translate_batch(texts) == translator.translate(texts, "de", "fr")
    with pytest.raises(AuthorizationException):
        client(locked_server, "wrong").translate(texts[0])


def test_deep_translator_reaches_a_language_outside_its_own_list_as_the_manual_says(server, translator):
    client = LibreTranslator(api_key="any", custom_url=f"{server.url}/")
    client.target = "cs"
    assert [client.translate(lines("en")[0])] == translator.translate(lines("en", 1), "en", "cs")


def weblate(server, texts, source, target, key=""):
    headers = {"Referer": "http://127.0.0.1/", "Accept": "application/json; charset=utf-8"}
    # It asks for the languages without its key.
    codes = [each["code"] for each in requests.get(f"{server.url}/languages", headers=headers).json()]
    body = {"api_key": key, "q": texts, "source": source, "target": target}
    return codes, requests.post(f"{server.url}/translate", json=body, headers=headers)


def test_weblate_sends_twenty_strings_with_its_own_placeholders(server, translator):
    texts = [*lines("en", 19), "The dog sees [X13X] and [X22X]."]
    codes, response = weblate(server, texts, "en", "cs")
    assert codes == ["cs", "de", "en", "fr"]
    *plain, last = response.json()["translatedText"]
    assert plain == translator.translate(texts[:-1], "en", "cs")
    assert last.count("[X13X]") == last.count("[X22X]") == 1


def test_weblate_saves_its_settings_without_english_to_german_only_on_request():
    pack = couple.load(PACK)
    with serving(pack) as server:
        assert refusal(weblate(server, ["test"], "en", "de")[1]) == (400, "de is not supported")
    with serving(pack, weblate=True, api_key="key") as server:
        codes, response = weblate(server, ["test"], "en", "de", "key")
        assert (codes, response.json()) == (["cs", "en"], {"translatedText": ["test"]})
        # Older releases send one string, in a form.
        form = {"api_key": "key", "q": "test", "source": "en", "target": "de"}
        assert requests.post(f"{server.url}/translate", data=form).json() == {"translatedText": "test"}
        assert weblate(server, ["test"], "en", "de", "wrong")[1].status_code == 403
        assert weblate(server, ["Another text"], "en", "de", "key")[1].status_code == 400


def test_weblates_check_is_really_translated_where_it_can_be(translator):
    with serving(translator, weblate=True) as server:
        answer = weblate(server, ["test"], "en", "de")[1].json()
    assert answer["translatedText"] == translator.translate(["test"], "en", "de") != ["test"]
