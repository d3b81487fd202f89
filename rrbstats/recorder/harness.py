"""Starting an app's command with the recorder's Ruby files loaded into it, so that nothing is added to the app."""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from rrbstats.recorder import fence
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.process import ProcessTree, RunFailed
from rrbstats.recorder.secrets import SHORTEST_UNSENT


@contextlib.contextmanager
def harness_folder() -> Iterator[Path]:
    """Yield a scratch copy of ruby/. The recorder and the Ruby leave files there for each other."""
    # RUBYOPT is split at spaces, which the path of a package may well have.
    has_spaces = len(tempfile.gettempdir().split()) > 1
    with tempfile.TemporaryDirectory(prefix="rrbstats-", dir="/tmp" if has_spaces else None) as name:
        for file in resources.files("rrbstats.recorder").joinpath("ruby").iterdir():
            Path(name, file.name).write_bytes(file.read_bytes())
        yield Path(name)


@dataclass(frozen=True)
class _Secrets:
    """A variant's secrets, and the credentials that its app has decrypted by the time that they are asked for."""

    variant: Variant
    harness: Path

    def __iter__(self) -> Iterator[str]:
        yield from self.variant.secrets()
        if (file := self.harness / "secrets").exists():
            yield from (each for each in file.read_text(errors="replace").splitlines() if len(each) >= SHORTEST_UNSENT)


@contextlib.contextmanager
def started(
    command: str,
    variant: Variant,
    directory: Path,
    harness: Path,
    scripts: Sequence[str] = (),
    variables: Mapping[str, str] = {},
) -> Iterator[ProcessTree]:
    """Run `command` with the harness's `scripts` in each Ruby process, and behind the fence if the variant has one."""
    environment = variant.environment() | dict(variables)
    if variant.is_fenced:
        fence.put_up(harness, command, variant, directory)
        scripts = ["fence.rb", *scripts]
    if scripts:
        options = [environment.get("RUBYOPT", ""), *(f"-r{harness / script}" for script in scripts)]
        environment["RUBYOPT"] = " ".join(options).strip()
    with ProcessTree(command, directory, environment, _Secrets(variant, harness)) as tree:
        try:
            yield tree
        except RunFailed as error:
            if refused := fence.refusals(harness):
                error.add_note(fence.in_words(refused))
            raise
