"""What is drawn at random for a round: the order of its requests and the length of its warmup."""

import random
from dataclasses import dataclass

import numpy as np

from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.requests import Request

# The requests of each load thread.
Mix = list[list[Request]]


@dataclass(frozen=True)
class Draw:
    """Whatever should not matter is drawn anew for each `key`, so that its luck shows in the interval.

    Older recordings picked their requests at random once, and repeated them. They resume that way, with no key.
    """

    key: str | None

    def warmup(self, variant: Variant) -> Mix:
        """Ruby collects after so many allocations, so a fixed warmup would put its collections at fixed places."""
        extra = round(variant.warmup * self._random(variant, "length").random()) if self.key else 0
        return self.mix(variant, "warmup", variant.warmup + extra)

    def timed(self, variant: Variant) -> Mix:
        return self.mix(variant, "timed", variant.requests)

    def mix(self, variant: Variant, phase: str, count: int) -> Mix:
        """Each phase has its own stream of chance, so the warmup never alters the timed requests."""
        chance = self._random(variant, phase)
        requests = _dealt(variant.choices, count, chance) if self.key else chance.choices(variant.choices, k=count)
        busy_threads = min(count, variant.load_threads)
        return [requests[first :: variant.load_threads] for first in range(busy_threads)]

    def never_requested(self, variant: Variant) -> list[str]:
        """Return the endpoints that the timed requests leave out."""
        if not (variant.is_server and variant.requests):
            return []
        drawn = {request.endpoint for requests in self.timed(variant) for request in requests}
        return sorted({request.endpoint for request in variant.choices} - drawn)

    def _random(self, variant: Variant, purpose: str) -> random.Random:
        return random.Random(f"{variant.seed} {purpose} {self.key}" if self.key else f"{variant.seed} {purpose}")


def _dealt(choices: list[Request], count: int, chance: random.Random) -> list[Request]:
    """Return `count` requests in shuffled order, each endpoint in its proportion to within one.

    This is systematic sampling: lay the weights end to end, and take evenly spaced points from a random start.
    So the requests that are left over go to each entry as often as its weight says.
    """
    # Entries of one endpoint must lie together, or each could be off by one.
    firsts = {request.endpoint: place for place, request in reversed(list(enumerate(choices)))}
    in_line = sorted(choices, key=lambda request: firsts[request.endpoint])
    ends = np.cumsum([request.weight for request in in_line])
    points = (np.arange(count) + chance.random()) * ends[-1] / max(1, count)
    requests = [in_line[place] for place in np.searchsorted(ends[:-1], points, side="right")]
    chance.shuffle(requests)
    return requests
