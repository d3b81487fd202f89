"""`process_output.json`, the digest that RRB's `process.rb` writes."""

import numpy as np
from msgspec import Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import flat_keys, measurements, present, shaped
from rrbstats.readers.file import File, NotAResult
from rrbstats.runs import ANY_CAUSE, Configuration, Run

FILE_NAME = "process_output.json"
ONLY_WHEN_NAMED = "a digest of other files, read only when named by itself"


class _File(Struct):
    cohort_indices: list[str]
    throughput_by_cohort: dict[str, list[float]]
    run_by_cohort: dict[str, list[list[float]]] = {}
    req_time_by_cohort: dict[str, list[float]] = {}
    startup_by_cohort: dict[str, list[float]] = {}


def recognises(file: File) -> bool:
    return "cohort_indices" in file.fields


def read(file: File) -> list[Run]:
    if not file.named:
        raise NotAResult(ONLY_WHEN_NAMED)
    content = shaped(file.fields, _File)
    runs = []
    for cohort in content.run_by_cohort | content.throughput_by_cohort:
        found = _cohort(content, cohort)
        if not found:
            file.missing.append(f"the cohort {cohort!r} has no run")
        runs += found
    return runs


def _cohort(content: _File, name: str) -> list[Run]:
    throughputs = measurements(content.throughput_by_cohort.get(name, []), f"throughput_by_cohort.{name}")
    requests = measurements(content.req_time_by_cohort.get(name, []), f"req_time_by_cohort.{name}")
    boots = measurements(content.startup_by_cohort.get(name, []), f"startup_by_cohort.{name}")
    threads = [measurements(times, f"run_by_cohort.{name}") for times in content.run_by_cohort.get(name, [])]
    if threads:
        files = [present(thread=times) for times in threads]
        with_requests = [samples for samples in files if samples]
    else:  # RSB's digest has throughputs alone.
        files = with_requests = [{} for _ in throughputs]
    if len(with_requests) != len(throughputs):
        raise InputError(f"throughput_by_cohort.{name}: {len(throughputs)} values for {len(with_requests)} runs")
    if not files:
        return []
    for samples, throughput in zip(with_requests, throughputs, strict=True):
        samples |= present(throughput=throughput)

    pooled = {"request"}
    first = (with_requests or files)[0]
    first.update(present(request=requests))
    # Boots are listed in file order without boundaries, which can be restored only among files of one kind.
    if len(with_requests) in (0, len(files)) and len(boots) % len(files) == 0:
        for samples, share in zip(files, np.split(boots, len(files)), strict=True):
            samples |= present(startup=share)
    else:
        files[0].update(present(startup=boots))
        pooled.add("startup")

    values = name.split(",")
    keys = dict(zip(content.cohort_indices, values, strict=True)) if len(values) == len(content.cohort_indices) else {}
    causes = {key: (key,) for key in keys if key != "random_seed"} | {"cohort": (ANY_CAUSE,)}
    configuration = Configuration(settings=flat_keys(keys | {"cohort": name}), causes=causes)
    return [Run(samples=each, pooled=frozenset(pooled), configuration=configuration) for each in files if each]
