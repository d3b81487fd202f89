"""The key `copy_databases`: each run gets fresh copies of this machine's databases, with its own commit's schema.

A variant's copies are made and migrated once, and cloned before each run. All are dropped at the end.
"""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from rrbstats._git import git
from rrbstats.commits.database_engines import Postgresql, Sqlite
from rrbstats.commits.git import Repository
from rrbstats.commits.migrations import write_foreign_migrations
from rrbstats.commits.rails import ask, run_script
from rrbstats.errors import InputError
from rrbstats.recorder.command import run_untimed
from rrbstats.recorder.experiment import Experiment, Variant
from rrbstats.recorder.fence import COPIES_VARIABLE
from rrbstats.recorder.process import blaming
from rrbstats.recorder.progress import notice
from rrbstats.report.files import write_atomically

Source = Sqlite | Postgresql
_POSTGRESQL = ("postgresql", "postgis")
_INSTALL_GEMS = "bundle check || bundle install"


class Entry(msgspec.Struct, frozen=True):
    """An entry of database.yml."""

    name: str
    environment: str
    keys: dict[str, str]

    @property
    def is_replica(self) -> bool:
        return self.keys.get("replica") == "true"


@contextlib.contextmanager
def with_database_copies(experiment: Experiment, apps: dict[str, Path]) -> Iterator[Experiment]:
    """`experiment` is checked out, and `apps` has each variant's original folder."""
    variants = dict(experiment.variants)
    with contextlib.ExitStack() as dropping:
        for name, variant in variants.items():
            if variant.copy_databases:
                with blaming(name):
                    variants[name] = _with_copies(name, variant, apps[name], dropping)
        yield msgspec.structs.replace(experiment, variants=variants)


def _with_copies(name: str, variant: Variant, app: Path, dropping: contextlib.ExitStack) -> Variant:
    directory, once = Path(variant.directory), variant.with_placeholder("job", "1")
    run_untimed(_INSTALL_GEMS, "installing the gems", once, directory)
    environment = variant.environment().get("RAILS_ENV", "development")
    is_for_tests = environment == "test"
    # Only in development does dotenv, as a rule, supply development's password.
    as_developer = once if is_for_tests else msgspec.structs.replace(once, env=once.env | {"RAILS_ENV": "development"})
    entries = ask("databases.rb", list[Entry], as_developer, "reading database.yml")
    folder = Path(git(directory, "rev-parse", "--absolute-git-dir"), "rrbstats/databases")
    sources, owners = sources_of(entries, environment, app, folder)
    if not sources:
        return variant
    schemas = _schema_files(app, directory, sources) if is_for_tests else {}
    has_schemas = bool(schemas) and all(map(Path.exists, schemas.values()))
    if has_schemas:
        sources = {each: Sqlite(file, folder) for each, file in schemas.items()}
    elif not is_for_tests:
        notice(f"Giving {name} {' and '.join(_described(each, source) for each, source in sources.items())}.")

    # No other process holds this checkout, so none uses these names. They fit PostgreSQL's 63 characters.
    prefix = f"rrbstats_{hashlib.sha256(bytes(directory)).hexdigest()[:16]}_"
    copies = {each: f"{prefix}{place}" for place, each in enumerate(sources)}
    for source in sources.values():
        source.drop(prefix)  # An earlier command may have been killed.
        dropping.callback(source.drop, prefix)
    fingerprints = [source.copy_to(copies[each]) for each, source in sources.items()]

    def pointed_at(ending: str) -> Variant:
        keys = {each: sources[owner].keys_of(copies[owner] + ending) for each, owner in owners.items()}
        passwords = {key: value for source in sources.values() for key, value in source.variables.items()}
        # With the data's fingerprint in the experiment's, runs on other data are not used again.
        own = {COPIES_VARIABLE: json.dumps(keys), "RRBSTATS_DATA": " ".join(fingerprints)}
        return msgspec.structs.replace(variant, env=variant.env | passwords | own)

    if not has_schemas:
        with tempfile.TemporaryDirectory() as foreign:
            applied = {version for each, source in sources.items() for version in source.versions_in(copies[each])}
            write_foreign_migrations(applied, app, str(variant.tags["commit"]), directory, Path(foreign))
            run_script(
                "migrate.rb",
                foreign,
                pointed_at("").with_placeholder("job", "1"),
                "booting the app to migrate its databases",
            )
        for each, file in schemas.items():
            write_atomically(file, Path(sources[each].keys_of(copies[each])["database"]).read_bytes())
    cloning = [source.clone_command(copies[each], f"{copies[each]}_{{job}}") for each, source in sources.items()]
    ready = msgspec.structs.replace(pointed_at("_{job}"), prepare=" && ".join(cloning))
    once = ready.with_placeholder("job", "1")
    run_untimed(once.prepare, "cloning the databases", once, directory)  # `setup` may need them.
    if variant.prepare:
        return msgspec.structs.replace(ready, prepare=f"{ready.prepare} && (\n{variant.prepare}\n)")
    return ready


