"""Experiment files: what to start, what to request, and the variants to compare."""

import hashlib
import os
import re
import sys
import tomllib
from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from rrbstats.errors import InputError, suggest
from rrbstats.recorder.grid import with_grid
from rrbstats.recorder.http_request import can_send
from rrbstats.recorder.requests import Login, Request, with_secrets
from rrbstats.recorder.secrets import SECRET_NAME, SHORTEST_UNSENT, URL_PASSWORD

Count = Annotated[int, msgspec.Meta(ge=0, le=10_000_000)]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]

# The name of the only variant of a file that has no [variants].
SOLE_VARIANT = "default"
# What the recorder itself writes into a run's settings.
RESERVED_TAGS = frozenset(
    {"variant", "round", "started_at", "random_seed", "workers"}
    | {"startup_iters", "worker_iterations", "warmup_iterations"}
)
# Keys that cannot change a measurement, so a recording resumes after they are edited.
_OUTSIDE_DIGEST = frozenset({"startup_timeout", "request_timeout", "command_timeout", "port", "ignore"})
# With several load threads. A longer turn keeps the server busier, and cancels less of the machine's noise.
REQUESTS_A_TURN = 4
# What all variants must agree on when they get the same requests.
_SHARED_KEYS = ("requests", "warmup", "load_threads", "seed", "turn", "pin", "boot", "ruby_stats")


