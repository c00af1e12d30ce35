import json

import pytest

from couple.adding.dictionary import dictionary_weight, with_languages
from couple.audit.word_lists import is_word_list
from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.store import Store
from langbins.store.cleaning import Cleaning
from tests import tiny
from tests.commands import SAMPLES, events, train, write_spec
from tests.couple.adding.additions import add, lines, spec_of, table

pytestmark = pytest.mark.slow

# Synthetic, and none of these words is in the sample's sentences.
WORDS = [
    ("weather", "počasí"),
    ("thought", "myšlenka"),
    ("knowledge", "vědění"),
    ("shadow", "stín"),
    ("the south", "jižní strana"),
    ("growth", "růst"),
]


def write(path, rows, separator="\t", encoding="utf-8"):
    path.write_text("".join(separator.join(row) + "\n" for row in rows), encoding=encoding)
    return path


def audit(run):
    return json.loads((run / "audit.json").read_text(encoding="utf-8"))


def held_rows(run):
    return [
        json.loads(line) for line in (run / "inputs/valid.jsonl").read_text(encoding="utf-8").splitlines()
    ]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="module")
def sentences(store):
    files = {code: SAMPLES / f"train.{code}" for code in ("de", "en", "cs")}
    return [store.table(Corpus(files=files), Cleaning())]


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize(
    ("name", "separator", "encoding", "header"),
    [
        ("words.tsv", "\t", "utf-8", None),
        ("words.txt", "\t", "utf-16", None),
        ("words.csv", ";", "utf-8-sig", None),
        ("words.csv", ",", "utf-8", ("English", "Czech")),
        ("words.tsv", "\t", "utf-8", ("English", "meaning")),
        ("words.tsv", "\t", "utf-8", ("word", "translation")),
    ],
)
def test_every_form_gives_the_same_entries(
    tmp_path, store, sentences, swapped, name, separator, encoding, header
):
    rows = [row[::-1] if swapped else row for row in [*filter(None, [header]), *WORDS]]
    path = write(tmp_path / name, rows, separator, encoding)
    read = store.table(with_languages(Corpus(path), ["cs"], sentences, store), Cleaning())
    assert list(zip(read.columns["en"], read.columns["cs"], strict=True)) == WORDS


def test_columns_that_cannot_be_told_apart_are_refused(tmp_path, store, sentences):
    path = write(tmp_path / "words.tsv", [("hotel", "hotel"), ("taxi", "taxi"), ("radio", "radio")])
    with pytest.raises(InputError, match=r"which column of words.tsv holds Czech.*first line"):
        with_languages(Corpus(path), ["cs"], sentences, store)


def test_the_ligurian_dictionary_is_read_whole_and_keeps_its_weight(real_data, store):
    folder = real_data / "ligurian"
    pairs = [
        store.table(Corpus(files={code: folder / f"train.{code}" for code in ("en", "lij")}), Cleaning())
    ]
    corpus = with_languages(Corpus(folder / "words.tsv"), ["lij"], pairs, store)
    words = store.table(corpus, Cleaning())
    assert (corpus.languages, len(words)) == (("en", "lij"), 4031)
    assert is_word_list(words) and not is_word_list(pairs[0])
    assert dictionary_weight([words], pairs, ["lij"]) == 1


def test_it_keeps_every_entry_is_not_validated_on_and_does_not_drown_the_sentences(tmp_path, livonian):
    held = held_rows(livonian[0])
    awkward = [
        ("go", "vydat se pěšky na cestu z jednoho místa na jiné, a to bez spěchu"),
        (held[0]["en"], "jinak"),
    ]
    many = [(f"{english} {number}", f"{czech} {number}") for english, czech in WORDS for number in range(100)]
    words = write(tmp_path / "words.tsv", [row[::-1] for row in [*WORDS, *awkward, *many]])
    data, run = livonian[0].parent / "memory.tsv", tmp_path / "run"
    result = add(tiny.folder("nllb"), "liv", run, "--data", data, "--dictionary", words, "--stop-after", 1)

    assert '"počasí" is Livonian, "weather" is English' in result.err
    assert held_rows(run) == held
    assert [drop for drop in audit(run)["drops"] if drop["corpus"] == "words.tsv"] == []
    assert {each["rows"] for each in audit(run)["bins"]} == {38 + 608}
    drawn = spec_of(run)["data"]["train"][1]["weight"] * sum(
        len(czech) + 4 for _, czech in WORDS + awkward + many
    )
    assert drawn / (drawn + sum(len(line) + 4 for line in lines("cs"))) == pytest.approx(0.2, abs=0.02)


def test_a_word_list_in_the_data_is_not_validated_on(tmp_path, livonian):
    many = [(f"{english} {number}", f"{czech} {number}") for english, czech in WORDS for number in range(50)]
    files = [livonian[0].parent / "memory.tsv", write(tmp_path / "words.tsv", [("en", "liv"), *many])]
    result = add(tiny.folder("nllb"), "liv", tmp_path / "run", "--data", *files, "--stop-after", 1)
    assert "words.tsv is a word list" in result.err
    assert held_rows(tmp_path / "run") == held_rows(livonian[0])


def test_an_aligned_file_that_languages_leaves_out_is_not_in_the_spec(tmp_path):
    files = {"en": "en", "de": "de", "liv": "cs"}
    for code, text in files.items():
        write(tmp_path / f"train.{code}", [[line] for line in lines(text)])
    valid = table(tmp_path / "valid.tsv", 2, "valid", en="en", liv="cs")
    data = ["--data", *tmp_path.glob("train.*"), "--valid", valid, "--languages", "en,liv"]
    add(tiny.folder("nllb"), "liv", tmp_path / "run", *data, "--stop-after", 1)
    assert spec_of(tmp_path / "run")["data"]["train"][0]["files"].keys() == {"en", "liv"}

    # An earlier release named it, and a run that it began goes on as it was.
    older = spec_of(tmp_path / "run")
    older["data"]["train"][0]["files"] = {path.suffix[1:]: str(path) for path in tmp_path.glob("train.*")}
    train(tmp_path / "older", older, "--stop-after", 1)
    assert "--continue-training" in add(tiny.folder("nllb"), "liv", tmp_path / "older", *data, status=2).err
    (tmp_path / "older/inputs").mkdir()
    write_spec(tmp_path / "older/inputs/spec.json", older)
    add(tiny.folder("nllb"), "liv", tmp_path / "older", *data, "--stop-after", 2)
    assert [event["step"] for event in events(tmp_path / "older", "resume")] == [1]


@pytest.mark.parametrize(
    ("name", "entry", "around"),
    [
        ("lex.cs.txt", "\\lx {1}\n\\ge {0}\n", "{}"),
        ("words.db", "\\lx {1}\n\\ge {0}\n", "{}"),
        (
            "words.lift",
            '<entry><lexical-unit><form lang="qaa-x-abc"><text>{1}</text></form></lexical-unit>'
            '<sense><gloss lang="en"><text>{0}</text></gloss></sense></entry>',
            "<lift>{}</lift>",
        ),
    ],
)
def test_a_linguists_dictionary_needs_no_option(tmp_path, store, sentences, name, entry, around):
    path = write(tmp_path / name, [[around.format("".join(entry.format(*pair) for pair in WORDS))]])
    read = store.table(with_languages(Corpus(path), ["cs"], sentences, store), Cleaning())
    assert list(zip(read.columns["en"], read.columns["cs"], strict=True)) == WORDS