def _schema_files(app: Path, directory: Path, sources: dict[str, Source]) -> dict[str, Path]:
    """Return where this commit's empty SQLite databases are kept. Without a schema file they take long to make."""
    if not all(isinstance(each, Sqlite) for each in sources.values()):
        return {}
    inputs = git(directory, "ls-files", "--stage", "--", "*db/*", "Gemfile*", "config/database.yml")
    digests = {each: hashlib.sha256(f"{each} {inputs}".encode()).hexdigest()[:16] for each in sources}
    # The cache prunes what is in runs/.
    return {each: Repository(app).cache / "runs" / f"schema-{digest}.sqlite3" for each, digest in digests.items()}


def sources_of(
    entries: list[Entry], environment: str, app: Path, folder: Path
) -> tuple[dict[str, Source], dict[str, str]]:
    """Return where each database's data comes from; and for each entry, the database whose copy it uses.

    An entry that is in neither stays as it is, and so behind the fence.
    """
    wanted = {each.name: each for each in reversed(entries) if each.environment == environment}
    wanted = dict(sorted(wanted.items(), key=lambda item: entries.index(item[1])))
    if not wanted:  # Production has only its DATABASE_URL.
        wanted = {each.name: Entry(each.name, environment, {}) for each in entries if each.environment == "development"}
    sources: dict[str, Source] = {}
    owners: dict[str, str] = {}
    for entry in sorted(wanted.values(), key=lambda each: each.is_replica):
        if owner := _shares_with(entry, [wanted[name] for name in sources]):
            owners[entry.name] = owner
        elif source := _source_of(entry, entries, list(sources.values()), app, folder):
            sources[entry.name], owners[entry.name] = source, entry.name
    return sources, owners


def _shares_with(entry: Entry, copied: list[Entry]) -> str | None:
    database = entry.keys.get("database")
    same = [each for each in copied if database and each.keys.get("database") == database]
    if entry.is_replica:
        same += [each for each in copied if entry.name.startswith(each.name)] + copied
    return same[0].name if same else None


def _source_of(entry: Entry, entries: list[Entry], found: list[Source], app: Path, folder: Path) -> Source | None:
    if entry.environment == "test":  # The tests bring their own data.
        engine = _engine(entry, app, folder)
        if engine is None and not found:
            raise InputError(f"database.yml: the tests need SQLite or PostgreSQL, not {entry.keys.get('adapter')}")
        return engine.emptied() if engine and entry.keys.get("database_tasks") != "false" else None
    is_first, is_a_file = not found, entry.keys.get("adapter") == "sqlite3"
    developments = [each for each in entries if each.environment == "development" and not each.is_replica]
    twins = [each for each in developments if each.name == entry.name]
    if is_first and not twins:
        twins = developments[:1]
    # A twin that is there twice comes first as DATABASE_URL has it, and last as database.yml has it.
    in_order = list(twins)
    if is_a_file:  # A server that production's entry names is never asked: even on this machine, it may be a tunnel.
        in_order.insert(-1, entry)
    candidates = [_engine(each, app, folder) for each in in_order]
    if source := next((each for each in candidates if each and each.answers()), None):
        return source
    if entry.keys.get("database_tasks") == "false":  # Another app keeps its schema.
        return None
    if is_a_file:
        return Sqlite(None, folder)
    if not is_first:
        return found[0].emptied() if entry.keys.get("adapter", "postgresql") in _POSTGRESQL else None
    for empty in (each.emptied() for each in candidates if each):
        if isinstance(empty, Sqlite) or empty.answers():
            return empty
    adapter = next((each.keys["adapter"] for each in (*twins, entry) if "adapter" in each.keys), "postgresql")
    if adapter not in _POSTGRESQL:
        raise InputError(
            f"database.yml: SQLite and PostgreSQL can be copied, but not {adapter}. Remove `copy_databases`, "
            "make a copy in `prepare`, and name it in a DATABASE_URL in `env`"
        )
    raise InputError(
        "database.yml: development's PostgreSQL does not answer on this machine. Start it, or name it in DATABASE_URL"
    )


def _engine(entry: Entry, app: Path, folder: Path) -> Source | None:
    if entry.keys.get("adapter") == "sqlite3":
        return Sqlite(app / entry.keys.get("database", ""), folder)
    return Postgresql(entry.keys) if entry.keys.get("adapter") in _POSTGRESQL else None


def _described(name: str, source: Source) -> str:
    return f"a copy of {source.name}" if source.name else f"an empty {name} database"
