import pytest
from babel.messages.plurals import PLURALS

from couple.documents import plurals
from langbins.languages import parse


@pytest.mark.slow
def test_every_form_of_every_known_language_has_an_example():
    for language in filter(None, map(parse, PLURALS)):
        forms = plurals.gettext_forms(plurals.gettext_header(language))
        assert all(form.numbers for form in forms), language
        assert "other" in plurals.categories(language)


def test_a_rule_is_not_borrowed_from_another_language():
    assert [plurals.gettext_header(language) for language in ("vro", "myv", "qaa")] == [None] * 3
    assert plurals.gettext_header("tl") == plurals.gettext_header("fil") is not None


def test_a_wrong_rule_is_not_used():
    rules = ("nplurals=2; plural=n;", "nplurals=2; plural=1/(n-1);", "nplurals=2; plural=x;", "")
    assert [plurals.gettext_forms(rule) for rule in rules] == [None] * 4
