"""The page in Chromium. COUPLE_SCREENSHOTS names a folder for a picture of each test's end.

A translation that arrives moves the buttons below it. So a test waits for it, or else uses the keyboard.
"""

import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE
from tests.serving import Watched, serving, synthetic, wait_until
from tests.shipping import lines

pytestmark = pytest.mark.slow

DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
CLIPBOARD = """async () => {
  const [item] = await navigator.clipboard.read();
  return [item.types, await (await item.getType("text/plain")).text()];
}"""


def drop(page, files):
    page.evaluate(DROP, [[name, list(content)] for name, content in files.items()])


def downloaded(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.suggested_filename, started.value.path().read_text()


@pytest.fixture
def visit(browser, request):
    """Opens a server's page. No test may cause a request to another address, or an error in the script."""
    pages, faults = [], []

    def visit(server, fragment="", **device):
        page = browser.new_context(**device).new_page()
        page.on(
            "request",
            lambda sent: (
                sent.url.removeprefix("blob:").startswith(f"{server.url}/") or faults.append(sent.url)
            ),
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.goto(f"{server.url}/{fragment}")
        pages.append(page)
        return page

    yield visit
    for page in pages:
        if folder := os.environ.get("COUPLE_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{request.node.name}.png"), full_page=True)
        page.context.close()
    assert faults == []


def test_a_visitor_types_picks_an_alternative_and_swaps(visit, server, translator):
    page, text = visit(server), lines("en")[0]
    [own] = translator.translations([text], "en", "fr", alternatives=3)
    expect(page.locator("#target")).to_have_value("cs")
    page.locator("#target").select_option(label="French · français")
    page.get_by_label("Text to translate").fill(text)
    expect(page.locator("#translation")).to_have_text(own.text)
    expect(page.locator("#alternatives button")).to_have_text(own.alternatives)
    page.locator("#alternatives button").first.press("Enter")
    expect(page.locator("#alternatives button").first).to_be_focused()
    expect(page.locator("#translation")).to_have_text(own.alternatives[0])
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    page.get_by_label("Swap the languages").click()
    expect(page.locator("#text")).to_have_value(own.alternatives[0])
    expect(page.locator("#translation")).to_have_text(translator.translate(own.alternatives[:1], "fr", "en"))
    assert page.url.endswith("#fr:en")


def test_the_language_is_detected_and_markup_stays_text(visit, server):
    page = visit(server, "#auto:en", color_scheme="dark")
    page.locator("#text").fill(f"{lines('de')[0]} <img src=x onerror=alert(1)>")
    expect(page.locator("#detected")).to_contain_text("German")
    expect(page.locator("#translation")).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.locator("img").count() == 0


def test_a_slow_answer_never_replaces_a_newer_one(visit, translator):
    watched, (old, new) = Watched(translator), lines("en", 2)
    watched.open.clear()
    with serving(watched) as server:
        page = visit(server, "#en:de")
        page.locator("#text").fill(old)
        wait_until(lambda: watched.calls)
        expect(page.locator("#working")).to_have_text("Translating…")
        with page.expect_event("requestfailed"):
            page.locator("#text").fill(new)
        watched.open.set()
        expect(page.locator("#translation")).to_have_text(translator.translate([new], "en", "de"))
    page.get_by_role("button", name="Translate", exact=True).click()
    expect(page.locator("#problem")).to_contain_text("cannot be reached")


def test_nothing_typed_is_lost_to_swap_or_clear(visit, server, translator):
    page, (first, second) = visit(server, "#en:de"), lines("en", 2)
    box, both = page.locator("#text"), f"{first} {second}"
    box.fill(first)
    expect(page.locator("#copy")).to_be_visible()
    box.fill(both)
    page.locator("#swap").click()
    expect(box).to_have_value(translator.translate([both], "en", "de")[0])
    page.locator("#swap").click()
    expect(box).to_have_value(both)
    assert page.url.endswith("#en:de")
    page.locator("#clear").press("Enter")
    expect(box).to_have_value("")
    page.keyboard.press("ControlOrMeta+z")
    expect(box).to_have_value(both)
    page.locator("#clear").press("Enter")
    box.fill("Typed since")
    for text in both, "Typed since":
        page.locator("#undo").press("Enter")
        expect(box).to_have_value(text)


def test_a_reload_and_back_keep_the_text_the_choice_and_the_key(visit, locked_server):
    page = visit(locked_server, "#en:de")
    page.locator("#key").fill("sésame")
    page.locator("#text").fill(lines("en")[0])
    chosen = page.locator("#alternatives button").first.text_content()
    page.locator("#alternatives button").first.click()
    for leave in page.reload, lambda: (page.goto(f"{locked_server.url}/health"), page.go_back()):
        leave()
        expect(page.locator("#text")).to_have_value(lines("en")[0])
        expect(page.locator("#translation")).to_have_text(chosen)
        expect(page.locator("#key")).to_have_value("sésame")


def test_copy_takes_the_present_translation_as_plain_text(visit, server, translator):
    page, texts = visit(server, "#en:de", permissions=["clipboard-read", "clipboard-write"]), lines("en", 2)
    page.locator("#text").fill(texts[0])
    expect(page.locator("#copy")).to_be_visible()
    page.locator("#text").fill("\n\n".join(texts))
    page.locator("#copy").press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate(CLIPBOARD) == [["text/plain"], "\n\n".join(translator.translate(texts, "en", "de"))]


def test_the_page_follows_its_address_and_names_what_it_lacks(visit, server, translator):
    page, text = visit(server, "#en:de"), lines("en")[0]
    page.locator("#text").fill(text)
    page.goto(f"{server.url}/#EN:FR")
    expect(page.locator("#translation")).to_have_text(translator.translate([text], "en", "fr"))
    expect(page.locator("#notice")).to_be_hidden()
    page.goto(f"{server.url}/#en:fi")
    expect(page.locator("#notice")).to_contain_text("no translation from English into Finnish")


def test_each_sentence_of_a_long_text_has_its_alternatives(visit, server, translator):
    page, texts = visit(server, "#en:de"), lines("en", 10)
    own = translator.translations(texts, "en", "de", alternatives=3)
    assert len(" ".join(texts)) > 300
    page.locator("#text").fill(" ".join(texts))
    page.get_by_label("Next sentence").click()
    expect(page.locator("#alternatives button")).to_have_text(own[1].alternatives)
    page.locator("#translation").get_by_text(own[4].text).click()
    page.locator("#alternatives button").last.click()
    expected = [each.alternatives[-1] if each is own[4] else each.text for each in own]
    expect(page.locator("#translation")).to_have_text(" ".join(expected))


def test_a_frozen_server_is_noticed(visit, server):
    page = visit(server, "#en:de")
    page.clock.install()
    page.route("**/{translate,health}", lambda route: None)
    page.locator("#text").fill("The dog.")
    page.locator("#translate").click()
    page.clock.run_for(21_000)
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    expect(page.locator("#working")).to_be_empty()


def test_each_dropped_document_gets_a_download_that_outlasts_the_server(visit, translator):
    watched, texts = Watched(translator), lines("en", 3)
    watched.open.clear()
    with serving(watched) as server:
        page = visit(server, "#en:de")
        drop(page, {"Märchen.MD": texts[0].encode(), "b.txt": texts[1].encode()})
        wait_until(lambda: page.wait_for_timeout(10) or watched.calls)
        drop(page, {"c.txt": texts[2].encode()})
        watched.open.set()
        expect(page.get_by_role("link", name="Download")).to_have_count(3)
    found = [downloaded(page, name) for name in ("Märchen.MD", "b.txt", "c.txt")]
    names = ["Märchen.de.md", "b.de.txt", "c.de.txt"]
    assert found == list(zip(names, translator.translate(texts, "en", "de"), strict=True))
    drop(page, {"late.txt": b"The dog."})
    expect(page.get_by_role("button", name="Translate the file again")).to_be_visible()


def test_a_refused_document_gets_its_name_the_cause_and_a_remedy(visit, server):
    catalog = b'msgid ""\nmsgstr "Language: et\\n"\n\nmsgid "The dog"\nmsgstr "Koer"\n'
    cases = {
        "empty.txt": (b"", "is empty. Check"),
        "broken.po": (b'msgid "a"\nnonsense\n', "mistake in line 2"),
        "old.txt": ("Café au lait".encode("cp1252"), "pick UTF-8"),
        "old.csv": ("en,de\nCafé au lait,\n".encode("cp1252"), "pick UTF-8"),
        "letter.doc": (b"x", "pick .docx"),
        "letter.pdf": (b"x", "copy its text"),
        "photo.jpg": (b"x", "listed below"),
        "estonian.po": (catalog, "already has translations into Estonian"),
    }
    page = visit(server, "#en:de")
    drop(page, {name: content for name, (content, _) in cases.items()})
    for name, (_, words) in cases.items():
        expect(page.locator("#files .problem", has_text=name)).to_contain_text(words)
    said = page.locator("#files").inner_text()
    assert not any(each in said for each in ("`", "--", "0x", "Which column", "Download"))


def test_a_documents_warnings_are_plain_and_can_all_be_opened(visit, server):
    page = visit(server, "#en:de")
    text = "".join(
        f"<p>Zork {n}731 <b>blip</b> the <img src=a> dog <i>qux</i> sees.</p>" for n in range(1, 9)
    )
    drop(page, {"a.html": text.encode()})
    warnings = page.locator("#files .warnings")
    warnings.locator("summary").click()
    expect(warnings.locator("p").last).to_be_visible()
    assert warnings.locator("p").count() > 5
    assert not any(each in warnings.inner_text() for each in ("<", "token", "placeholder", " tag", " cap"))


def test_a_document_goes_on_once_the_key_is_right(visit, locked_server):
    page = visit(locked_server, "#en:de")
    page.locator("#key").fill("wrong")
    drop(page, {"a.txt": b"The dog."})
    expect(page.locator("#files .problem")).to_contain_text("not right")
    page.locator("#key").fill("sésame ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    expect(page.locator("#files .problem")).to_be_hidden()


def test_a_speaker_corrects_a_translation(visit, server, translator, tmp_path):
    assert visit(server).locator("#correct").count() == 0
    path, text = tmp_path / "suggested.jsonl", lines("en")[0]
    with serving(translator, suggestions=path) as taking:
        page = visit(taking, "#auto:de", **PHONE)
        page.locator("#text").fill(text)
        page.get_by_role("button", name="Correct it").tap()
        expect(page.locator("#better")).to_have_value(translator.translate([text], "en", "de")[0])
        page.locator("#better").fill("So heißt es.")
        page.locator("#text").fill("Another text")
        page.reload()
        expect(page.locator("#translation")).to_have_text(translator.translate(["Another text"], "en", "de"))
        page.get_by_role("button", name="Send").tap()
        expect(page.locator("#thanks")).to_be_visible()
    assert json.loads(path.read_bytes()) == {"en": text, "de": "So heißt es."}


def test_a_table_whose_column_is_unclear_asks_for_it(visit, server):
    page = visit(server, "#en:de", **PHONE)
    table = {"name": "words.csv", "mimeType": "text/csv", "buffer": b"note,line\nLeave me,The dog sleeps.\n"}
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").tap()
    chooser.value.set_files(table)
    page.get_by_label("Which column").fill("line")
    page.get_by_role("button", name="Translate the column").tap()
    expect(page.get_by_role("link", name="Download")).to_be_visible()


def test_the_key_and_the_limit_are_explained(visit, locked_server):
    page = visit(locked_server, **PHONE)
    page.locator("#text").fill("The dog sleeps.")
    expect(page.locator("#problem")).to_contain_text("Enter the access key")
    for key, shown, words in ("wrong", "#problem", "not right"), ("sésame", "#copy", "Copy"):
        page.get_by_label("Access key").fill(key)
        page.keyboard.press("Enter")
        expect(page.locator(shown)).to_contain_text(words)
    page.locator("#text").fill("dog " * 30)
    expect(page.locator("#problem")).to_contain_text("at most 100 characters")


def test_right_to_left_text_on_a_phone(visit, small_languages):
    with serving(small_languages) as server:
        page = visit(server, "#en:yi", **PHONE)
        page.locator("#text").fill(synthetic("test", "en")[0])
        expect(page.locator("#copy")).to_be_visible()
        expect(page.locator("#translation")).to_have_css("direction", "rtl")
        expect(page.locator("#alternatives button").first).to_have_css("direction", "rtl")
        expect(page.locator("#text")).to_have_css("direction", "ltr")
        page.locator("#text").fill(f"Anna {synthetic('test', 'yi')[0]}")
        expect(page.locator("#text")).to_have_css("direction", "rtl")
        page.locator("#source").select_option("liv")
        expect(page.locator("#no-swap")).to_contain_text("no translation from Yiddish into Livonian")
        page.goto(f"{server.url}/#en:yi")
        expect(page.locator("#source")).to_have_value("en")
        page.locator("#source").select_option("yi")
        expect(page.locator("#target")).to_have_value("en")
        with page.expect_response(lambda response: "Anna" in (response.request.post_data or "")):
            page.locator("#text").fill(f"Anna {synthetic('test', 'yi')[0]} https://a.example/{'long' * 30}")
        expect(page.locator("#translation")).to_contain_text("longlong")
        expect(page.locator("#text")).to_have_css("direction", "rtl")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    assert (
        min(control.bounding_box()["height"] for control in page.locator("button:visible, select").all())
        >= 44
    )
