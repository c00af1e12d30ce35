import pytest

from benchmarks.kills import kills

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("processes", "count"), [(1, 7), (2, 3)])
def test_killed_runs_end_with_the_bytes_of_an_uninterrupted_one(tmp_path, processes, count):
    done = list(kills(tmp_path, count, processes, seed=1))
    assert [kill.matches for kill in done] == [True] * count, done
