import io
import json
import re

import pandas as pd
import pytest

import rrbstats
from rrbstats.cli import main
from tests.factories import cli, hyperfine, rrb, write, write_runs


def test_text_output(tmp_path):
    a, b = (
        write(tmp_path / name, hyperfine(job=times))
        for name, times in (("old", [9.1, 9.3, 9.2]), ("new", [8.4, 8.6, 8.5]))
    )
    assert cli("compare", a, b).stdout.splitlines()[:4] == [
        "new takes 7.6% less time than old, 1.08 times the speed (95% interval 5.2% to 10%; 3 runs each).",
        "",
        "metric      old      new  change     95% interval  verdict",
        "time    9.200 s  8.500 s   -7.6%  -10.0% to -5.2%  improved",
    ]


def test_every_format_shows_the_same_numbers(two_rubies):
    outputs = {
        form: cli("compare", two_rubies, "--by", "RUBY_VERSION", "--format", form, "--full").stdout
        for form in ("text", "markdown", "json", "csv")
    }
    result = rrbstats.compare(*rrbstats.load(two_rubies).split("RUBY_VERSION").values())
    frame = result.to_frame()
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(outputs["csv"]), index_col="metric")[frame.columns], frame, check_dtype=False
    )
    for name, row in frame.iterrows():
        assert json.loads(outputs["json"])["metrics"][name] == dict(row)
        shown = (
            re.escape(f"{row.change:+.1%}") + r"[^\n]*" + re.escape(f"{row.change_low:+.1%} to {row.change_high:+.1%}")
        )
        assert all(
            re.search(rf"{name}[^\n]*{shown}", text)
            for text in (outputs["text"], outputs["markdown"], result.full()._repr_html_())
        )


def test_labels_stay_text():
    result = rrbstats.compare([1, 2], [3, 4], metric="time", labels=("=cmd()|<b>", "@all\n*x*\x1b[2J"))
    assert "<b>" not in result._repr_html_()
    assert r"| =cmd()\|\<b\> | \@all\\n\*x\*\\x1b\[2J |" in result.to_markdown()
    assert ",'=cmd()|<b>,'@all" in result.to_csv()
    assert "\x1b" not in str(result)


@pytest.mark.slow
def test_where_baseline_and_plots(two_rubies, tmp_path):
    write_runs(two_rubies, first=30, settings={"warmup_iterations": 0}, environment={"RUBY_VERSION": "2.9.0"})
    outcome = cli(
        "compare",
        two_rubies,
        "--by=RUBY_VERSION",
        "--baseline=2.10.0",
        "--where=warmup_iterations=100",
        "--plots",
        tmp_path / "plots",
    )
    assert outcome.exit_code == 0
    assert re.match(r"2\.9\.0 handles .* fewer requests a second than 2\.10\.0 .*5 runs each", outcome.stdout)
    assert {"percentile_bars", "request_cdf", "full_run_overlay"} <= {
        path.stem for path in (tmp_path / "plots").iterdir()
    }


def test_check_draws_its_plots(two_rubies, tmp_path):
    assert cli("check", two_rubies, "--plots", tmp_path / "plots").stdout.startswith("No caveats")
    assert sorted(path.name for path in (tmp_path / "plots").iterdir()) == ["run_order.png", "warmup.png"]


def test_ls(two_rubies):
    write(two_rubies / "copy.json", min(two_rubies.iterdir()).read_bytes())
    write(two_rubies / "killed.json", '{"settings": {')
    write(two_rubies / "odd.json", rrb(environment={"note": "x"}))
    shown = cli("ls", two_rubies).stdout
    for words in (
        "11 runs in 11 files",
        "2.9.0 (5), 2.10.0 (5)",
        "(missing) (10), x (1)",
        "- unreadable:",
        "- duplicate:",
    ):
        assert words in shown


def test_ls_shows_where_long_values_differ(tmp_path):
    for jit in ("+MJIT", "+YJIT"):
        description = f"ruby 3.1.2p20 (2022-04-12 revision 4491bb740a) {jit} [x86_64-linux-gnu]"
        write(tmp_path / f"{jit}.json", rrb(environment={"RUBY_DESCRIPTION": description}))
    assert "...+MJIT [x86_64-linux-gnu] (1), ...+YJIT [x86_64-linux-gnu] (1)" in cli("ls", tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["compare", "{}/none", "{}"], "no such file"),
        (["compare", "{}", "--by", "ruby_version"], "RUBY_VERSION"),
        (["compare", "{}", "--by", "warmup_iterations"], "nothing to compare"),
        (["compare", "{}", "--baseline", "3"], "2.9.0, 2.10.0"),
        (["compare", "{}", "--where", "RUBY_VERSION"], "KEY=VALUE"),
        (["gate", "{}", "--max-regression", "2"], "ambiguous"),
        (["plan", "{}", "--detect", "0%"], "detect"),
        (["verify", "allocator"], "Did you mean 'allocators'"),
        (["comprae"], "No such command"),
    ],
)
def test_mistakes_exit_with_2(two_rubies, arguments, words):
    outcome = cli(*(each.format(two_rubies) for each in arguments))
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert words in outcome.stderr


def test_broken_files_stop_it_unless_skipped(two_rubies):
    write(two_rubies / "killed.json", "")
    assert "--skip-broken" in cli("compare", two_rubies).stderr
    assert "skipped_files" in cli("compare", two_rubies, "--skip-broken").stdout


def test_help_and_version():
    assert rrbstats.__version__ in cli("--version").stdout
    for command in main.list_commands(None):
        assert f"rrbstats {command}" in cli(command, "--help").stdout.partition("Example")[2]


def test_the_gate_never_guesses_the_baseline(two_rubies):
    baselines = [[], ["--baseline", "2.9.0"], ["--baseline", "2.10.0"]]
    assert [cli("gate", two_rubies, "--by", "RUBY_VERSION", *each).exit_code for each in baselines] == [2, 0, 1]


def test_a_mistyped_value_among_several_is_pointed_out(two_rubies):
    wanted = [f"--where=RUBY_VERSION={version}" for version in ("2.9.0", "2.10.0", "2.11.O")]
    assert "RUBY_VERSION = 2.11.O" in cli("compare", two_rubies, *wanted).stderr
