"""The files that `rrbstats pr` writes of an app's tests. A run is one pass over the chosen tests."""

from collections import Counter
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import flat_keys, shaped
from rrbstats.readers.file import File
from rrbstats.readers.formats.rrb_keys import causes_of
from rrbstats.runs import Configuration, EndpointColumn, Recording, Requests, Round, Run
from rrbstats.runs.parts import Refusal
from rrbstats.runs.profiles import Frame, Profile, Query, Stack
from rrbstats.runs.work import Work

FORMAT = 3


class Recorder(Struct):
    format: Annotated[int, Meta(le=FORMAT)]
    subject: Literal["tests"]
    recording: str
    baseline: str
    round: int
    refused: tuple[Refusal, ...] = ()


class Content(Struct):
    recorder: Recorder
    settings: dict[str, Any]
    work: list[Work]


def recognises(file: File) -> bool:
    return "work" in file.fields and "recorder" in file.fields


def read(file: File) -> list[Run]:
    return [as_run(shaped(file.fields, Content))]


def as_run(content: Content) -> Run:
    recorder, settings = content.recorder, flat_keys(content.settings)
    paired = [each for each in content.work if each.is_paired]
    if not paired:
        raise InputError("work: none of it was done on both sides, so it measures nothing")
    totals = [each.totals for each in paired]
    queries = [Query(query.shape, each.name, query.source, query.times, 0) for each in paired for query in each.queries]
    objects: Counter[Frame] = Counter()
    for name, source, allocated in (entry for each in paired for entry in each.allocations):
        objects[Frame(name, source)] += allocated
    is_baseline = settings.get("variant") == recorder.baseline
    return Run(
        samples={name: np.array([each[name] for each in totals], dtype=float) for name in totals[0]},
        requests=Requests(endpoints=EndpointColumn.of(each.name for each in paired)),
        configuration=Configuration(settings=settings, causes=causes_of(settings), is_baseline=is_baseline),
        recording=Recording(round=Round(recorder.recording, recorder.round), refused=recorder.refused),
        profile=Profile(queries, [Stack((frame,), count) for frame, count in objects.items() if count], content.work),
    )
