import pytest
from lxml import etree

from langbins.errors import InputError

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def version_1(units, languages='source-language="en"'):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f"<file {languages}><body>{units}</body></file></xliff>\n"
    )


def version_2(units, languages='srcLang="en"'):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" '
        f'{languages}><file id="f">{units}</file></xliff>\n'
    )


def done_1(units):
    return version_1(units, 'source-language="en" target-language="de"')


def test_version_1_gets_targets_for_review(run):
    source = (
        'Hi <g id="1">dear</g> <x id="2"/>, <bpt id="3">&lt;b&gt;</bpt>look<ept id="3">&lt;/b&gt;</ept> at '
        '<mrk mtype="protected">Acme</mrk>'
    )
    kept = (
        '<!-- c --><trans-unit id="b"><source>Yes</source><target>Ja</target></trans-unit>'
        '<group translate="no"><trans-unit id="c"><source>Logo</source></trans-unit></group>'
    )
    unit = '<trans-unit id="a">\n <source>{}</source>{}\n <note>Note</note>\n</trans-unit>'
    result = run("a.xlf", version_1(unit.format(source, "") + kept))
    assert result.seen == ["Hi <g1>dear</g1> <x2/>, <g3>look</g3> at <x4/>"]
    target = (
        source.replace("Hi", "HI").replace("dear", "DEAR").replace("look", "LOOK").replace(" at ", " AT ")
    )
    assert result.text == done_1(unit.format(source, f"\n <target {REVIEW}>{target}</target>") + kept)
    assert (result.report.translated, result.report.kept) == (1, 1)
    assert f"<target {REVIEW}>{source}</target>" in run("a.xlf", version_1(unit.format(source, "")), str).text


@pytest.mark.parametrize("target", ["<target/>", '<target state="needs-translation">Yes</target>'])
def test_an_empty_target_or_a_copy_is_filled(run, target):
    unit = '<trans-unit id="a"><source>Yes</source>{}</trans-unit>'
    assert run("a.xlf", version_1(unit.format(target))).text == done_1(
        unit.format(f"<target {REVIEW}>YES</target>")
    )


@pytest.mark.parametrize("first", [None, "", "Eins."])
def test_segments_keep_their_marks(run, first):
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'.format
    source = f"<source>One. Two.</source><seg-source>{marks('One.', 'Two.')}</seg-source>"
    unit = f'<trans-unit id="a">{source}{{}}</trans-unit>'
    result = run(
        "a.xlf", version_1(unit.format("" if first is None else f"<target>{marks(first, '')}</target>"))
    )
    assert result.text == done_1(unit.format(f"<target {REVIEW}>{marks(first or 'ONE.', 'TWO.')}</target>"))


def test_version_2(run):
    source = (
        '<pc id="1">a</pc> <ph id="2"/> <sc id="3"/>z<ec startRef="3"/> <mrk id="m" translate="no">Acme</mrk>'
    )
    unit = '<unit id="a"><segment{}><source>{}</source>{}</segment><ignorable/></unit>'
    kept = (
        '<unit id="b" translate="no"><segment><source>Logo</source></segment></unit>'
        '<unit id="c"><segment state="final"><source>OK</source><target>OK</target></segment></unit>'
    )
    result = run("a.xliff", version_2(unit.format("", source, "") + kept))
    target = "<target>" + source.replace(">a<", ">A<").replace(">z<", ">Z<") + "</target>"
    state = ' state="initial" subState="couple:needs-review"'
    assert result.text == version_2(unit.format(state, source, target) + kept, 'srcLang="en" trgLang="de"')
    assert f"<target>{source}</target>" in run("a.xliff", version_2(unit.format("", source, "")), str).text


def test_icu_syntax_around_elements_is_kept(run):
    source = '{VAR_PLURAL, plural, =1 {one day} other {<x id="N"/> days}}'
    result = run("a.xlf", version_1(f'<trans-unit id="a"><source>{source}</source></trans-unit>'), str.upper)
    assert '>{VAR_PLURAL, plural, =1 {ONE DAY} other {<x id="N"/> DAYS}}</target>' in result.text


def test_what_the_model_writes_is_no_element(run):
    result = run(
        "a.xlf", version_1("<trans-unit><source>Hi</source></trans-unit>"), lambda _: "a < b & ]]>\x01<g>"
    )
    target = etree.fromstring(result.data).find(".//{*}target")
    assert (target.text, len(target)) == ("a < b & ]]>‹g›", 0)


def test_other_languages_in_the_file_are_reported(run):
    unit = "<trans-unit><source>Oui</source><target>Jah</target></trans-unit>"
    result = run("a.xlf", version_1(unit, 'source-language="fr" target-language="et"'), target="et")
    assert ["--from" in warning for warning in result.report.warnings] == [True]
    for text in (result.text, version_1(unit.replace("<target", '<target xml:lang="et"'))):
        with pytest.raises(InputError, match="translations into 'et'"):
            run("a.xlf", text)


@pytest.mark.parametrize(("name", "encoding"), [("UTF-16", "utf-16"), ("ISO-8859-1", "latin-1")])
def test_other_encodings(run, name, encoding):
    text = version_1("<trans-unit><source>Café</source></trans-unit>").replace("UTF-8", name)
    assert (
        etree.fromstring(run("a.xlf", text.encode(encoding), lambda t: t + "Ж").data).findtext(".//{*}target")
        == "CaféЖ"
    )


def test_entities_and_broken_files_are_refused(run, tmp_path):
    (tmp_path / "other.txt").write_text("other")
    text = version_1("<trans-unit><source>&e;</source></trans-unit>")
    declared = text.replace("<xliff", f'<!DOCTYPE xliff [<!ENTITY e SYSTEM "{tmp_path}/other.txt">]><xliff')
    for content, problem in (
        (declared, "ENTITY"),
        (text, "well-formed"),
        (text[:-30], "well-formed"),
        ("<a/>", "<xliff>"),
    ):
        with pytest.raises(InputError, match=problem):
            run("a.xlf", content)


def test_a_copy_without_a_state_is_translated_and_protected_words_are_not(run):
    first = 'buy <sm id="m" translate="no"/>acme <ph id="1"/>soap<em startRef="m"/> or '
    first += '<sm id="n" translate="no"/>a'
    sources = [first, "brand", 'name<em startRef="n"/> now']
    segments = "".join(
        f"<segment><source>{each}</source><target>{each}</target></segment>" for each in sources
    )
    result = run("a.xlf", version_2(f'<unit id="a">{segments}</unit>'))
    targets = ["".join(each.itertext()) for each in etree.fromstring(result.data).iterfind(".//{*}target")]
    assert targets == ["BUY acme soap OR a", "brand", "name NOW"]


def test_the_words_in_unescaped_html_are_translated(run):
    source = '<p>{} <a href="/x">{}</a> <code>ls</code></p><p>{}</p>'.format
    result = run(
        "a.xlf", version_1(f"<trans-unit><source>{source('open', 'it', 'now')}</source></trans-unit>")
    )
    assert result.seen == ["open <g1>it</g1> <x2/>", "now"]
    assert f">{source('OPEN', 'IT', 'NOW')}</target>" in result.text
