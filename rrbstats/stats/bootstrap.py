"""Percentiles of pooled samples, and their exact bootstrap over whole runs.

A resample is only a vector that says how often each run was drawn. So the samples are sorted once, a
table keeps each run's cumulative count at block boundaries, and the value at any rank of any resample
is found by bisecting the table and scanning one block. No resample is ever built.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from rrbstats.stats import Floats, Integers

# Resamples are drawn in batches of about this many weights, which stay in the processor's cache.
_BATCH_CELLS = 1 << 16


def run_weights(runs: int, resamples: int, seed: int) -> Iterator[Floats]:
    """Yield batches of rows, each row counting how often each run was drawn.

    The rows depend on the arguments alone, so two sides with as many runs are resampled in step.
    """
    rng = np.random.default_rng(seed)
    batch = max(1, _BATCH_CELLS // runs)
    for done in range(0, resamples, batch):
        rows = min(batch, resamples - done)
        drawn = rng.integers(runs, size=(rows, runs)) + runs * np.arange(rows)[:, None]
        yield np.bincount(drawn.ravel(), minlength=rows * runs).reshape(rows, runs).astype(float)


def resampled_means(values: Floats, resamples: int, seed: int) -> Floats:
    return np.concatenate([weights @ values for weights in run_weights(len(values), resamples, seed)]) / len(values)


class Pool:
    """The samples of several runs in ascending order. With `counts`, a sample stands for that many."""

    def __init__(self, samples: Sequence[Floats], counts: Sequence[Floats] | None = None) -> None:
        self.runs = len(samples)
        pooled = np.concatenate(samples)
        order = np.argsort(pooled)
        self.values: Floats = pooled[order]
        self._owners = np.repeat(np.arange(self.runs, dtype=np.int32), [len(run) for run in samples])[order]
        self._counts = None if counts is None else np.concatenate(counts)[order]
        self._block = max(4, self.runs // 4)  # The table then has at most four cells a sample.

    @cached_property
    def size(self) -> int:
        return len(self.values) if self._counts is None else int(self._counts.sum())

    def at_ranks(self, ranks: Floats) -> Floats:
        """Return the values at whole ranks, counted from zero."""
        if self._counts is None:
            return self.values[ranks.astype(np.intp)]
        return self.values[np.searchsorted(np.cumsum(self._counts), ranks, side="right")]

    def percentiles(self, percents: Sequence[float] | Floats) -> Floats:
        """Interpolate linearly (Hyndman and Fan's type 7), with RRB's order of operations."""
        position = np.asarray(percents) * 0.01 * (self.size - 1)
        rank = np.floor(position)
        low, high = self.at_ranks(rank), self.at_ranks(np.minimum(rank + 1, self.size - 1))
        result: Floats = low + (high - low) * (position - rank)
        return result

    def effective_runs(self, value: float, *, above: bool) -> float:
        """Return Kish's effective number of the runs that supply the samples from `value` outwards."""
        edge = np.searchsorted(self.values, value, side="left" if above else "right")
        tail = slice(edge, None) if above else slice(edge)
        counts = None if self._counts is None else self._counts[tail]
        shares = np.bincount(self._owners[tail], counts).astype(float)
        return float(shares.sum() ** 2 / (shares @ shares))

    def resampled_percentiles(self, percents: Sequence[float], resamples: int, seed: int) -> Floats:
        """Return one row of bootstrap replicates for each percentile."""
        batches = [
            [self.weighted_percentile(weights, percent) for percent in percents]
            for weights in run_weights(self.runs, resamples, seed)
        ]
        return np.concatenate(batches, axis=1)

    def weighted_percentile(self, weights: Floats, percent: float) -> Floats:
        """Return the percentile of each resample, a row of `weights`."""
        last = weights @ self._counts_before[-1] - 1
        position = percent * 0.01 * last
        rank = np.floor(position)
        next_rank = np.minimum(rank + 1, last)
        start, reached = self._scan(weights, rank)
        low = start + (reached <= rank).sum(axis=0)
        high = start + (reached <= next_rank).sum(axis=0)
        beyond = reached[-1] <= next_rank  # The next value lies in a later block.
        if beyond.any():
            start, reached = self._scan(weights[beyond], next_rank[beyond])
            high[beyond] = start + (reached <= next_rank[beyond]).sum(axis=0)
        result: Floats = self.values[low] + (self.values[high] - self.values[low]) * (position - rank)
        return result

    @cached_property
    def _counts_before(self) -> Floats:
        """Row k holds how many samples of each run come before block k; the last row, all of them."""
        rows = -(-len(self.values) // self._block) + 1
        cells = (np.arange(len(self.values)) // self._block + 1) * self.runs + self._owners
        table = np.bincount(cells, self._counts, minlength=rows * self.runs).astype(float).reshape(rows, self.runs)
        return np.cumsum(table, axis=0, out=table)

    def _scan(self, weights: Floats, rank: Floats) -> tuple[Integers, Floats]:
        """Find each resample's block that holds `rank`: its first index, and a column of the counts reached in it."""
        table = self._counts_before
        block, before = np.zeros(len(weights), dtype=np.intp), np.zeros(len(weights))
        for bit in reversed(range((len(table) - 1).bit_length())):
            trial = np.minimum(block + (1 << bit), len(table) - 1)
            count = np.einsum("ij,ij->i", weights, table.take(trial, axis=0))
            fits = count <= rank
            block, before = np.where(fits, trial, block), np.where(fits, count, before)
        start = block * self._block
        # Clipping repeats the last sample, which only adds counts beyond every rank that can be asked for.
        indices = start + np.arange(self._block)[:, None]
        counts = weights[np.arange(len(weights)), self._owners.take(indices, mode="clip")]
        if self._counts is not None:
            counts *= self._counts.take(indices, mode="clip")
        return start, before + counts.cumsum(axis=0)
