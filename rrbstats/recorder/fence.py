"""The recorder's end of ruby/fence.rb, which keeps an app from all but its own databases and what `allow` names."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import psutil

from rrbstats.errors import InputError, listing
from rrbstats.recorder.experiment import Variant
from rrbstats.runs.findings import codes
from rrbstats.runs.parts import Refusal

COPIES_VARIABLE = "RRBSTATS_DATABASES"
_THIS_MACHINE = ("", "localhost", "127.0.0.1", "::1")
_REPLACES_RUBYOPT = re.compile(r"\bRUBYOPT=(?![^;&|]*\$\{?RUBYOPT)|\bunset RUBYOPT|\benv (-i|-u RUBYOPT)")


def put_up(harness: Path, command: str, variant: Variant, directory: Path) -> None:
    if _REPLACES_RUBYOPT.search(command):
        raise InputError(f"`{command}` replaces RUBYOPT, so the app could connect anywhere. Set RUBYOPT in `env`")
    (harness / "allow").write_text("".join(f"{address}\n" for address in _allowed(variant, directory)))
    (harness / "own-folder").write_text(f"{directory.resolve()}\n")


def refusals(harness: Path) -> list[Refusal]:
    counts = Counter((address, source) for address, source, _ in _refused_lines(harness))
    return [Refusal(address, source, times) for (address, source), times in counts.items()]


def in_words(refused: Iterable[Refusal]) -> str:
    return f"The app was kept from {listing(dict.fromkeys(map(str, refused)), 5)}. {codes()['refused'].remedy}"


def native_client(harness: Path, variant: Variant, processes: Iterable[psutil.Process] = ()) -> str | None:
    """Return a complaint if the app tried to connect, or has connected, other than through Ruby."""
    for address, source, client in _refused_lines(harness):
        if client:
            return (
                f"the app uses {client}, a native client, to connect to {Refusal(address, source, 1)}. "
                f"Turn that off in `env`, or name it in `allow`: the address, or {client!r} for any"
            )
    ports = [re.search(r":(\d+)(/|$)", each) for each in _allowed(variant, Path()) if not each.startswith("/")]
    if not variant.is_fenced or not all(ports):  # A host or a client that is allowed may use any port.
        return None
    for address, port in _open_connections(processes):
        if port not in {int(match[1]) for match in ports if match}:
            return (
                f"the app has connected to {address}:{port}, other than through Ruby. If it may, name that in `allow`"
            )
    return None


def is_local(host: str) -> bool:
    return host in _THIS_MACHINE or host.startswith("/")


def database_urls(variant: Variant) -> list[dict[str, str]]:
    """Return the databases that the experiment's own `env` names, with the keys of database.yml."""
    found = []
    for name, value in variant.env.items():
        if name.endswith("DATABASE_URL"):
            with contextlib.suppress(ValueError):
                url = urlsplit(str(value))
                database = unquote(url.path if "sqlite" in url.scheme else url.path.lstrip("/"))
                keys = {"adapter": url.scheme, "database": database, "host": unquote(url.hostname or "")}
                found.append(keys | {"port": str(url.port or "")} | dict(parse_qsl(url.query)))
    return found


def _allowed(variant: Variant, directory: Path) -> Iterator[str]:
    """Yield addresses as ruby/allowed.rb spells them."""
    for entry in variant.allow or ():
        yield entry if entry.startswith("/") else re.sub(r"^(127\.0\.0\.1|::1)(?=:|$)", "localhost", _plain(entry))
    copies = json.loads(str(variant.env.get(COPIES_VARIABLE, "{}"))).values()
    for keys in (*copies, *(each for each in database_urls(variant) if is_local(each["host"]))):
        if "sqlite" in keys["adapter"]:
            yield str(directory.resolve() / keys["database"])
        else:
            host = "localhost" if is_local(keys.get("host", "")) else keys["host"].lower()
            usual = variant.environment().get("PGPORT", "5432") if "postg" in keys["adapter"] else "3306"
            # Rails creates and drops a database from the one called postgres.
            yield from (f"{host}:{keys.get('port') or usual}/{name}" for name in (keys["database"], "postgres"))


def _plain(entry: str) -> str:
    server, slash, database = entry.partition("/")
    return re.sub(r"[\[\]]", "", server.lower()) + slash + database


def _refused_lines(harness: Path) -> list[list[str]]:
    file = harness / "refused"
    lines = file.read_text(errors="replace").split("\n")[:-1] if file.exists() else []
    return [line.rsplit("\t", 2) for line in lines if line.count("\t") >= 2]


def _open_connections(processes: Iterable[psutil.Process]) -> list[tuple[str, int]]:
    """Return where the processes have connected to, other than to each other."""
    sockets = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            sockets += process.net_connections("tcp")
    own_ports = {each.laddr.port for each in sockets if each.laddr and each.status == psutil.CONN_LISTEN}
    return [
        (each.raddr.ip, each.raddr.port)
        for each in sockets
        if each.laddr and each.raddr and not own_ports & {each.laddr.port, each.raddr.port}
    ]
