"""The `rrbstats` command: argument handling only."""

import contextlib
import importlib
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from typing import Any

import click

from rrbstats import __version__
from rrbstats.errors import InputError
from rrbstats.readers.loading import BrokenFile
from rrbstats.report.document import one_line

BAD_INPUT, BUG = 2, 70
CLOSED_PIPE = 141
# Each command's module is imported only when it runs, so `compare` never pays for matplotlib.
_MODULES = {
    **dict.fromkeys(["compare", "gate", "report"], "comparing"),
    **dict.fromkeys(["ls", "endpoints", "check", "plan"], "inspecting"),
    **dict.fromkeys(["init", "pr", "bisect"], "commits"),
    "hotspots": "hotspots",
    "record": "record",
    "trend": "trend",
    "gc-settings": "gc_settings",
    "process": "process",
    **dict.fromkeys(["figures", "notebooks", "fetch", "verify"], "studies"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"rrbstats.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_statuses(ctx):  # --help and --version print from here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_statuses(ctx):
            return super().invoke(ctx)


@contextlib.contextmanager
def _exit_statuses(ctx: click.Context) -> Iterator[None]:
    """Python and click exit with 1 for every mishap, which here must mean a regression and nothing else."""
    try:
        yield
    except (click.exceptions.Exit, click.UsageError):
        raise
    except InputError as error:
        hint = ["To go on without broken files, add --skip-broken."] if isinstance(error, BrokenFile) else []
        _complain(f"Error: {one_line(str(error))}", *getattr(error, "__notes__", hint))
        ctx.exit(BAD_INPUT)
    except KeyboardInterrupt as stop:
        # The recorder turns other signals into this too, and adds what it has kept.
        _complain(str(stop) or "Interrupted.", *getattr(stop, "__notes__", []))
        ctx.exit(128 + getattr(stop, "signal", signal.SIGINT))
    except BrokenPipeError:
        _drop_output()
        ctx.exit(CLOSED_PIPE)
    except OSError as error:
        _complain(f"Error: {one_line(str(error.filename or 'cannot write the output'))}: {error.strerror or error}")
        _drop_output()
        ctx.exit(BAD_INPUT)
    except Exception:
        _complain(traceback.format_exc(), "This is a bug in rrbstats.")
        ctx.exit(BUG)


def _complain(*lines: str) -> None:
    try:
        click.echo("\n".join(lines), err=True)
    except OSError:
        _drop_output()


def _drop_output() -> None:
    """Keep Python from failing again, as it exits, on what is left in its buffers."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="rrbstats")
def main() -> None:
    """Tell whether a change made an app faster, by how much, and how sure you can be.

    \b
    Examples:
      rrbstats pr
      rrbstats ls results/
      rrbstats compare results/ --by RUBY_VERSION --plots plots/
      rrbstats record experiment.toml --runs 10 --out results/

    Exit status: 0 done or passed, 1 regression (gate) or mismatch (verify), 2 bad input or output that cannot be
    written, 3 inconclusive (gate).
    """
