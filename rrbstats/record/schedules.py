"""Schedules: when each server is up and when it gets its load. Each returns a measurement a server."""

from collections.abc import Iterable

from rrbstats.record.client import request_mix
from rrbstats.record.measurement import Measurement
from rrbstats.record.notices import load_notices
from rrbstats.record.server import Server


def rounds(servers: Iterable[Server]) -> list[Measurement]:
    """Give each server the machine to itself: boot, warm up, load and stop it before the next."""
    measurements = []
    for server in servers:
        variant = server.variant
        with server:
            warmup = server.load(request_mix(variant, "warmup", variant.warmup))
            requests = server.load(request_mix(variant, "timed", variant.requests))
            server.check_served(requests)
            notices = load_notices(warmup, requests, server.log_tail())
            ruby = server.describe_ruby()
        found = Measurement(server.startup_seconds, ruby, warmup, requests, server.memory, notices, server.tuning)
        measurements.append(found)
    return measurements
