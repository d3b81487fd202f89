"""What is printed first, and what is left for --full."""

import re

import numpy as np
import pytest
from scipy import stats

from benchmarks.simulation import make_run
from rrbstats import Cohort, compare, compare_all, gate, load, studies
from rrbstats.analysis.ranking import rank
from rrbstats.report.document import Paragraph, Table
from rrbstats.report.main_rows import sharing_rows
from tests.factories import cli, write
from tests.stats.references import NOISE, OTHER_NOISE, runs


def ranked(cohorts, **options):
    places = rank(compare_all(cohorts, **options).comparisons).places
    return [place.cohort.label + "*" * place.tied_for_best for place in places]


@pytest.mark.parametrize(
    ("metric", "expected"), [("time", ["c*", "b*", "a", "d"]), ("throughput", ["d*", "a", "b", "c"])]
)
def test_the_best_comes_first_with_those_tied(metric, expected):
    sides = {"a": 100 + NOISE, "b": 81 + OTHER_NOISE, "c": 80 + NOISE, "d": 120 + NOISE}
    assert ranked(sides, metric=metric) == expected


@pytest.mark.parametrize(("factor", "mark"), [(0.99, "*"), (1.01, "")])
def test_a_rival_is_tested_against_the_best_at_its_share_of_alpha(factor, mark):
    gap = factor * stats.t.isf(0.05 / 2 / 2, 8) * np.sqrt(2)
    sides = {"base": 200 + NOISE, "best": 100 + NOISE, "rival": 100 + gap + OTHER_NOISE}
    assert ranked(sides, metric="time") == ["best*", f"rival{mark}", "base"]


def test_failing_is_no_way_to_the_top():
    sides = {
        name: runs(time=time + NOISE, error_rate=[errors] * 5)
        for name, time, errors in (("a", 100, 0), ("b", 90, 0), ("broken", 10, 0.5))
    }
    assert ranked(sides) == ["b*", "a", "broken"]
    assert str(compare_all(sides)).startswith("Best in time: b.\n\nb takes 10% less time than a")
    assert "Not ranked: broken." in " ".join(str(compare_all(sides)).split())


def test_eight_rubies_fit_a_screen_and_use_their_own_baseline():
    folder = studies.recorded("ruby-versions")
    short, full = (cli("compare", folder, "--resamples", 200, *more) for more in ([], ["--full"]))
    assert len(short.stdout.splitlines()) <= 40 < len(full.stdout.splitlines())
    assert "Taking" not in short.stderr
    assert [line.split()[0] for line in short.stdout.splitlines() if line.endswith("baseline")] == ["2.5.7"]


def test_each_kind_of_caveat_stands_once():
    said = str(compare_all({name: [time, time + 1] for time, name in enumerate("abcd", 1)}, metric="time"))
    assert (said.count("too_few_runs"), "Likewise for c, d." in " ".join(said.split())) == (1, True)


def test_a_guessed_baseline_is_announced(two_rubies):
    assert "Taking 2.9.0 as the baseline" in cli("compare", two_rubies).stderr
    assert "Taking" not in cli("compare", two_rubies, "--baseline", "2.9.0").stderr


def test_rows_do_not_seem_to_contradict_themselves():
    cohorts = load(studies.recorded("ruby-2-6-jit")).split("variant")
    result = compare(cohorts["plain"], cohorts["yjit"])
    answer, _, also, _, *lines = str(result.full()).splitlines()
    verdicts = {line.split()[0]: line.split("  ")[-1].strip() for line in lines if line}
    assert result["request_p90"].change_high < 0
    assert verdicts["request_p90"] == "inconclusive: could be chance among many tests"
    assert (verdicts["request_p99"], verdicts["error_rate"]) == ("inconclusive", "no failures")
    assert (answer, also) == (result.sentence, "It also takes 35.4% more time to start and uses 195.5% more memory.")


@pytest.mark.parametrize(("memory", "said"), [(105, False), (112, False), (130, True)])
def test_only_a_large_and_certain_change_gets_a_second_sentence(memory, said):
    result = compare(runs(time=10 + NOISE, memory=100 + NOISE), runs(time=10 + NOISE, memory=memory + NOISE))
    assert ("It also uses" in str(result)) == said


