"""A copy of every database for each variant and job. The commands here write only to copies, under names of ours."""

import getpass
import os
import secrets
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

from rrbstats.commits.rails import Database
from rrbstats.errors import InputError

FOLDER = "tmp/rrbstats"
_LOCAL_HOSTS = ("", "localhost", "127.0.0.1", "::1")
_SOCKET_FOLDERS = ("/var/run/postgresql", "/tmp")


@dataclass
class Copies:
    """The keys of an experiment that make the copies, and `expected`: each one's database and host, by name."""

    env: dict[str, str] = field(default_factory=dict)
    prepare: list[str] = field(default_factory=list)
    copy: list[str] = field(default_factory=list)
    expected: dict[str, tuple[str, str]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def copies_of(databases: list[Database], app: Path) -> Copies:
    copies, token = Copies(), secrets.token_hex(4)
    for wanted in (each for each in databases if each.environment == "production"):
        # The data comes from production's database if this machine has it, and otherwise from development's.
        sources = [
            wanted,
            *(each for each in databases if each.environment == "development" and each.name == wanted.name),
        ]
        sources = [each for each in sources if each.adapter == wanted.adapter]
        if wanted.adapter == "sqlite3":
            url = _copy_sqlite(wanted.name, sources, app, copies)
        elif wanted.adapter in ("postgresql", "postgis"):
            url = _copy_postgresql(wanted, sources, databases, token, copies)
        else:
            raise InputError(
                f"database.yml: init can copy SQLite and PostgreSQL, but not {wanted.adapter}. "
                "docs/reference/recording.md says how to write rrbstats.toml by hand"
            )
        copies.env[f"{wanted.name.upper()}_DATABASE_URL"] = url
        if wanted.name == "primary":
            copies.env["DATABASE_URL"] = url
    return copies


def check_redirected(databases: list[Database], copies: Copies, slug: str) -> None:
    """Rails ignores DATABASE_URL for an entry that has its own `url`, and would then migrate the real database."""
    for each in (each for each in databases if each.environment == "production"):
        name, host = copies.expected[each.name]
        if (each.database, each.host) != (name.replace("{variant}", slug).replace("{job}", "1"), host):
            raise InputError(
                f"database.yml: production's {each.name!r} does not follow its DATABASE_URL variable, so the app would "
                "use the real database. Remove its `url`, or read it from that variable"
            )


def _copy_sqlite(name: str, sources: list[Database], app: Path, copies: Copies) -> str:
    found = [each for each in sources if each.database and (app / each.database).is_file()]
    target = f"{FOLDER}/{name}-{{variant}}-{{job}}.sqlite3"
    copies.expected[name] = (target, "")
    copies.prepare.append(f"mkdir -p {FOLDER} && rm -f {target}*")
    if not found:
        copies.remarks.append(f"The {name} database starts empty, since this machine has none to copy.")
        return f"sqlite3:{target}"
    source = app / found[0].database
    if source.is_relative_to(app):
        source = source.relative_to(app)
        copies.copy.append(f"{source}*")
    # The latest changes may still be in the write-ahead log. In CI there may be no data at all.
    for ending in ("", "-wal"):
        file = shlex.quote(f"{source}{ending}")
        copies.prepare.append(f"if [ -e {file} ]; then cp {file} {target}{ending}; fi")
    copies.remarks.append(f"The {name} database is a copy of {source}.")
    return f"sqlite3:{target}"


def _copy_postgresql(
    wanted: Database, sources: list[Database], databases: list[Database], token: str, copies: Copies
) -> str:
    """Only a server on this machine is ever used. Without a source, the copy goes where development's database is."""
    local = [each for each in sources if _is_local(each) and _exists(each)]
    server = next(iter(local), None) or next(
        (each for each in databases if each.environment == "development" and _is_local(each) and _exists(each)), None
    )
    if server is None:
        raise InputError(
            "database.yml: no development database answers on this machine. Start PostgreSQL, and create it"
        )
    keys = _connection(server)
    options = " ".join(f"--{key}={shlex.quote(value)}" for key, value in keys.items())
    target = f"rrbstats_{token}_{wanted.name[:20]}_{{variant}}_{{job}}"
    template = f" --template={shlex.quote(server.database)}" if local else ""
    copies.prepare += [f"dropdb {options} --if-exists {target}", f"createdb {options}{template} {target}"]
    copies.expected[wanted.name] = (target, keys["host"])
    copies.remarks.append(
        f"The {wanted.name} database " + (f"is a copy of {server.database}." if local else "starts empty.")
    )
    if server.password:
        # The file may be committed, so it never holds the password.
        os.environ.setdefault("PGPASSWORD", server.password)
        copies.remarks.append("Its password is not in the file: put it in PGPASSWORD or ~/.pgpass.")
    return f"{wanted.adapter}:///{target}?{urlencode(keys, safe='/')}"


def _connection(database: Database) -> dict[str, str]:
    """Name every key, or Rails would fill the rest in from production's entry."""
    port = database.port or os.environ.get("PGPORT", "5432")
    sockets = [folder for folder in _SOCKET_FOLDERS if Path(folder, f".s.PGSQL.{port}").exists()]
    host = database.host or os.environ.get("PGHOST") or next(iter(sockets), "localhost")
    return {"host": host, "port": port, "username": database.username or os.environ.get("PGUSER") or getpass.getuser()}


def _is_local(database: Database) -> bool:
    host = _connection(database)["host"]
    return bool(database.database) and (host in _LOCAL_HOSTS or host.startswith("/"))


def _exists(database: Database) -> bool:
    options = [f"--{key}={value}" for key, value in _connection(database).items()]
    variables = (
        os.environ
        | {"PGDATABASE": database.database}
        | ({"PGPASSWORD": database.password} if database.password else {})
    )
    try:
        return (
            subprocess.run(
                ["psql", *options, "--no-password", "-Xc", ""], env=variables, capture_output=True
            ).returncode
            == 0
        )
    except FileNotFoundError:
        raise InputError("copying a PostgreSQL database needs psql, createdb and dropdb on the PATH") from None
