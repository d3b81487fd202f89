"""SQLite and PostgreSQL: copying a database on this machine. Only names of ours are ever written to or dropped."""

import contextlib
import hashlib
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
from pathlib import Path

from rrbstats.errors import InputError
from rrbstats.recorder.fence import is_local

_VERSIONS = "SELECT version FROM schema_migrations"
# Each key of database.yml that says how to connect, and its variable in PostgreSQL's programs.
_CONNECTION = {
    "host": "PGHOST",
    "port": "PGPORT",
    "username": "PGUSER",
    "user": "PGUSER",
    "password": "PGPASSWORD",
    "sslmode": "PGSSLMODE",
}


class Sqlite:
    """A file, which need not exist. Its copies are files in `folder`."""

    def __init__(self, file: Path | None, folder: Path) -> None:
        self._file, self._folder = file, folder
        self.name = file.name if file else ""
        self.variables: dict[str, str] = {}

    def emptied(self) -> "Sqlite":
        return Sqlite(None, self._folder)

    def answers(self) -> bool:
        return bool(self._file and self._file.is_file() and self._file.stat().st_size)

    def keys_of(self, copy: str) -> dict[str, str]:
        return {"adapter": "sqlite3", "database": str(self._path(copy))}

    def copy_to(self, copy: str) -> str:
        """Return a fingerprint of the data."""
        target = self._path(copy)
        target.parent.mkdir(parents=True, exist_ok=True)
        # Opening the user's file could write to it. Its latest changes may still be in the write-ahead log.
        for ending in ("", "-wal"):
            if self._file and Path(f"{self._file}{ending}").is_file():
                shutil.copyfile(f"{self._file}{ending}", f"{target}{ending}")
        try:
            with contextlib.closing(sqlite3.connect(target)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.Error as error:
            raise InputError(f"{self._file}: {error}") from None
        with target.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def versions_in(self, copy: str) -> list[str]:
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(self._path(copy))) as connection:
            return [str(version) for (version,) in connection.execute(_VERSIONS)]
        return []

    def clone_command(self, copy: str, clone: str) -> str:
        source, target = (shlex.quote(str(self._path(each))) for each in (copy, clone))
        return (
            f"rm -f {target} {target}-wal {target}-shm && cp {source} {target} && "
            f"if [ -e {source}-wal ]; then cp {source}-wal {target}-wal; fi"
        )

    def drop(self, prefix: str) -> None:
        for file in self._folder.glob(f"{prefix}*"):
            file.unlink()

    def _path(self, copy: str) -> Path:
        return self._folder / f"{copy}.sqlite3"


class Postgresql:
    """The database of an entry of database.yml. Its copies are on the same server."""

    def __init__(self, keys: dict[str, str], is_empty: bool = False) -> None:
        self._keys, self._is_empty = keys, is_empty
        self._database = keys.get("database", "")
        self.name = "" if is_empty else self._database
        self._connection = {variable: keys[key] for key, variable in _CONNECTION.items() if keys.get(key)}
        # The password stays out of commands, which errors quote.
        self.variables = {name: value for name, value in self._connection.items() if name == "PGPASSWORD"}

    def emptied(self) -> "Postgresql":
        return Postgresql(self._keys, is_empty=True)

    def answers(self) -> bool:
        """A server on another machine is never asked."""
        if not is_local(self._keys.get("host") or os.environ.get("PGHOST", "")) or "hostaddr" in self._keys:
            return False
        return self._run("psql", "-Xc", "", PGDATABASE=self.name or "postgres").returncode == 0

    def keys_of(self, copy: str) -> dict[str, str]:
        own = {key: value for key, value in self._keys.items() if key in (*_CONNECTION, "adapter")}
        host = self._keys.get("host") or os.environ.get("PGHOST")
        return own | {"database": copy} | ({"host": host} if host else {})

    def copy_to(self, copy: str) -> str:
        """Return a fingerprint of the data."""
        if self._is_empty:
            self._checked("createdb", copy)
            return ""
        dump = self._checked("pg_dump", "--no-owner", "--no-privileges", PGDATABASE=self.name)
        # Each dump has a new random key, and an older server does not know that setting.
        dump = re.sub(rb"(?m)^(\\(un)?restrict \w+|SET transaction_timeout = 0;)$", b"", dump)
        # A template needs no right to create its extensions, but it must have no open connections.
        is_in_use = self._query(self.name, "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()")[1:]
        if is_in_use:
            self._checked("createdb", "--template=template0", copy)
            self._checked("psql", "-Xq", "--set=ON_ERROR_STOP=1", text=dump, PGDATABASE=copy)
        else:
            self._checked("createdb", f"--template={self.name}", copy)
        self._checked("psql", "-Xqc", "ANALYZE", PGDATABASE=copy)  # Both sides then get the same plans.
        return hashlib.sha256(dump).hexdigest()

    def versions_in(self, copy: str) -> list[str]:
        return self._query(copy, _VERSIONS)

    def clone_command(self, copy: str, clone: str) -> str:
        where = shlex.join(
            ["env", *(f"{name}={each}" for name, each in self._connection.items() if name != "PGPASSWORD")]
        )
        return f"{where} dropdb -w --if-exists {clone} && {where} createdb -w --template={copy} {clone}"

    def drop(self, prefix: str) -> None:
        for name in self._query(self.name or "postgres", "SELECT datname FROM pg_database"):
            if name.startswith(prefix):
                self._run("dropdb", name)

    def _query(self, database: str, sql: str) -> list[str]:
        return self._run("psql", "-XAtc", sql, PGDATABASE=database).stdout.decode(errors="replace").splitlines()

    def _checked(self, *command: str, text: bytes = b"", **variables: str) -> bytes:
        done = self._run(*command, text=text, **variables)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            raise InputError(f"cannot copy the PostgreSQL database {self._database}: {said}")
        return done.stdout

    def _run(self, *command: str, text: bytes = b"", **variables: str) -> subprocess.CompletedProcess[bytes]:
        environment = os.environ | self._connection | variables
        try:
            return subprocess.run(
                [command[0], "--no-password", *command[1:]], env=environment, input=text, capture_output=True
            )
        except FileNotFoundError:
            raise InputError(f"copying a PostgreSQL database needs {command[0]} on the PATH") from None
