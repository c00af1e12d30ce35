from pathlib import Path

import pytest

from langbins.atomic import whole_file, whole_folder


def test_an_empty_folder_is_filled_where_renaming_replaces_nothing(tmp_path, monkeypatch):
    rename = Path.rename

    def as_on_windows(path, target):
        if target.exists():
            raise FileExistsError(target)
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", as_on_windows)
    (tmp_path / "out").mkdir()
    with whole_folder(tmp_path / "out", replace=False) as partial:
        (partial / "first").touch()
    with pytest.raises(OSError), whole_folder(tmp_path / "out", replace=False) as partial:
        (partial / "second").touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "first"]


def test_a_private_file_is_private_while_it_is_replaced_and_after(tmp_path):
    path = tmp_path / "notes"
    path.touch(0o400)
    with whole_file(path) as partial:
        partial.write_text("new")
        assert not partial.stat().st_mode & 0o077
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o400)
