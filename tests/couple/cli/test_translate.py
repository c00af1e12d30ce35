import json
import re
import shutil
import signal
import subprocess
import sys

import pytest
import torch

import couple as api
from couple.translate import streams
from couple.translate.engine import TorchEngine
from tests.commands import SAMPLES, couple
from tests.sacre import sacrebleu

pytestmark = pytest.mark.slow

CS_DE = ("--from", "cs", "--to", "de")
CZECH = (SAMPLES / "test.cs").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def german(sample_run):
    return api.load(sample_run).translate(CZECH, source="cs", target="de")


def test_the_script_writes_a_file_and_the_scores_of_the_sacrebleu_command(sample_run, german, tmp_path):
    command = [sys.executable, SAMPLES.parent / "scripts" / "translate.py", sample_run, *CS_DE]
    command += ["--input", SAMPLES / "test.cs", "--reference", SAMPLES / "test.de", "--output", "out.de"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == ""
    assert (tmp_path / "out.de").read_text(encoding="utf-8").splitlines() == german
    bleu, chrf = sacrebleu(tmp_path / "out.de", SAMPLES / "test.de")
    assert f"BLEU {bleu['score']:.1f}  {bleu['signature']}" in done.stderr
    assert f"chrF++ {chrf['score']:.1f}  {chrf['signature']}" in done.stderr


def test_chunks_and_batch_sizes_change_no_line(sample_run, german, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_LINES", 7)
    monkeypatch.setattr(TorchEngine, "batch_rows", lambda *_: 3)
    result = couple("translate", sample_run, *CS_DE, stdin="\n".join(CZECH[:20]))
    assert result.out.splitlines() == german[:20]


def test_blanks_paragraphs_and_odd_line_ends(sample_run, german):
    text = f"\ufeff{CZECH[0]}\r\n\r\n{CZECH[1]}\u2028{CZECH[2]} {CZECH[3]}\n \n{CZECH[4]}"
    result = couple("translate", sample_run, *CS_DE, stdin=text)
    assert result.out == f"{german[0]}\n\n{' '.join(german[1:4])}\n\n{german[4]}\n"
    assert couple("translate", sample_run, *CS_DE).out == ""


def test_other_encodings(sample_run, german, tmp_path):
    (tmp_path / "in").write_text("\n".join(CZECH[:9]), encoding="cp1250")
    command = ["translate", sample_run, *CS_DE, "--input", tmp_path / "in"]
    assert "--encoding" in couple(*command, status=2).err
    assert couple(*command, "--encoding", "cp1250").out.splitlines() == german[:9]


def test_a_batch_that_runs_out_of_memory_is_halved(sample_run, german, monkeypatch):
    generate, room = TorchEngine._generate, 3

    def cramped(engine, framing, sources, *rest):
        if len(sources) > room:
            raise torch.OutOfMemoryError
        return generate(engine, framing, sources, *rest)

    monkeypatch.setattr(TorchEngine, "_generate", cramped)
    translator = api.load(sample_run)
    assert translator.translate(CZECH[:7], "cs", "de") == german[:7]
    room = 0
    with pytest.raises(api.InputError, match="fewer --beams"):
        translator.translate(CZECH[:2], "cs", "de")


@pytest.mark.parametrize(("after_input", "after_reference"), [("\n\n \n", ""), ("\n", "\n\n\n")])
def test_blank_lines_at_the_end_need_no_partner(sample_run, german, tmp_path, after_input, after_reference):
    (tmp_path / "in").write_text(CZECH[0] + after_input, encoding="utf-8")
    (tmp_path / "ref").write_text(german[0] + after_reference, encoding="utf-8")
    result = couple(
        "translate", sample_run, *CS_DE, "--input", tmp_path / "in", "--reference", tmp_path / "ref"
    )
    assert result.out == german[0] + "\n" * after_input.count("\n")
    assert "chrF++ 100.0" in result.err


def test_a_route_picks_the_encoder(sample_run, german):
    assert (
        couple("translate", sample_run, *CS_DE, "--route", "czech:anchor", stdin=CZECH[0]).out
        == f"{german[0]}\n"
    )
    result = couple("translate", sample_run, *CS_DE, "--route", "anchor:anchor", status=2)
    assert "Use czech:anchor" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--to", "Germn"], "Near ones"),
        (["--to", "fi"], "They write: cs, de, en, fr"),
        (["--variety", "north"], "leave out --variety"),
        (["--input", "absent.cs"], "Cannot read absent.cs"),
        (["--input", "."], "Cannot read ."),
        (["--input", "old", "--output", "./old"], "would destroy"),
        (["--reference", "old"], "would destroy"),
        (["--output", "absent/out"], "Cannot write absent/out"),
        (["--input", SAMPLES / "test.cs", "--reference", SAMPLES / "valid.de"], "has 100 lines, and"),
        (["--input", SAMPLES / "valid.cs", "--reference", SAMPLES / "test.de"], "has 100. Give one"),
        (["--beams", 10**9], "at most 256"),
        (["--alternatives", 33], "at most 32"),
        (["--column", "text"], "as --document"),
        (["--document", "a.po", "--json"], "--json is for lines"),
        (["--document", "a.po"], "Cannot read a.po"),
        (["--glossary", "absent.csv"], "absent.csv does not exist"),
        (["--processes", 2], "Give a file"),
        (["/absent/run"], "/absent/run does not exist"),
        (["."], "is not a run"),
    ],
)
def test_a_mistake_is_named_and_costs_no_file(sample_run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").write_text("kept\n")
    usual = {"--from": "cs", "--to": "de", "--output": "old"}
    others = [f"{name}={value}" for name, value in usual.items() if name not in arguments]
    result = couple("translate", sample_run, *others, "--overwrite", *arguments, stdin=CZECH[0], status=2)
    assert message in result.err
    assert (tmp_path / "old").read_text() == "kept\n"


def test_an_existing_file_is_replaced_only_on_request_and_keeps_its_mode(sample_run, german, tmp_path):
    corpus = tmp_path / "pairs.tsv"
    corpus.touch(0o600)
    command = [*CS_DE, "--output", corpus]
    couple("translate", sample_run, *command, stdin=CZECH[0])
    # The refusal comes before the model is even looked for.
    assert "add --overwrite" in couple("translate", "/absent/run", *command, stdin=CZECH[1], status=2).err
    assert corpus.read_text(encoding="utf-8") == f"{german[0]}\n"
    couple("translate", sample_run, *command, "--overwrite", stdin=CZECH[1])
    assert (corpus.read_text(encoding="utf-8"), corpus.stat().st_mode & 0o777) == (f"{german[1]}\n", 0o600)


def test_a_reference_adds_the_counts_of_what_the_text_has(sample_run, tmp_path):
    (tmp_path / "ref").write_text("es sind 7 und 12\n", encoding="utf-8")
    result = couple("translate", sample_run, *CS_DE, "--reference", tmp_path / "ref", stdin="jsou to 7 a 13")
    assert re.search(r"^Numbers kept \d+% of 1, loops in 0 of 1 lines$", result.err, re.M)


def test_json_has_the_same_text_with_confidence_and_alternatives(sample_run, german):
    result = couple(
        "translate", sample_run, *CS_DE, "--alternatives", 2, stdin="\n".join([*CZECH[:3], ""]) + "\n"
    )
    *found, blank = map(json.loads, result.out.splitlines())
    assert blank == {"text": "", "confidence": 1.0, "alternatives": [], "warnings": []}
    assert [each["text"] for each in found] == german[:3]
    for each in found:
        assert 0 < each["confidence"] < 1
        assert len({each["text"], *each["alternatives"]}) == 3


def test_protection_and_the_glossary(sample_run, german, tmp_path):
    terms = tmp_path / "terms.csv"
    terms.write_text(f"de,cs\nSo steht es.,{CZECH[1]}\n", encoding="utf-8")
    command, text = (
        ["translate", sample_run, *CS_DE, "--glossary", terms],
        f"<b>{CZECH[0]}</b> 😀\n{CZECH[1]}",
    )
    assert couple(*command, stdin=text).out == f"<b>{german[0]}</b> 😀\nSo steht es.\n"
    assert "😀" not in couple(*command, "--no-protect", stdin=text).out
    assert "destroy the glossary" in couple(*command, "--output", terms, status=2).err


def test_a_document_keeps_its_structure_and_input_warns_of_one(sample_run, german, tmp_path):
    cue = "1\n00:00:01,000 --> 00:00:04,000\n<i>{}</i>\n"
    source, output = tmp_path / "in.srt", tmp_path / "out.srt"
    source.write_text(cue.format(CZECH[0]), encoding="utf-8")
    couple("translate", sample_run, *CS_DE, "--document", source, "--output", output)
    assert output.read_text(encoding="utf-8").strip() == cue.format(german[0]).strip()
    again = ["translate", sample_run, *CS_DE, "--document", source, "--output", output]
    assert "--overwrite" in couple(*again, status=2).err
    couple(*again, "--overwrite")
    report = api.load(sample_run).translate_document(source, tmp_path / "api.srt", "cs", "de")
    assert (report.translated, (tmp_path / "api.srt").read_bytes()) == (1, output.read_bytes())

    result = couple("translate", sample_run, *CS_DE, "--input", source)
    assert "--document" in result.err
    assert result.out == cue.format(german[0])


@pytest.mark.parametrize("name", ["metrics.jsonl", "coupling.json", "checkpoints/new.txt"])
def test_the_output_is_never_among_a_runs_records(sample_run, tmp_path, name):
    other = shutil.copytree(sample_run, tmp_path / "other", ignore=shutil.ignore_patterns("*.safetensors"))
    before = {path: path.read_bytes() for path in other.rglob("*") if path.is_file()}
    couple("translate", sample_run, *CS_DE, "--output", other / name, "--overwrite", stdin=CZECH[0], status=2)
    assert {path: path.read_bytes() for path in other.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("chunks", "message"), [(0, "is as it was"), (1, "the first 2 of 100 lines")])
def test_an_interrupted_output_is_said_to_be_partial(
    sample_run, german, tmp_path, monkeypatch, number, chunks, message
):
    generate, calls, output = TorchEngine.generate, iter(range(9)), tmp_path / "out"

    def interrupted(*arguments):
        if next(calls) == chunks:
            # A job in the background ignores SIGINT, so that one's usual handler is called by name.
            (signal.getsignal(number) if number == signal.SIGTERM else signal.default_int_handler)(
                number, None
            )
        return generate(*arguments)

    monkeypatch.setattr(streams, "CHUNK_LINES", 2)
    monkeypatch.setattr(TorchEngine, "generate", interrupted)
    output.write_text("old\n")
    command = ["translate", sample_run, *CS_DE, "--input", SAMPLES / "test.cs", "--output", output]
    assert message in couple(*command, "--overwrite", status=128 + number).err
    assert output.read_text(encoding="utf-8").splitlines() == (german[:2] if chunks else ["old"])
