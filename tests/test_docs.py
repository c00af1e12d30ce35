import re
import shlex
from pathlib import Path

import pytest

from tests.commands import couple

pytestmark = pytest.mark.usefixtures("short_outputs")

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.slow
def test_the_tutorials_commands_run(tmp_path, monkeypatch):
    """As they stand, but for shorter training and smaller test sets."""
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    name, spec = re.search(r"Save this as `(.+?)`:\s+```json\n(.+?)```", text, re.DOTALL).groups()
    Path(name).write_text(spec, encoding="utf-8")
    for line in "".join(re.findall(r"```sh\n(.+?)```", text, re.DOTALL)).splitlines():
        program, *arguments = shlex.split(line.replace("--stop-after 100", "--stop-after 5"))
        assert program == "couple"
        trains = arguments[0] in ("train", "add-language")
        couple(*arguments, *(["--set=training.steps=12", "--set=training.valid_rows=2"] if trains else []))
        for path in Path("sample").glob("*.??") if arguments[0] == "init" else []:
            path.write_bytes(
                b"".join(path.read_bytes().splitlines(True)[: 200 if "train" in path.name else 4])
            )
    assert [len(Path(name).read_bytes().splitlines()) for name in ("out.de", "out.cs")] == [4, 4]
    assert Path("runs/sample/report.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
