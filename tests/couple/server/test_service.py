import polib
import pytest
import requests

from tests.serving import refusal, serving, translate, upload
from tests.shipping import lines

SUBTITLES = "1\n00:00:01,000 --> 00:00:02,500\n{}\n"


def test_a_string_gives_a_string_and_a_list_a_list(server, translator):
    texts = lines("en", 3)
    expected = translator.translate(texts, "en", "cs")
    assert translate(server, texts[0], target="cs").json() == {"translatedText": expected[0]}
    assert translate(server, ["", *texts], target="cs").json() == {"translatedText": ["", *expected]}


def test_a_text_keeps_its_line_breaks_and_edge_spaces(server, translator):
    layout = "  {}\r\n\r\n{} \n"
    expected = layout.format(*translator.translate(lines("en", 2), "en", "de"))
    assert translate(server, layout.format(*lines("en", 2))).json() == {"translatedText": expected}


def test_alternatives_and_details_come_only_when_asked_for(server, translator, monkeypatch):
    text = lines("en")[0]
    [own] = translator.translations([text], "en", "de", alternatives=2)
    assert len(own.alternatives) == 2
    expected = {"translatedText": own.text, "alternatives": own.alternatives}
    assert translate(server, text, alternatives="2").json() == expected
    assert translate(server, [text], alternatives=2).json() == {key: [each] for key, each in expected.items()}
    assert translate(server, text, alternatives=-1).json() == {"translatedText": own.text}
    # A cut output has a warning, however well the model has learned.
    monkeypatch.setattr("couple.translate.batches.length_cap", lambda *_: 2)
    [odd] = translator.translations([text], "en", "de")
    details = translate(server, text, details=True).json()
    assert details["warnings"] == odd.warnings != []
    assert details["confidence"] == pytest.approx(odd.confidence)


def test_details_give_each_sentence_its_own_alternatives(server, translator):
    texts = lines("en", 2)
    first, second = (
        [each.text, *each.alternatives] for each in translator.translations(texts, "en", "de", alternatives=2)
    )
    answer = translate(server, " {}\n{}".format(*texts), alternatives=2, details=True).json()
    assert answer["parts"] == [[" "], first, ["\n"], second]


def test_html_keeps_its_markup(server, translator):
    page = '<p class="a">{}</p><script>let dog = 1 < 2;</script><p>{}</p>'
    expected = page.format(*translator.translate(lines("de", 2), "de", "en"))
    answer = translate(
        server, page.format(*lines("de", 2)), "auto", "en", format="html", alternatives=1
    ).json()
    assert (answer["translatedText"], answer["alternatives"]) == (expected, [])
    assert answer["detectedLanguage"]["language"] == "de"


def test_each_text_of_a_list_has_its_own_language(server, translator):
    codes = ["cs", "fr", "en", "de"]
    texts = [" ".join(lines(code, 2)) for code in codes]
    answer = translate(server, texts, "auto", "en").json()
    assert [each["language"] for each in answer["detectedLanguage"]] == codes
    assert answer["translatedText"] == [
        text if code == "en" else translator.translate([text], code, "en")[0]
        for code, text in zip(codes, texts, strict=True)
    ]


def test_a_text_too_short_to_tell_has_the_language_of_the_others(server):
    answer = translate(server, ["Hotel", "42", *lines("fr", 2)], "auto", "cs").json()
    assert [each["language"] for each in answer["detectedLanguage"]] == ["fr"] * 4


def test_detect_lists_the_likely_languages(server):
    [found] = requests.post(f"{server.url}/detect", json={"q": " ".join(lines("de"))}).json()
    assert found["language"] == "de" and 90 < found["confidence"] <= 100
    [found] = requests.post(f"{server.url}/detect", json={"q": "12 + 30"}).json()
    assert found["confidence"] == 0 and isinstance(found["confidence"], float)


def test_a_glossary_holds_for_every_request(translator, tmp_path):
    (tmp_path / "terms.tsv").write_text("en\tde\nGood morning\tMoin\n", encoding="utf-8")
    with serving(translator, glossary=tmp_path / "terms.tsv") as server:
        assert translate(server, "Good morning").json() == {"translatedText": "Moin"}
        other = translate(server, lines("fr", 1), "fr", "cs").json()
    assert other == {"translatedText": translator.translate(lines("fr", 1), "fr", "cs")}


@pytest.mark.parametrize("source", ["de", "auto"])
def test_a_document_is_translated_and_fetched(server, translator, source):
    text = lines("de")[0]
    [url] = upload(server, r"C:\Filme\Märchen.SRT", SUBTITLES.format(text), source, "cs").json().values()
    response = requests.get(url)
    assert (
        response.content.decode().strip()
        == SUBTITLES.format(*translator.translate([text], "de", "cs")).strip()
    )
    assert response.headers["Content-Disposition"] == "attachment; filename*=UTF-8''M%C3%A4rchen.cs.srt"


def test_a_template_comes_back_as_a_catalog(server, translator):
    text = lines("en")[0]
    response = requests.get(
        upload(server, "app.pot", f'msgid "{text}"\nmsgstr ""\n').json()["translatedFileUrl"]
    )
    assert response.headers["Content-Disposition"] == 'attachment; filename="app.de.po"'
    assert [entry.msgstr for entry in polib.pofile(response.content.decode())] == translator.translate(
        [text], "en", "de"
    )


def test_a_table_takes_a_column(server, translator):
    text = lines("en")[0]
    answer = upload(server, "a.csv", f"id,note,line\n1,Leave me,{text}\n", column="line").json()
    table = requests.get(answer["translatedFileUrl"]).content.decode()
    assert "Leave me" in table and translator.translate([text], "en", "de")[0] in table
    assert f"{translator.translations([text], 'en', 'de')[0].confidence:.2f}" in table


def test_a_document_takes_an_encoding(server, translator):
    text = lines("de")[0]
    answer = upload(server, "a.txt", text.encode("cp850"), "de", "en", encoding="cp850").json()
    assert [requests.get(answer["translatedFileUrl"]).content.decode()] == translator.translate(
        [text], "de", "en"
    )
    assert refusal(upload(server, "a.txt", text, encoding="no such"))[0] == 400


def test_a_bad_document_is_refused_under_its_own_name(server, locked_server):
    status, message = refusal(upload(server, "letter.docx", "no archive"))
    assert status == 400 and "letter.docx" in message and "couple-" not in message
    assert refusal(upload(server, "a.pdf", "%PDF"))[1].startswith(
        "Invalid request: file format not supported"
    )
    assert refusal(upload(server, "a.md", "")) == (400, "Invalid request: empty file")
    assert refusal(upload(server, "a.md", "A dog.", target="fi")) == (400, "fi is not supported")
    assert (
        refusal(requests.post(f"{server.url}/translate_file"))[1] == "Invalid request: missing file parameter"
    )
    for content, what in (
        ("dog " * 30, "a paragraph"),
        ("".join(f"The dog {n}.\n\n" for n in range(500)), "the document"),
    ):
        assert refusal(upload(locked_server, "a.md", content, api_key="sésame"))[1].startswith(
            f"Invalid request: {what}"
        )
