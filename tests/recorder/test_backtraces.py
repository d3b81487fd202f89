"""What a failure quotes of a command's output."""

import os
import shutil

import pytest

from rrbstats.recorder.process import ProcessTree
from tests.factories import write

ELSEWHERE = ["/usr/lib/ruby/uri.rb", "APP/vendor/bundle/a.rb", "APP/bin/rails", "APP/tmp/rrbstats-x1/probe.rb"]
FRAMES = [f"{path}:3:in `call'" for path in [*ELSEWHERE, "APP/config/boot.rb", "APP/config.ru"]]
TAG = "[f3ff6e22] "


def tail(folder, command):
    with ProcessTree(command, folder, dict(os.environ)) as tree:
        tree.wait(10)
        return tree.log_tail().split("\n  | ")


def tail_of(folder, lines):
    for path in [*ELSEWHERE[1:], "APP/config/boot.rb", "APP/config.ru"]:
        write(folder / path.removeprefix("APP/"), "")
    write(folder / "output", "\n".join(lines).replace("APP", str(folder)) + "\n")
    return tail(folder, "cat output")


@pytest.mark.parametrize("quote", ["`", "'"])
@pytest.mark.parametrize(
    ("opening", "indent"),
    [
        ("/gems/a.rb:1:in `parse': it (all) broke (Shop::Broken)", "\tfrom "),
        ("bundler: failed to load command: puma (/usr/bin/puma)\nShop::Broken: it (all) broke", "  "),
        ("rails aborted!\nShop::Broken: it (all) broke", ""),
        ("! Unable to load application: Shop::Broken: it (all) broke", ""),
        ('2026-01-01 00:00:00 +0000 Rack app ("GET /" - (::1)): #<Shop::Broken: it (all) broke>', ""),
        (f"F, [2026-01-01T00:00:00.1 #7] FATAL -- : {TAG}\n{TAG}Shop::Broken (it (all) broke):\n{TAG}", TAG),
    ],
)
def test_an_exception_is_shown_with_its_first_frame_in_the_app(tmp_path, opening, indent, quote):
    lines = ["Booting", opening, *(indent + frame for frame in FRAMES + FRAMES[:1] * 1000)]
    assert tail_of(tmp_path, [line.replace("`", quote) for line in lines]) == [
        "Its last exception:",
        "Shop::Broken: it (all) broke",
        f"at config/boot.rb:3:in {quote}call'",
    ]


@pytest.mark.parametrize(("cause", "shown"), [("no key", []), ("no file", ["caused by KeyError: no file"])])
def test_a_cause_is_shown_if_it_says_more(tmp_path, cause, shown):
    lines = ["rake aborted!", "Shop::Broken: no key", FRAMES[0], "", "Caused by:", f"KeyError: {cause}", *FRAMES]
    assert tail_of(tmp_path, [*lines, "Tasks: TOP => db:prepare"])[2:-1] == shown


def test_neither_a_missing_page_nor_an_exception_hides_what_matters(tmp_path):
    lines = ["KeyError (no key):", 'ActionController::RoutingError (No route matches [GET] "/"):', *FRAMES]
    assert tail_of(tmp_path, lines)[1:] == ["KeyError: no key"]
    assert tail_of(tmp_path, ["KeyError (no key):", *["compiling"] * 50, "disk full"])[-1] == "disk full"
    assert tail_of(tmp_path, [*lines, *["compiling"] * 50, "disk full"])[-1] == "disk full"


def test_other_output_gives_its_last_lines(tmp_path):
    lines = ["a.rb:1:in `b': warning: it is old", *map(str, range(20))]
    assert tail_of(tmp_path, lines) == ["Its last output:", *lines[-15:]]


@pytest.mark.skipif(not shutil.which("ruby"), reason="it needs Ruby")
def test_rubys_own_report_is_read_and_masked(tmp_path):
    write(tmp_path / ".env", "DB_PASS=hunter2")
    write(tmp_path / "boot.rb", 'begin\n  Integer("hunter2")\nrescue\n  raise KeyError, "no\\nsettings"\nend')
    *said, cause, frame = tail(tmp_path, "ruby boot.rb")
    assert said == ["Its last exception:", "KeyError: no", "settings"]
    assert cause == 'caused by ArgumentError: invalid value for Integer(): "[secret]"'
    assert frame.startswith("at boot.rb:4:in ")
