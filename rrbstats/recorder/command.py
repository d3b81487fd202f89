"""Timing executions of commands that are not servers."""

import contextlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rrbstats.recorder import applied_settings, environment, fence
from rrbstats.recorder.cpu import running_on
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.harness import harness_folder, started
from rrbstats.recorder.measurement import CpuUse, Measurement, waiting_share
from rrbstats.recorder.process import Execution, ProcessTree, RunFailed, blaming
from rrbstats.runs.parts import Refusal


def measure_commands(variants: Mapping[str, Variant], folder: Path, cores: set[int]) -> dict[str, Measurement]:
    """Execute all the commands at once, on `cores`."""
    tunings = {}
    for name, variant in variants.items():
        tunings[name] = applied_settings.applied_tuning(variant, processes=[])  # It may end before it can be inspected.
        if complaint := applied_settings.lost_setting(variant, tunings[name]):
            with blaming(name):
                raise RunFailed(complaint, tree=None)

    executions, refused = _execute(variants, folder, cores)
    all_used = sum(each.cpu_seconds for each in executions.values())
    found = {}
    for name, variant in variants.items():
        directory, execution = folder / variant.directory, executions[name]
        ruby = environment.describe_ruby(environment.ruby_named_in(variant, directory), variant, directory)
        cpu = CpuUse([execution.cpu_seconds], waiting_share(execution.cpu_seconds, execution.seconds - all_used))
        found[name] = Measurement(execution.seconds, ruby, tuning=tunings[name], cpu=cpu, refused=refused[name])
    return found


def run_untimed(command: str, key: str, variant: Variant, directory: Path, shown_as: str = "") -> list[Refusal]:
    """Return the connections that it was refused."""
    with harness_folder() as harness, started(command, variant, directory, harness) as tree:
        try:
            _finish(tree, shown_as or command, variant, harness)
        except RunFailed as error:
            error.happened_in(key)
            raise
        return fence.refusals(harness)


def _execute(
    variants: Mapping[str, Variant], folder: Path, cores: set[int]
) -> tuple[dict[str, Execution], dict[str, list[Refusal]]]:
    # The commands are stopped first, or leaving the pool would wait for them.
    with ThreadPoolExecutor(len(variants)) as waiters, contextlib.ExitStack() as running:
        harnesses = {name: running.enter_context(harness_folder()) for name in variants}
        endings = {}
        for name, variant in variants.items():
            directory = folder / variant.directory
            with running_on(cores):
                tree = running.enter_context(started(variant.command, variant, directory, harnesses[name]))
            endings[name] = waiters.submit(_finish, tree, variant.command, variant, harnesses[name])
        executions = {}
        for name, ending in endings.items():
            with blaming(name):
                executions[name] = ending.result()
        return executions, {name: fence.refusals(harness) for name, harness in harnesses.items()}


def _finish(tree: ProcessTree, command: str, variant: Variant, harness: Path) -> Execution:
    execution = tree.wait(variant.command_timeout)
    if complaint := fence.native_client(harness, variant):
        raise RunFailed(complaint, tree=None)
    if execution.seconds >= variant.command_timeout:
        raise RunFailed(
            f"`{command}` did not end within {variant.command_timeout:g} s (command_timeout). "
            "If it is a server, add `paths`",
            tree,
        )
    if tree.root.returncode:
        raise RunFailed(f"`{command}` failed: {tree.ending()}", tree)
    if complaint := environment.ignored_setting(tree.log_head()):
        raise RunFailed(complaint, tree)
    return execution
