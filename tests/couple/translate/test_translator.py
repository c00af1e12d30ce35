"""What happens to text on its way in and out, shown with an engine that writes its source back."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

import couple
from couple.decoding.search import Output
from couple.distributed.group import ProcessGroup
from couple.evaluation.references import References
from couple.runs.artifact import Artifact
from couple.translate.faults import Remarks
from couple.translate.loading import open_translator
from couple.translate.options import Decoding
from couple.translate.translator import Request, Translator
from langbins.directions import Direction, Route
from tests import tiny

EN_DE = Direction("en", "de")


class Echo:
    def __init__(self, rows=4, change=lambda ids: ids):
        self.rows, self.change, self.batches = rows, change, []

    def batch_rows(self, framing, beams):
        return self.rows

    def generate(self, framing, sources, caps, beams):
        texts = [
            source.tolist()[len(framing.source.prefix) : -len(framing.source.suffix)] for source in sources
        ]
        self.batches.append(texts)
        wanted = zip(map(self.change, texts), caps, strict=True)
        return [Output(ids[:cap], cut=len(ids) >= cap) for ids, cap in wanted]


@pytest.fixture(scope="module")
def router():
    return couple.load(tiny.folder("m2m100")).router


def test_order_and_blanks_are_kept_and_nothing_is_invented(router):
    engine, lines = Echo(), ["The dog", "", "The old teacher sees a horse.", " \t", "My brother hears"]
    outputs = Translator(router, engine).translate(lines, "en", "de")
    assert outputs == [line.strip() for line in lines]
    assert sum(map(len, engine.batches)) == 3


def test_a_line_that_looks_blank_stays_blank(router):
    engine = Echo()
    assert Translator(router, engine).translate(["\u200b", "\u200f \xad\x07"], "en", "de") == ["", ""]
    assert not engine.batches


def test_batches_are_sorted_by_length(router):
    engine, lines = Echo(rows=5), tiny.SENTENCES["en"]
    assert Translator(router, engine).translate(iter(lines), "English", "deu_Latn") == lines
    lengths = [len(ids) for batch in engine.batches for ids in batch]
    assert lengths == sorted(lengths, reverse=True)
    assert max(map(len, engine.batches)) == 5


def test_a_full_batch_of_long_lines_takes_no_short_ones(router):
    engine, lines = Echo(rows=500), [" ".join(["river"] * words) for words in [20] * 50 + [15] * 5 + [4] * 60]
    assert Translator(router, engine).translate(lines, "en", "de") == lines
    assert list(map(len, engine.batches)) == [55, 60]


@pytest.mark.parametrize("family", ["m2m100", "t5"])
@pytest.mark.slow
def test_encoding_a_batch_in_parts_changes_no_output(family, monkeypatch):
    translator, lines, found = couple.load(tiny.folder(family)), tiny.SENTENCES["en"][::8], []
    for tokens in (10**6, 64):
        monkeypatch.setattr("couple.translate.engine._CPU_ENCODED_TOKENS", tokens)
        found.append(translator.translations(lines, "en", "de", beams=1, protect=False))
    assert [each.text for each in found[0]] == [each.text for each in found[1]]
    assert [each.confidence for each in found[0]] == pytest.approx(
        [each.confidence for each in found[1]], 1e-3
    )


@pytest.mark.parametrize(("split", "pieces"), [(True, 3), (False, 1)])
def test_three_sentences_come_back_on_one_line(router, split, pieces):
    engine, line = Echo(), "The dog sees a horse. My brother hears the river. A woman sees a girl!"
    assert Translator(router, engine).translate([line], "en", "de", split=split) == [line]
    assert sum(map(len, engine.batches)) == pieces


def test_a_line_longer_than_the_positions_is_translated_in_pieces(router, capsys):
    engine, positions = Echo(), router.tokenizers["anchor"].control.positions
    lines = ["The dog", " ".join(["river"] * (positions + 1)), "My brother"]
    outputs = Translator(router, engine).translate(lines, "en", "de")
    assert [line.replace(" ", "") for line in outputs] == [line.replace(" ", "") for line in lines]
    assert max(len(ids) for batch in engine.batches for ids in batch) < positions
    assert "1 of 3 lines (line 2): longer than the model's positions" in capsys.readouterr().err


def test_a_long_output_is_whole_and_one_that_hits_its_cap_is_reported(router, capsys):
    translator = Translator(router, Echo(change=lambda ids: ids[:1] * 60))
    long, short = translator.translate(["The " * 20, "The"], "en", "de")
    assert long.split() == ["The"] * 60
    assert len(short.split()) < 60
    assert "1 of 2 lines (line 2): the output hit its length cap" in capsys.readouterr().err


def test_a_line_break_of_the_models_stays_inside_its_line():
    router = open_translator([Artifact.named(tiny.folder("byt5"))], ProcessGroup.join("cpu"), [EN_DE]).router
    written = router.tokenizers["anchor"].target.encode(["a\nb\r\nc\u2028d"])[0]
    assert 3 + ord("\n") in written
    assert Translator(router, Echo(change=lambda _: written)).translate(["x"], "en", "de") == ["a b c d"]


def test_unknown_characters_and_tokens_are_said(router, capsys):
    translator, lines = Translator(router, Echo()), ["The dog", "The ☃ dog ☃"]
    assert translator.translate(lines, "en", "de") == lines
    assert "does not know" not in capsys.readouterr().err
    assert translator.translate(lines, "en", "de", protect=False) == ["The dog"] * 2
    warnings = capsys.readouterr().err
    assert "that the model does not know (2): ☃" in warnings
    assert "(line 2): the model wrote its unknown token" in warnings


def test_decomposed_input_and_control_tokens_are_read_as_text(router):
    engine = Echo()
    outputs = Translator(router, engine).translate(["Vo\u0308gel </s> __de__"], "de", "en")
    assert outputs == ["Vögel </s> __de__"]
    assert router.tokenizers["anchor"].control.end not in engine.batches[0][0]


def test_rows_of_several_varieties_keep_their_places_and_numbers(router):
    model = router.manifest.models["anchor"]
    control = model.control.model_copy(update={"varieties": {"de": {"north": 10, "south": 11}}})
    manifest = router.manifest.model_copy(
        update={"models": {"anchor": model.model_copy(update={"control": control})}}
    )
    varied = type(router)(manifest, {"anchor": router.tokenizers["anchor"].tokenizer})
    sources, remarks = ["The dog", "The ☃", "My brother"], Remarks()
    references = References(EN_DE, sources, sources, ["north", "south", "north"], 0)
    outputs = references.translated(
        Translator(varied, Echo()), Route("anchor", "anchor"), Decoding(), remarks
    )
    assert outputs == ["The dog", "The", "My brother"]
    assert remarks.unwritable == [2]
    assert Translator(varied, Echo()).framing(EN_DE, variety="south").target.prefix[-1] == 11


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("The dog", {}, "a list of lines"),
        (["a", float("nan")], {}, "Line 2 is nan"),
        (["a"], {"beams": 0}, "at least 1"),
        (["a"], {"beams": 10**9}, "at most 256"),
        (["a"], {"beams": "4"}, "beams cannot be '4'"),
        (["a"], {"beams": 2.5}, "beams cannot be 2.5"),
        (["a"], {"route": 1}, "route cannot be 1"),
        (["a"], {"glossary": {"a": 1}}, "glossary cannot be"),
        (["a"], {"glossary": {"a": " "}}, "empty side"),
        (None, {}, "lines cannot be None"),
        (b"a", {}, "a list of lines"),
        (["\udcff"], {}, "half of a character"),
        (["a"], {"variety": "x"}, "no variety"),
    ],
)
def test_a_mistake_is_an_input_error(router, lines, options, message):
    with pytest.raises(couple.InputError, match=message):
        Translator(router, Echo()).translate(lines, "en", "de", **options)


def test_translations_hold_the_warnings_and_print_nothing(router, capsys):
    seen, lines = [], ["The dog", "", "The ɨ dog sees 7", "17"]
    translator = Translator(router, Echo(change=lambda ids: ids[:0] if len(ids) < 3 else ids))
    found = translator.translations(lines, "en", "de", progress=seen.append)
    assert [each.text for each in found[:2]] + [found[3].text] == ["", "", "17"]
    assert [each.confidence for each in found[:2]] == [0, 1]
    assert found[0].warnings == ["The translation is empty."]
    assert "The model does not know some characters: ɨ" in found[2].warnings[-1]
    assert (seen[-1].done, seen[-1].total) == (4, 4)
    assert capsys.readouterr() == ("", "")


def test_requests_of_several_directions_share_batches(router):
    engine, remarks = Echo(), [Remarks(), Remarks()]
    translator = Translator(router, engine)
    framings = [translator.framing(Direction(source, "de")) for source in ("en", "fr")]
    texts = [["The dog", ""], ["Le ☃", "Le chien"]]
    found = translator.run_together(list(map(Request, texts, framings, remarks)), Decoding())
    assert found == [["The dog", ""], ["Le", "Le chien"]]
    assert (len(engine.batches), [each.unwritable for each in remarks]) == (1, [[], [1]])


def test_threads_take_turns_at_the_engine_and_get_their_own_lines(router):
    inside = []

    def slowly(ids):
        inside.append(ids)
        time.sleep(0.002)
        return inside.pop(0) if len(inside) == 1 else []

    translator, lines = Translator(router, Echo(change=slowly)), tiny.SENTENCES["en"][:24]
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda line: translator.translations([line], "en", "de")[0].text, lines)
    assert list(found) == lines


def test_directions_are_those_that_translate(sample_run):
    translator = couple.load(sample_run)
    every = [Direction(*pair) for pair in permutations(["cs", "de", "en", "fr"], 2)]
    assert translator.directions() == [one for one in every if translator.router.status(one) != "unavailable"]
    assert Direction("cs", "de") in translator.directions()


@pytest.mark.parametrize("family", ["t5", "marian", "nllb", "gpt2"])
@pytest.mark.slow
def test_a_model_that_has_learned_nothing_still_keeps_every_span(family):
    artifacts = [Artifact.named(tiny.folder(family))]
    translator = open_translator(artifacts, ProcessGroup.join("cpu"), [EN_DE])
    [found] = translator.translations(["A <b>dog</b> {0} 😀"], "en", "de", beams=1)
    assert [found.text.count(span) for span in ("<b>", "</b>", "{0}", "😀")] == [1] * 4
    assert any("lost a placeholder" in warning for warning in found.warnings)


@pytest.mark.slow
def test_t5_small_copies_the_stand_ins_and_writes_the_terms():
    lines = ['Hello %(name)s, <a href="?lang=en">the dog</a> has {0} new messages.']
    [found] = couple.load("google-t5/t5-small").translations(
        lines, "en", "de", glossary={"messages": "Briefe"}
    )
    assert found.text == 'Hallo %(name)s, <a href="?lang=en">der Hund</a> hat {0} neue Briefe.'
    assert not found.warnings


def test_a_tables_cell_gets_the_confidence_of_its_translation(router, tmp_path):
    translator, text = Translator(router, Echo()), "The old teacher sees a horse."
    (tmp_path / "a.csv").write_text(f"en\n{text}\n")
    translator.translate_document(tmp_path / "a.csv", tmp_path / "b.csv", "en", "de")
    [found] = translator.translations([text], "en", "de")
    assert 0 < found.confidence < 1
    assert (tmp_path / "b.csv").read_text().endswith(f",{found.confidence:.2f}\n")
