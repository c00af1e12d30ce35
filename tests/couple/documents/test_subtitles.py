import pysubs2
import pytest

from langbins.errors import InputError

SRT = """7
00:00:01,000 --> 00:00:02,000 X1:1 X2:9
{\\an8}<i>when it rains all day,</i>

8
00:00:02,100 --> 00:00:04,000
<i>we stay at home
and read our books.</i>

9
00:00:05,000 --> 00:00:06,000
- you <b>really</b> do
- we do

10
00:00:07,000 --> 00:00:08,000

11
00:00:20,000 --> 00:00:21,000
1984
"""
VTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

NOTE a note
of two lines

intro
00:01.000 --> 00:02.000 align:start line:0%
<v Ann>fish &amp; <00:01.500>chips

00:02.000 --> 00:03.000
<v Bob>no <c.loud>thanks</c>

NOTE the end
"""


def cues(result):
    return [(cue.start, cue.text) for cue in pysubs2.load(str(result.path), keep_html_tags=True)]


@pytest.mark.parametrize(("name", "text"), [("a.srt", SRT), ("a.vtt", VTT)], ids=["srt", "vtt"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_identity_changes_no_byte(run, name, text, newline):
    content = text.replace("\n", newline).encode("utf-8-sig")
    assert run(name, content, str).data == content


def test_a_sentence_is_translated_over_its_cues_and_speakers_apart(run):
    result = run("a.srt", SRT)
    assert result.seen == [
        "when it rains all day, we stay at home and read our books.",
        "you <g1>really</g1> do",
        "we do",
    ]
    assert result.text == SRT.upper().replace("I>", "i>").replace("B>", "b>").replace("AN8", "an8")


def test_the_words_are_shared_among_the_cues(run):
    german = "Wenn es den ganzen Tag regnet, bleiben wir daheim und lesen Bücher."
    assert cues(run("a.srt", SRT, lambda text: german if "rains" in text else text))[:2] == [
        (1000, "{\\an8}<i>Wenn es den ganzen Tag regnet,</i>"),
        (2100, "<i>bleiben wir\\Ndaheim und lesen Bücher.</i>"),
    ]


def test_no_cue_is_left_empty(run):
    result = run("a.srt", SRT, lambda text: "Regen." if "rains" in text else text)
    assert [text for _, text in cues(result)[:2]] == ["{\\an8}<i>Regen.</i>"] * 2


def test_a_pause_ends_a_sentence(run):
    text = "1\n00:00:01,000 --> 00:00:02,000\nthe end\n\n2\n00:01:00,000 --> 00:01:02,000\nanother day\n"
    assert run("a.srt", text).seen == ["the end", "another day"]


def test_webvtt_keeps_all_but_the_cues_text(run):
    result = run("a.vtt", VTT)
    assert result.seen == ["fish & chips", "no <g1>thanks</g1>"]
    expected = VTT.replace("fish &amp; <00:01.500>chips", "FISH &amp;<00:01.500> CHIPS")
    assert result.text == expected.replace("no <c.loud>thanks", "NO <c.loud>THANKS")


@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
def test_what_the_model_writes_is_no_cue_and_no_tag(run, name):
    head = "WEBVTT\n\n" * name.endswith("vtt")
    answer = "a\n\n2\n00:00:09.000 --> 00:00:10.000\n<b>x</b>"
    result = run(name, head + "1\n00:00:01.000 --> 00:00:02.000\nHello\n", lambda _: answer)
    assert [start for start, _ in cues(result)] == [1000]
    assert result.text.count("-->") == 1
    assert "<" not in result.text


def test_broken_subtitles_are_refused(run):
    with pytest.raises(InputError, match="subtitle file"):
        run("a.srt", "Hello\n")
    with pytest.raises(InputError, match="line 6"):
        run("a.srt", SRT.replace("00:00:04,000", "soon"))


def timed(*texts):
    times = (f"00:00:{at:02}.000 --> 00:00:{at + 1:02}.000" for at in range(len(texts)))
    return "WEBVTT\n\n" + "".join(f"{time}\n{text}\n\n" for time, text in zip(times, texts, strict=True))


def test_dots_and_notes_stay_at_their_ends_of_a_cue(run):
    model = {
        "We could...": "Wir könnten...",
        "We could take the bus.": "Wir könnten den Bus nehmen.",
        "la la": "lu lu",
    }
    result = run("a.vtt", timed("<i>We could...</i>", "<i>...take the bus.</i>", "♫ la la ♫"), model)
    assert result.text == timed("<i>Wir könnten...</i>", "<i>...den Bus nehmen.</i>", "♫ lu lu ♫")


def test_a_line_of_rolling_captions_is_translated_once(run):
    source = timed(
        " \nwe walk<00:00:00.500><c> home</c>", "we walk home\n ", "we walk home\nand eat", "and eat\nsoup"
    )
    result = run("a.vtt", source)
    assert result.seen == ["we walk home and eat soup"]
    assert result.text == source.upper().replace("C>", "c>")
