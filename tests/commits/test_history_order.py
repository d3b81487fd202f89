"""The order of a history's points, inside the repository of its commits and outside it."""

from rrbstats import trend
from tests.factories import rrb, write


def history(repo, folder, days):
    """Make a commit for each day, and a run that says it was committed then."""
    commits = [repo.commit(f"Day {day}") for day in days]
    for commit, day in zip(commits, days, strict=True):
        settings = {"commit": commit, "committed_at": f"2026-01-{day:02}T12:00:00+00:00"}
        write(folder / f"{commit}.json", rrb([[0.1, 0.2 + day / 1e4]], settings=settings))
    return commits


def test_a_repository_that_agrees_with_the_times_changes_nothing(repo, tmp_path, monkeypatch):
    history(repo, tmp_path / "runs", [1, 2, 3, 4, 5, 6])
    inside = str(trend(tmp_path / "runs"))
    monkeypatch.chdir(tmp_path)
    assert inside == str(trend(tmp_path / "runs"))
    assert "by the time of their commits" in inside


def test_git_overrules_a_commit_with_a_wrong_time(repo, tmp_path):
    commits = history(repo, tmp_path / "runs", [1, 2, 9, 4, 5, 6])
    found = trend(tmp_path / "runs")
    assert ([point.commit for point in found.points], found.order) == (commits, "as git has their commits")


def test_nor_does_one_that_agrees_with_a_table_or_with_dated_names(repo, tmp_path, monkeypatch):
    days = {f"2026-01-0{day}": repo.commit(f"Day {day}") for day in range(1, 7)}
    rows = "".join(f"{day},{commit},1.5\n" for day, commit in days.items())
    for number, (day, commit) in enumerate(days.items()):
        write(tmp_path / f"runs/{day}-{commit}.json", rrb([[0.1, 0.2 + number / 1e4]]))
    sources = [write(tmp_path / "history.csv", f"date,commit,time\n{rows}"), tmp_path / "runs"]
    inside = [trend(source).order for source in sources]
    monkeypatch.chdir(tmp_path)
    assert inside == [trend(source).order for source in sources] == ["by date", "by date"]
