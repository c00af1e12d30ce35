import pytest

from langbins.errors import InputError
from tests.reading import as_rows, rows, skips, write

VERSION_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en" target-language="et"><body><group>
<trans-unit><source>Open <g>it</g><x/></source><target>Ava<x ctype="lb"/><mrk>see</mrk></target>
  <alt-trans><source>Other</source><target>Muu</target></alt-trans><note>A note</note></trans-unit></group>
<trans-unit><source>None</source><alt-trans><target>Pole</target></alt-trans></trans-unit>
<trans-unit><source>Copy</source><target state="needs-translation">Copy</target></trans-unit>
<trans-unit><source>Draft</source><target state="needs-review-translation">Mustand</target></trans-unit>
<group translate="no"><trans-unit><source>Brand</source><target>Brand</target></trans-unit></group>
</body></file><file source-language="en" target-language="fi"><body>
<trans-unit><source>Yes</source>
  <target state="final" state-qualifier="fuzzy-match">Kyllä</target></trans-unit>
</body></file></xliff>"""

VERSION_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="et">
<file><unit><originalData><data>&lt;b></data></originalData>
<segment><source><pc>One</pc><ph/>.</source><target>Üks<cp hex="000C"/>.</target></segment>
<ignorable><source> </source><target> </target></ignorable>
<segment state="final"><source>Two.</source><target>Kaks.</target></segment>
<segment state="initial"><source>Three.</source><target>Three.</target></segment>
</unit></file></xliff>"""


def test_version_1(tmp_path):
    path = write(tmp_path / "a.sdlxliff", VERSION_1)
    assert rows(path) == [{"en": "Open it", "et": "Ava see"}, {"en": "Yes", "fi": "Kyllä"}]
    assert skips(path) == [
        ("untranslated", 5),
        ("untranslated", 6),
        ("fuzzy", 7),
        ("not to be translated", 8),
    ]


def test_version_2(tmp_path):
    path = write(tmp_path / "a.xlf", VERSION_2)
    assert rows(path) == as_rows([("One.", "Üks\x0c."), ("Two.", "Kaks.")])
    assert skips(path) == [("untranslated", 6)]


def test_a_missing_target_language(tmp_path):
    content = VERSION_2.replace(' trgLang="et"', "")
    expected = rows(write(tmp_path / "whole.xlf", VERSION_2))
    path = write(tmp_path / "a.xlf", content)
    assert rows(write(tmp_path / "messages.et.xlf", content)) == expected
    assert rows(path, languages=["et", "en"]) == rows(path, columns={"target": "et"}) == expected
    with pytest.raises(InputError, match="source=en,target=et"):
        rows(path)
