import re

import pytest

from couple.reports import page
from tests.commands import couple, events, train
from tests.reports import page_of, short_spec, words


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A run that was stopped and resumed, what it said, and the head of each page that it wrote."""
    run, heads, write = tmp_path_factory.mktemp("records") / "run", [], page.write

    def write_and_read(*arguments, **options):
        write(*arguments, **options)
        heads.append(words(page_of(run).find(".//header")))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "write", write_and_read)
        said = train(run, short_spec(), "--stop-after", 3).err + train(run, short_spec()).err
    return run, said, heads


@pytest.mark.slow
def test_each_step_has_one_line_with_the_documented_keys(watched):
    lines = events(watched[0])
    assert [line["step"] for line in lines] == [1, 2, 3, 4, 5, 6]
    for line in lines:
        assert list(line) == [
            *("event", "step", "epoch", "loss", "lr", "grad_norm", "grad_magnitude"),
            *("tokens", "seconds", "processes", "routes"),
        ]
        routes = line["routes"].values()
        assert line["tokens"] == sum(route["tokens"] for route in routes)
        assert line["loss"] == pytest.approx(
            sum(own["loss"] * own["tokens"] for own in routes) / line["tokens"]
        )
        assert line["grad_magnitude"].keys() == {"a", "b"}


def test_the_user_sees_tables_then_plain_lines(watched):
    run, said, _ = watched
    assert re.search(
        r"Models\n +model .* trainable +frozen.*Bins\n +direction .* rows +tokens +share", said, re.S
    )
    losses = re.findall(r"^step \d/6 .* loss (\S+) .* tokens/s .* GB", said, re.M)
    assert losses == [f"{line['loss']:.3f}" for line in events(run)]
    assert "\x1b" not in said and "\r" not in said


def test_the_page_is_refreshed_at_each_validation_and_at_each_end(watched):
    seen = [re.match(r"run (.*) ·.*? steps (\d)", head).groups() for head in watched[2]]
    assert seen == [
        ("Training", "2"),
        ("Stopped", "3"),
        ("Training", "4"),
        ("Training", "6"),
        ("Finished", "6"),
    ]


def test_training_leaves_the_page_that_the_command_writes(watched):
    run = watched[0]
    left = page_of(run)
    couple("report", run)
    assert [*map(words, page_of(run).iter("section"))] == [*map(words, left.iter("section"))]
    assert page_of(run).xpath("//@points") == left.xpath("//@points")
    assert [words(box) for box in left.find_class("box")] == [
        *("encoder trained", "decoder trained", "encoder frozen"),
        *("affine bridge trained", "affine bridge trained", "decoder trained, cross-attention frozen"),
    ]


@pytest.mark.slow
def test_a_page_that_cannot_be_written_does_not_end_the_run(tmp_path):
    run = tmp_path / "run"
    train(run, short_spec(), "--stop-after", 1)
    (run / "report.html").unlink()
    (run / "report.html").mkdir()
    said = train(run, short_spec()).err
    assert said.count("The report was not refreshed") == 2, "once in training, and once at the end"
    assert events(run)[-1]["step"] == 6
    assert not [*run.glob(".partial*")]
