import io
import zipfile

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree

from langbins.errors import InputError

W = nsdecls("w", "wp")


def r(text, style=""):
    child = text if text.startswith("<") else f'<w:t xml:space="preserve">{text}</w:t>'
    return f"<w:r>{f'<w:rPr>{style}</w:rPr>' if style else ''}{child}</w:r>"


def field(instruction, result):
    begin, separate, end = (
        r(f'<w:fldChar w:fldCharType="{kind}"/>') for kind in ("begin", "separate", "end")
    )
    return begin + r(f"<w:instrText>{instruction}</w:instrText>") + separate + result + end


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def document_of(*paragraphs):
    document = docx.Document()
    for index, content in enumerate(paragraphs):
        document.element.body.insert(index, parse_xml(f"<w:p {W}>{content}</w:p>"))
    return saved(document)


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def outline(data):
    """Every element of the body, with its attributes and its text."""
    body = etree.fromstring(members(data)["word/document.xml"])[0]
    return [(element.tag, dict(element.attrib), element.text) for element in body.iter()]


def paragraphs(case):
    link = '<w:rStyle w:val="Hyperlink"/>'
    box = f"<w:txbxContent><w:p>{r(case('in a box'))}</w:p></w:txbxContent>"
    box = f"<w:drawing><wp:anchor>{box}</wp:anchor></w:drawing>"
    return [
        r(case("see ")) + f'<w:hyperlink w:anchor="a">{r(case("the map"), link)}</w:hyperlink>'
        + r(case(" on page ")) + field("PAGEREF a", r("ii")) + r(".") + r('<w:footnoteReference w:id="1"/>'),
        r(case("we")) + '<w:del w:id="1"><w:r><w:delText>sell</w:delText></w:r></w:del>' + r(" ")
        + f'<w:ins w:id="2" w:author="A">{r(case("buy"))}</w:ins>' + r(case(" fish")),
        '<w:bookmarkStart w:id="3" w:name="a"/>' + r(case("name")) + r("<w:tab/>") + r(case("visit "))
        + field('HYPERLINK "/x"', r(case("us"), link)) + '<w:bookmarkEnd w:id="3"/>',
        r(box) + f"<w:sdt><w:sdtPr/><w:sdtContent>{r(case('typed'))}</w:sdtContent></w:sdt>",
        field("TOC", r(case("contents"))).removesuffix(r('<w:fldChar w:fldCharType="end"/>')),
        r('<w:fldChar w:fldCharType="end"/>') + r(case("after")),
    ]  # fmt: skip


def test_links_fields_and_tracked_changes_stay(run):
    source = document_of(*paragraphs(str))
    assert members(run("a.docx", source, str).data) == members(source)
    result = run("a.docx", source)
    assert result.seen[:4] == [
        "see <g1>the map</g1> on page <x2/>.<x3/>",
        "we <g1>buy</g1> fish",
        "name",
        "visit <g1>us</g1>",
    ]
    assert outline(result.data) == outline(document_of(*paragraphs(str.upper)))


def test_a_sentence_is_whole_over_its_runs_and_formatting_follows_its_words(run):
    size = '<w:sz w:val="28"/>'
    source = r("I ha", size) + '<w:proofErr w:type="spellStart"/>' + r("ve seen ", size + "<w:noProof/>")
    source += r("the ", "<w:b/>") + r("dog", "<w:b/>") + r(".", size)
    model = {"I have seen <g1>the dog</g1>.": "Ich habe <g1>den Hund</g1> <gesehen> & so."}
    runs = docx.Document(str(run("a.docx", document_of(source), model).path)).paragraphs[0].runs
    assert "".join(run.text for run in runs) == "Ich habe den Hund <gesehen> & so."
    assert [run.text for run in runs if run.bold] == ["den Hund"]
    assert {run.font.size.pt for run in runs if not run.bold} == {14}


def test_every_story_is_translated_and_other_members_are_copied(run):
    document = docx.Document()
    document.add_heading("title")
    document.add_table(1, 1).cell(0, 0).add_table(1, 1).cell(0, 0).text = "cell"
    document.sections[0].header.paragraphs[0].text = "head"
    document.sections[0].footer.paragraphs[0].text = "foot"
    note = r("<w:footnoteRef/>") + r(" note")
    notes = f"<w:footnotes {W}><w:footnote><w:p>{note}</w:p></w:footnote></w:footnotes>"
    part = Part(
        PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode(), document.part.package
    )
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    source = saved(document)
    result = run("a.docx", source)
    new, old, translated = members(result.data), members(source), docx.Document(str(result.path))
    assert (translated.paragraphs[0].text, translated.paragraphs[0].style.name) == ("TITLE", "Heading 1")
    assert translated.tables[0].cell(0, 0).tables[0].cell(0, 0).text == "CELL"
    assert translated.sections[0].header.paragraphs[0].text == "HEAD"
    assert b"> NOTE<" in new["word/footnotes.xml"]
    assert b'<w:lang w:val="de"' in new["word/styles.xml"]
    changed = {name for name in old if old[name] != new[name]}
    assert changed == {
        f"word/{name}.xml" for name in ("document", "header1", "footer1", "footnotes", "styles")
    }


def test_a_right_to_left_target_turns_the_paragraph(run):
    source = document_of('<w:pPr><w:jc w:val="center"/></w:pPr>' + r("hello"))
    paragraph = docx.Document(str(run("a.docx", source, target="he").path)).paragraphs[0]
    assert [etree.QName(child).localname for child in paragraph._p.pPr] == ["bidi", "jc"]
    assert paragraph.runs[0].font.rtl


def test_lost_tags_lose_nothing_of_the_document(run):
    result = run("a.docx", document_of(*paragraphs(str)), lambda text: "x" if "<" in text else text.upper())
    assert result.report.repaired == 3
    assert "".join(text or "" for *_, text in outline(result.data)).startswith(
        "SEE THE MAP ON PAGE PAGEREF aii.WEsell BUY"
    )


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (lambda: b" " * 101_000_000, "more than 100 MB"),
        (lambda: b'<!DOCTYPE a [<!ENTITY e "e">]><a>&e;</a>', "DOCTYPE"),
        (lambda: b"<a>", "damaged"),
    ],
)
def test_bad_archives_are_refused(run, content, problem):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in (members(document_of()) | {"word/document.xml": content()}).items():
            archive.writestr(name, data)
    with pytest.raises(InputError, match=problem):
        run("a.docx", file.getvalue())


def test_right_to_left_text_keeps_its_look(run):
    source = document_of(r("hello", '<w:rFonts w:ascii="Arial"/><w:b/><w:i w:val="0"/><w:sz w:val="40"/>'))
    [text] = docx.Document(str(run("a.docx", source, target="ar").path)).paragraphs[0].runs
    assert (text.font.cs_bold, text.font.cs_italic) == (True, False)
    look = {etree.QName(child).localname: list(child.attrib.values()) for child in text._r.rPr}
    assert list(look) == ["rFonts", "b", "bCs", "i", "iCs", "sz", "szCs", "rtl"]
    assert (look["szCs"], look["rFonts"]) == (["40"], ["Arial", "Arial"])


def test_strict_open_xml_is_named(run):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in members(document_of()).items():
            archive.writestr(
                name, data.replace(b"schemas.openxmlformats.org/office", b"purl.oclc.org/ooxml/office")
            )
    with pytest.raises(InputError, match=r"Strict Open XML.*ordinary Word"):
        run("a.docx", file.getvalue())