@pytest.mark.parametrize(
    ("key", "labels"),
    [
        ("growth", ["-1", "1e-3", "0.25", "0.5", "1.25", "1.5", "10"]),
        ("variant", ["3.1", "3.9", "3.10"]),
        ("conversion_rate", ["0.10", "0.25", "0.5"]),
        ("python_version", ["3.9", "3.11"]),
        ("variant", ["2.4.10", "2.5.0-preview1", "2.5.0-rc1", "2.5.0", "2.5.0-jemalloc", "2.5.1", "2.10.0"]),
        ("commit", ["f00ba47", "1234567", "9c0ffee-dirty", "0abcdef"]),
    ],
)
def test_labels_sort_as_what_they_are(key, labels):
    made = [make_run(samples={}, settings={key: label}, started=1e9 + index) for index, label in enumerate(labels)]
    assert list(Cohort(tuple(made[::-1])).split(key)) == labels


def test_a_listed_value_that_matches_nothing_is_a_warning(two_rubies):
    with pytest.warns(UserWarning, match=r"RUBY_VERSION = 2\.11\. Its values are: 2\.9\.0, 2\.10\.0"):
        assert load(two_rubies).where(RUBY_VERSION=["2.9.0", "2.11"]).label == "2.9.0"


def recorded(name, baseline, candidate, **options):
    cohorts = load(studies.recorded(name)).split("variant")
    return compare(cohorts[baseline], cohorts[candidate], **options)


def rows_in(printable):
    return [row for block in printable.document().blocks if isinstance(block, Table) for row in block.rows]


def test_the_default_has_the_main_rows_and_full_has_all():
    result = recorded("slower-page", "main", "branch")
    assert [row[0] for row in rows_in(result)] == ["throughput", "request_p50", "allocations", "pss"]
    assert [row[0] for row in rows_in(result.full())] == list(result.to_frame().index)
    assert ("thin_tail" in str(result), "thin_tail" in str(result.full())) == (False, True)


def test_a_row_that_tells_another_story_is_shown():
    a, b = (
        runs(throughput=speed + NOISE, startup=10 + NOISE / 9, cpu=cpu + NOISE) for speed, cpu in ((90, 50), (99, 70))
    )
    assert [row[0] for row in rows_in(compare(a, b))] == ["throughput", "cpu"]


@pytest.mark.parametrize(
    "command",
    [
        "compare slower-page --endpoints --explain",
        "gate slower-page --endpoints --explain",
        "gate find-the-cause --where variant=main --where variant=n-plus-one --endpoints --explain",
        "compare ruby-2-4",
        "compare find-the-cause --endpoints --explain",
        "compare yjit-duet --explain",
        "compare puma-grid --within pss<1GiB",
    ],
)
@pytest.mark.slow
def test_no_default_output_has_over_eight_rows(command):
    name, folder, *options = command.split()
    output = cli(name, studies.recorded(folder), *options, "--format", "markdown", "--resamples", 200).stdout
    assert 0 < len(re.findall(r"^\|", output, re.MULTILINE)) - 2 * output.count("\n| :--") <= 8


def test_a_pull_request_gets_the_verdict_the_cause_and_a_fold():
    result = recorded("slower-page", "main", "branch")
    for summary in (result.to_markdown(), gate(result.baseline, result.candidate).to_markdown()):
        seen, _, folded = summary.partition("<details>")
        assert "**/projects/p0/issues is 53.6% slower." in seen
        assert ("|" in seen, "| throughput |" in folded, folded.endswith("</details>")) == (False, True, True)


def test_what_blocks_a_pass_is_never_folded_away():
    a, b = (runs(time=10 + NOISE, error_rate=[errors] * 5) for errors in (0, 0.3))
    assert "**errors**" in gate(a, b).to_markdown().partition("<details>")[0]


@pytest.mark.parametrize(
    ("shift", "said"),
    [(-5, r"5% fewer .* interval [\d.]+% to [\d.]+%;"), (-1, r"1% fewer .* interval [\d.]+% fewer to [\d.]+% more;")],
)
def test_a_sentence_keeps_to_one_sign(shift, said):
    assert re.search(said, str(gate(100 + NOISE, 100 + shift + OTHER_NOISE, metric="throughput")).replace("\n", " "))


def test_the_line_on_memory_begins_with_the_largest_change():
    sides = {f"c{place}": runs(time=10 + NOISE, memory=100 + 30 * place + NOISE) for place in range(12)}
    assert "Large changes in memory: c11 +330.0%, c10" in str(compare_all(sides))