class Variant(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One configuration. The fields are the keys of an experiment file (docs/reference/recording.md)."""

    command: Annotated[str, msgspec.Meta(min_length=1)]
    paths: list[str | Request] = []
    requests: Count = 1500
    warmup: Count = 100
    load_threads: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 8
    seed: int = 1
    env: dict[str, str | int | float] = {}
    headers: dict[str, str] = {}
    tags: dict[str, str | int | float | bool] = {}
    directory: str = "."
    prepare: str = ""
    ready_path: str = ""
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 0
    startup_timeout: Seconds = 120
    request_timeout: Seconds = 30
    command_timeout: Seconds = 600
    schedule: Literal["rounds", "turns", "duet"] = "rounds"
    turn: Annotated[int, msgspec.Meta(ge=1)] | None = None
    pin: bool | None = None
    boot: Literal["in turn", "together"] = "in turn"
    login: Login | None = None
    ruby_stats: bool = False
    profile: bool = False
    ref: str = ""
    setup: str = ""
    copy: list[str] = []
    copy_databases: bool = False
    allow: list[str] | None = None
    ignore: list[str] = []

    @property
    def choices(self) -> list[Request]:
        """The entries of `paths`, each as a request. Where one path has several methods, they name its endpoints."""
        requests = [Request(path=each) if isinstance(each, str) else each for each in self.paths]
        kinds = Counter(endpoint for endpoint, _ in {(each.endpoint, each.method.upper()) for each in requests})
        for place, request in enumerate(requests):
            if kinds[request.endpoint] > 1 and not request.name and request.method.upper() != "GET":
                requests[place] = msgspec.structs.replace(request, name=f"{request.method.upper()} {request.endpoint}")
        return requests

    @property
    def rare_endpoints(self) -> list[str]:
        """Those whose share of the timed requests is less than one."""
        weights: defaultdict[str, float] = defaultdict(float)
        for request in self.choices:
            weights[request.endpoint] += request.weight
        return [name for name, weight in weights.items() if 0 < self.requests * weight < sum(weights.values())]

    @property
    def has_sessions(self) -> bool:
        return self.login is not None or not all(request.only_reads for request in self.choices)

    @property
    def first_page(self) -> str:
        """The first of `paths` that can be fetched with no effect, if any."""
        return next((request.path for request in self.choices if request.only_reads), "")

    @property
    def turn_size(self) -> int:
        """How many requests each load thread makes in a turn."""
        if self.turn is not None:
            return self.turn
        return 1 if self.load_threads == 1 else REQUESTS_A_TURN

    @property
    def is_pinned(self) -> bool:
        """Whether it is kept to one core, which by default it is wherever one request runs at a time."""
        if self.pin is not None:
            return self.pin
        one_at_a_time = self.load_threads == 1 or not self.is_server
        return self.schedule != "rounds" and one_at_a_time

    @property
    def is_fenced(self) -> bool:
        """Whether it may connect only to its own databases and to what `allow` names."""
        return self.allow is not None or self.copy_databases

    @property
    def is_server(self) -> bool:
        """Whether the command is a server to load, and not a command to time."""
        return bool(self.paths)

    @property
    def quantities(self) -> set[str]:
        """The names of the quantities that its runs measure."""
        has_wall_times = self.schedule != "duet"
        if not self.is_server:
            return {"cpu", "time"} if has_wall_times else {"cpu"}
        names = {"startup", "memory", "pss"} if sys.platform == "linux" else {"startup", "memory"}
        if self.boot == "together":
            names.remove("startup")
        if self.requests:
            names |= {"cpu", "error_rate"}
        if self.requests and self.ruby_stats:
            names |= {"allocations", "gc_count", "gc_time", "slot_fragmentation"}
            names |= {"queries", "cached_queries", "schema_queries", "db_time", "view_time"}
        if self.requests and has_wall_times:
            names |= {"throughput", "request", "thread"}
        return names

    def secrets(self) -> list[str]:
        """Return the secrets that it sends, variables that are named like secrets, and the passwords in URLs."""
        requests = [*self.choices, Request(path="/", headers=self.headers), self.login]
        sent = {name for request in requests if request for name in request.secrets}
        variables = self.environment()
        unsent = [value for name, value in variables.items() if SECRET_NAME.search(name)]
        unsent += [password for value in variables.values() for password in URL_PASSWORD.findall(value)]
        return [variables.get(name, "") for name in sent] + [each for each in unsent if len(each) >= SHORTEST_UNSENT]

    def with_placeholder(self, name: str, text: str) -> "Variant":
        """Return it with {name} replaced by `text` in its commands and its variables."""
        # The shell's ${variant} and Ruby's #{variant} are not ours.
        placeholder = re.compile(rf"(?<![$#])\{{{name}\}}")
        env = {key: placeholder.sub(text, each) if isinstance(each, str) else each for key, each in self.env.items()}
        command, prepare = (placeholder.sub(text, each) for each in (self.command, self.prepare))
        return msgspec.structs.replace(self, command=command, prepare=prepare, env=env)

    def environment(self) -> dict[str, str]:
        own = {name: str(value) for name, value in self.env.items()}
        return {**os.environ, **own}


class Experiment(msgspec.Struct, frozen=True):
    """Named variants, the baseline first, and the folder that their commands are relative to."""

    variants: dict[str, Variant]
    folder: Path
    has_seed: bool = False

    @property
    def quantities(self) -> set[str]:
        """The names of the quantities that every variant measures."""
        return set.intersection(*(variant.quantities for variant in self.variants.values()))

    @property
    def schedule(self) -> str:
        return next(iter(self.variants.values())).schedule

    def digest(self, also: object = None) -> str:
        """Return a fingerprint that changes with anything that could change a measurement, and with `also`."""
        measured = []
        for name, variant in self.variants.items():
            keys = msgspec.to_builtins(variant)
            measured.append((name, {key: keys[key] for key in keys.keys() - _OUTSIDE_DIGEST}))
        content = msgspec.json.encode([measured, also] if also else measured, order="sorted")
        return hashlib.sha256(content).hexdigest()[:16]


def read_experiment(
    path: Path, own_variants: dict[str, dict[str, Any]] | None = None, defaults: dict[str, Any] | None = None
) -> Experiment:
    """Read and check an experiment file. `own_variants` replace the file's, and `defaults` fill in its keys."""
    shared = read_keys(path)
    _check_keys(shared, [*Variant.__struct_fields__, "variants", "grid", "limits"], str(path))
    shared.pop("limits", None)  # They are for rulings, and change no measurement.
    in_the_file = _variants_of(shared.pop("variants", {}), shared.pop("grid", None), path)
    overrides = own_variants or in_the_file or {SOLE_VARIANT: {}}
    shared = (defaults or {}) | shared

    folder = path.resolve().parent
    variants = {}
    for name, keys in overrides.items():
        place = f"{path}, variant {name!r}"
        _check_name(name, keys, place)
        _check_keys(keys, list(Variant.__struct_fields__), place)
        variants[name] = _as_variant(_merged(shared, keys), place).with_placeholder(
            "variant", _slug(name, list(overrides))
        )
        _check_values(variants[name], folder, place)
    _check_schedule(list(variants.values()), str(path))
    return Experiment(variants, folder, has_seed=any("seed" in keys for keys in (shared, *overrides.values())))


def variant_of(keys: dict[str, Any], folder: Path, place: str) -> Variant:
    _check_keys(keys, list(Variant.__struct_fields__), place)
    variant = _as_variant(keys, place)
    _check_values(variant, folder, place)
    return variant


def read_keys(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error


def _variants_of(tables: object, grid: object, path: Path) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, dict) or not all(isinstance(keys, dict) for keys in tables.values()):
        raise InputError(f"{path}: variants: write each variant as a table, such as [variants.plain]")
    try:
        return tables if grid is None else with_grid(tables, grid)
    except InputError as error:
        raise InputError(f"{path}: grid: {error}") from None


def _slug(name: str, names: list[str]) -> str:
    """Return what {variant} stands for: text that no shell acts on, and that no other variant gets."""
    slugs = [re.sub(r"[^A-Za-z0-9_.]+", "_", each).strip(".") or "_" for each in names]
    slug = slugs[names.index(name)]
    if [each.lower() for each in slugs].count(slug.lower()) > 1:
        return f"{slug}-{names.index(name) + 1}"
    return slug


def _check_schedule(variants: list[Variant], place: str) -> None:
    schedule = variants[0].schedule
    if any(variant.schedule != schedule for variant in variants):
        raise InputError(f"{place}: schedule: it is the same for all variants, so write it above them")
    if schedule != "turns" and any(variant.turn for variant in variants):
        raise InputError(f'{place}: turn: it goes with schedule = "turns"')
    if any(each.boot == "together" and (schedule == "rounds" or not each.is_server) for each in variants):
        raise InputError(f'{place}: boot: "together" is for servers in turns or a duet')
    if schedule == "rounds":
        return
    for key in _SHARED_KEYS:
        if len({getattr(variant, key) for variant in variants}) > 1:
            raise InputError(f"{place}: {key}: with {schedule!r} all variants get the same load, so it cannot differ")
    if len({tuple(request.weight for request in variant.choices) for variant in variants}) > 1:
        raise InputError(f"{place}: paths: with {schedule!r} all variants need as many, with the same weights")
    if schedule == "duet" and variants[0].load_threads > 1:
        raise InputError(f'{place}: load_threads: a duet sends one request at a time. For several, use "turns"')
    ports = [variant.port for variant in variants if variant.port]
    if len(set(ports)) < len(ports):
        raise InputError(f"{place}: port: with {schedule!r} all variants are up at once, so each needs its own")


def _merged(shared: dict[str, Any], override: dict[str, Any]) -> dict[str, Any]:
    merged = shared | override
    for key, value in override.items():
        if isinstance(value, dict) and isinstance(shared.get(key), dict):
            merged[key] = shared[key] | value
    return merged


def _as_variant(keys: dict[str, Any], place: str) -> Variant:
    if keys.get("schedule") == "duet":
        keys = {"load_threads": 1} | keys
    if isinstance(keys.get("login"), dict):
        _check_keys(keys["login"], list(Login.__struct_fields__), f"{place}: login")
    try:
        return msgspec.convert(keys, Variant)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`")
        if "$.env[" in str(error):
            problem += '. Write a variable\'s value in quotes, as in "true"'
        raise InputError(f"{place}: {problem}") from error


def _check_name(name: str, keys: dict[str, Any], place: str) -> None:
    # TOML reads [variants.3.3] as a table "3" inside the variant "3".
    for key, value in keys.items():
        if isinstance(value, dict) and key[:1].isdigit():
            raise InputError(f'{place}: a name with a dot needs quotes, as in [variants."{name}.{key}"]')


def _check_keys(table: dict[str, Any], known: list[str], place: str) -> None:
    for key in table:
        if key not in known:
            raise InputError(f"{place}: unknown key {key!r}. {suggest(key, known)}")


def _check_requests(variant: Variant, place: str) -> None:
    requests, login = variant.choices, variant.login
    if login:
        requests.append(login)
    for path in [*(request.path for request in requests), variant.ready_path or "/", (login and login.form) or "/"]:
        if not path.startswith("/"):
            raise InputError(
                f"{place}: paths: {path!r} must start with '/'. "
                "Load goes only to the server that the recorder starts, on 127.0.0.1."
            )
    variables = variant.environment()
    for request in requests:
        if missing := sorted(request.secrets - variables.keys()):
            raise InputError(
                f"{place}: {request.endpoint} needs the environment variable {missing[0]}, which is not set"
            )
        if request.body is not None and any(
            name.lower() == "content-length" for name in request.headers | variant.headers
        ):
            raise InputError(f"{place}: headers: leave out Content-Length, which the recorder works out")
    for headers in (variant.headers, *(request.headers for request in requests)):
        for name, value in with_secrets(headers, variables).items():
            if not can_send(name, value):
                raise InputError(
                    f"{place}: headers: {name!r} cannot be sent. A name is a word such as X-Forwarded-Proto, with no "
                    "space or colon; a value is one line of ASCII; and the recorder states a body's length itself"
                )
    for key in ("login", "ruby_stats", "profile"):
        if getattr(variant, key) and not variant.is_server:
            raise InputError(f"{place}: {key}: it is for a server, which has `paths`")


def _check_values(variant: Variant, folder: Path, place: str) -> None:
    _check_requests(variant, place)
    for name, setting in variant.env.items():
        if "=" in name or "\0" in f"{name}{setting}":
            raise InputError(f"{place}: env: {name!r} cannot be an environment variable")
    if not variant.is_server and "{port}" in variant.command:
        raise InputError(f'{place}: the command has a {{port}} but there is nothing to request; add paths = ["/"]')
    for entry in variant.allow or ():
        if "://" in entry or "*" in entry or not re.fullmatch(r"[^\n\t]+", entry):
            raise InputError(f'{place}: allow: {entry!r} is no address. Write one such as "127.0.0.1:6379"')
    reserved = sorted(RESERVED_TAGS & variant.tags.keys())
    if reserved:
        raise InputError(f"{place}: tags: the recorder writes {reserved[0]!r} itself; choose another name")
    if not (folder / variant.directory).is_dir():
        raise InputError(f"{place}: directory: {variant.directory!r} is not a folder")
