"""Runs that are made together: one alone, or with turns or a duet those of a whole round."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rrbstats.recorder.command import measure_commands, run_untimed
from rrbstats.recorder.cpu import divide_cores, running_on
from rrbstats.recorder.draws import Draw
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.measurement import Measurement
from rrbstats.recorder.notices import load_notices
from rrbstats.recorder.physical_memory import dealing_memory
from rrbstats.recorder.process import RunFailed, blaming
from rrbstats.recorder.schedules import serve
from rrbstats.recorder.server import Server
from rrbstats.recorder.signals import noting_suspension


def measure(variants: Mapping[str, Variant], folder: Path, draw: Draw) -> dict[str, Measurement]:
    """Make a run of each variant, starting them in this order. Their directories are relative to `folder`."""
    while True:  # Ctrl-Z stops the recorder but not its clock, so such runs are made again.
        with noting_suspension() as suspended:
            try:
                found = _measure_once(variants, folder, draw)
                if not suspended.is_set():
                    return found
            except RunFailed:
                if not suspended.is_set():
                    raise


def _measure_once(variants: Mapping[str, Variant], folder: Path, draw: Draw) -> dict[str, Measurement]:
    first = next(iter(variants.values()))
    subject_cores, client_cores = divide_cores(first.is_pinned)
    # Commands that take turns are executed one after the other.
    groups = [variants]
    if not first.is_server and first.schedule == "turns":
        groups = [{name: variant} for name, variant in variants.items()]
    found: dict[str, Measurement] = {}
    refused = {}
    for group in groups:
        for name, variant in group.items():
            if variant.prepare:
                with blaming(name):
                    refused[name] = run_untimed(variant.prepare, "prepare", variant, folder / variant.directory)
        with running_on(client_cores):
            if first.is_server:
                found |= _measure_servers(group, folder, subject_cores, draw)
            else:
                found |= measure_commands(group, folder, subject_cores)
    return {name: replace(each, refused=refused.get(name, []) + each.refused) for name, each in found.items()}


def _measure_servers(
    variants: Mapping[str, Variant], folder: Path, cores: set[int], draw: Draw
) -> dict[str, Measurement]:
    with contextlib.ExitStack() as up:
        servers = [Server(variant, folder / variant.directory, name, cores) for name, variant in variants.items()]
        _boot(servers, up)
        served, found = serve(servers, draw), {}
        # The probe's last call collects the garbage, which would change this.
        pss = {server: server.pss() for server in servers}
        for server, ((warmup, _), (requests, cpu)) in zip(servers, served, strict=True):
            server.check_served(requests)
            notices = load_notices(warmup, requests, server.log_tail())
            stacks = server.profile(draw.mix(server.variant, "profile", server.variant.requests))
            ruby_stats = server.ruby_stats()
            if server.variant.ruby_stats and server.variant.requests and ruby_stats is None:
                notices.append("a Ruby process ended or began among the timed requests, so this run has no ruby_stats.")
            found[server.name] = Measurement(
                seconds=server.startup_seconds,
                ruby=server.describe_ruby(),
                warmup=warmup,
                requests=requests,
                memory=server.memory,
                notices=notices,
                tuning=server.tuning,
                cpu=cpu,
                ruby_stats=ruby_stats,
                pss=pss[server],
                stacks=stacks,
                databases=server.databases(),
                refused=server.refusals(),
            )
    return found


def _boot(servers: list[Server], up: contextlib.ExitStack) -> None:
    """A server keeps the stretch of physical memory that it booted into, and some stretches are slower than others."""
    if servers[0].variant.boot == "together":  # Their pages then interleave by themselves.
        for server in servers:
            up.enter_context(server.launched())
        for server in servers:
            server.await_ready()
        return
    with dealing_memory(len(servers)) as free_share:
        for index, server in enumerate(servers):
            free_share(index)
            up.enter_context(server)