def test_a_query_is_set_as_code_and_nothing_else_is():
    paragraph = Paragraph("`x` runs `a``b <i>` often", code=["a``b <i>"])
    assert paragraph.to_markdown() == r"\`x\` runs ``` a``b <i> ``` often"
    assert paragraph.to_html() == "<p>`x` runs <code>a``b &lt;i&gt;</code> often</p>"


def test_the_slowest_endpoints_of_one_log(tmp_path):
    requests = [("A", 100, 200), ("A", 300, 200), *[("B", 90, 200)] * 6, ("B", 5, 500), ("C", 5, 500)]
    lines = (
        f"method=GET path=/ controller={name} action=x status={status} duration={ms}\n" for name, ms, status in requests
    )
    log = write(tmp_path / "production.log", "".join(lines))
    assert cli("endpoints", log).stdout.startswith(
        "Of 3 endpoints, A#x is the slowest, at 200.0 ms a request, and B#x takes the most request time in all (57.4%)."
    )
    _, first, _, last = cli("endpoints", log, "--sort", "share", "--format", "csv").stdout.splitlines()
    assert (first[:6], first[-2:], last) == ("B#x,6,", ",1", "C#x,0,,,,0,1")
    assert cli("endpoints", studies.recorded("ruby-2-6-jit")).exit_code == 2


def test_a_suite_that_got_faster_still_names_the_benchmarks_that_did_not(tmp_path):
    for side, times in {"a": [1] * 12, "b": [0.5] * 10 + [1.3, 1.4]}.items():
        results = [{"command": f"b{n}", "times": list(time + NOISE / 1000)} for n, time in enumerate(times)]
        write(tmp_path / f"{side}.json", {"results": results})
    sides = tmp_path / "a.json", tmp_path / "b.json"
    for summary in (compare(*sides), gate(*sides)):
        assert "2 regressed (b11 +40.0%, b10 +30.0%)" in summary.to_markdown().partition("<details>")[0]
        assert {"b10", "b11"} <= {row[0] for row in rows_in(summary)}


def test_a_speed_that_disagrees_with_the_answer_is_never_folded_away():
    a, b = (runs(throughput=1000 + NOISE, cpu=cpu + NOISE) for cpu in (50, 100))
    for summary in (compare(a, b), gate(a, b)):
        assert "It also uses 100% more CPU time." in summary.to_markdown().partition("<details>")[0]


def test_a_cause_is_named_although_the_total_is_inconclusive():
    result = recorded("find-the-cause", "main", "n-plus-one")
    assert (result.verdict, "_list.html.erb:35" in str(result)) == ("inconclusive", True)


def test_the_line_on_memory_includes_the_best():
    sides = {"base": (20, 100), "best": (10, 130), "b": (19, 50), "c": (19, 51), "d": (19, 52)}
    said = compare_all({name: runs(time=t + NOISE / 9, memory=m + NOISE) for name, (t, m) in sides.items()})
    assert "memory: b -50.0%, best +30.0%" in str(said)


def test_rows_that_changed_are_the_last_to_be_cut():
    verdicts = ["inconclusive"] * 8 + ["improved", "regressed"]
    table = Table(["name", "verdict"], [[str(place), verdict] for place, verdict in enumerate(verdicts)])
    assert [[row[0] for row in each.rows] for each in sharing_rows([table, table])] == [["0", "1", "8", "9"]] * 2


def test_an_interval_stands_beside_its_own_claim():
    a, b = (runs(time=time + NOISE, error_rate=[errors] * 5) for time, errors in ((100, 0), (50, 0.3)))
    assert compare(a, b).sentence.endswith("5 runs each), but it also fails more often.")


def test_the_interval_of_a_clear_winner_does_not_cross_zero():
    sides = {"base": 100 + NOISE, "noisy": 80 + 7 * OTHER_NOISE, **{f"c{n}": 90 + n / 9 + NOISE for n in range(6)}}
    winner = rank(compare_all(sides, metric="time").comparisons).winner
    assert (winner.candidate.label, winner.verdict, winner.deciding.change_high) == ("noisy", "improved", 0)


def test_the_slowest_endpoints_say_what_failed_and_what_is_pooled(tmp_path):
    lines = [f"method=GET path=/ controller=C{n} action=x status=200 duration=9\n" for n in range(9)]
    log = write(tmp_path / "a.log", "".join(lines) + "method=GET path=/ controller=Z action=x status=500 duration=1\n")
    assert "Requests failed at Z#x (1 of 1)." in cli("endpoints", log).stdout
    assert "pools the variants branch, main" in cli("endpoints", studies.recorded("slower-page")).stdout
