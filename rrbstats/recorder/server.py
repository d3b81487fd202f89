"""One boot of a variant's server: start it, wait until it answers, watch it and stop it."""

import contextlib
import socket
import time
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Self

import psutil

from rrbstats.recorder import applied_settings, environment, fence
from rrbstats.recorder.client import WATCH_SECONDS, ClientFailed, Phase, send_load
from rrbstats.recorder.cpu import CpuClock, running_on
from rrbstats.recorder.draws import Mix
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.harness import harness_folder, started
from rrbstats.recorder.http_request import LOOPBACK, TIMED_OUT, Outcome, describe, fetch, succeeded, tally
from rrbstats.recorder.login import LoginFailed, Visitor
from rrbstats.recorder.measurement import MemoryTrace
from rrbstats.recorder.notices import host_hint
from rrbstats.recorder.open_databases import open_databases
from rrbstats.recorder.ports import reserved_port
from rrbstats.recorder.probe import Probe, RubyStats
from rrbstats.recorder.process import ProcessTree, RunFailed, proportional_bytes, resident_bytes
from rrbstats.recorder.requests import Request, with_secrets
from rrbstats.recorder.signals import Interrupted
from rrbstats.runs.parts import Refusal
from rrbstats.runs.profiles import Stack

POLL_SECONDS = 0.01
# A last probe with less time than this was cut off by the deadline, and says nothing about the server.
FAIR_WAIT_SECONDS = 0.5
# A server that still boots gives no answer, or 502 or 503. One that gives 500 for this long is broken.
BROKEN_AFTER_SECONDS = 10


class ServerFailed(RunFailed):
    """A failure of `server`. It carries that server's log and no other's, however many are up."""

    def __init__(self, message: str, server: "Server", tree: ProcessTree | None) -> None:
        super().__init__(message, tree)
        self.server = server
        self.variant = server.name


class Server:
    """A variant's server, which is up and answering inside its `with` block. Several can be up at once.

    `port`, `startup_seconds` (from launch to the first good response), `tuning` and `memory` are set
    on entering the block, and outlast it. The methods are for use inside it.
    """

    port: int
    startup_seconds: float
    tuning: dict[str, str]
    memory: MemoryTrace

    def __init__(self, variant: Variant, folder: Path, name: str = "", cores: set[int] | None = None) -> None:
        self.variant = variant
        self.name = name
        self._cores = cores or set()
        self._cpu = CpuClock()
        self._folder = folder
        self._probe: Probe | None = None

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as failed_boot:
            failed_boot.enter_context(self.launched())
            self.await_ready()
            self._up = failed_boot.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._up.__exit__(kind, error, traceback)

    @contextlib.contextmanager
    def launched(self) -> Iterator[None]:
        """Start it without waiting, so that several can boot together. Call `await_ready` inside the block."""
        self.memory = []
        with contextlib.ExitStack() as running:
            self.port = self._reserve_port(running)
            command = self.variant.command.replace("{port}", str(self.port))
            self._harness = running.enter_context(harness_folder())
            scripts = self._scripts(running)
            with running_on(self._cores):
                launch = started(command, self.variant, self._folder, self._harness, scripts, {"PORT": str(self.port)})
                self._tree = running.enter_context(launch)
            try:
                yield
            except Interrupted as stop:
                if self.variant.schedule != "rounds":
                    stop.add_note(f"The server of {self.name} was up.")
                raise

    def await_ready(self) -> None:
        self.startup_seconds = self._wait_until_ready()
        self.tuning = applied_settings.applied_tuning(self.variant, self._application())
        ignored = environment.ignored_setting(self._tree.log_head())
        if complaint := ignored or applied_settings.lost_setting(self.variant, self.tuning):
            raise self._failure(complaint)
        self.refusals()
        self._cpu.follow(self._tree.members())
        self._visitors = [self._new_visitor() for _ in range(self.variant.load_threads)]

    def sample(self) -> None:
        """Check that the server is alive, and add a point to `memory`."""
        if self._tree.has_ended():
            raise self._failure(f"the server died under load: {self._tree.ending()}")
        members = self._tree.members()
        self._cpu.follow(members)
        self._cpu.read()  # A detached process that ends keeps only what was last read of it.
        self.memory.append((self._tree.age(), resident_bytes(members)))

    def watch(self) -> None:
        """Take a sample if one is due. Turns are far shorter than the time between two."""
        is_due = not self.memory or self._tree.age() - self.memory[-1][0] >= WATCH_SECONDS
        if is_due or self._tree.has_ended():
            self.sample()

    def cpu_seconds(self) -> float:
        """Return the CPU time of the whole process tree since launch."""
        return self._cpu.read()

    def pss(self) -> int | None:
        """Reading this walks every page, so it is not sampled under load."""
        return proportional_bytes(self._tree.members())

    def databases(self) -> set[str]:
        return open_databases(self._tree.members())

    def refusals(self) -> list[Refusal]:
        """Return the connections that it was refused. Fail if a native client has tried one."""
        if complaint := fence.native_client(self._harness, self.variant, self._tree.members()):
            raise ServerFailed(complaint, self, tree=None)
        return fence.refusals(self._harness)

    def start_ruby_stats(self) -> None:
        """With `ruby_stats`, count from now on."""
        if self._probe and self.variant.ruby_stats:
            with self._probing():
                self._probe.start()

    def note_ruby_stats(self, sent: int, succeeded: int, endpoint: str = "") -> None:
        """With `ruby_stats`, put what Ruby has counted since the last call down to so many requests."""
        if self._probe and self.variant.ruby_stats:
            with self._probing():
                self._probe.note(sent, succeeded, endpoint)

    def ruby_stats(self) -> RubyStats | None:
        """Return what was noted. This collects the garbage, so nothing may be measured afterwards."""
        if not (self._probe and self.variant.ruby_stats and self.variant.requests):
            return None
        with self._probing():
            return self._probe.finish(one_at_a_time=self.variant.load_threads == 1)

    def profile(self, mix: Mix) -> list[Stack]:
        """With `profile`, send further requests under stackprof. They add nothing to `memory`."""
        if not (self._probe and self.variant.profile):
            return []
        samples = len(self.memory)
        with self._probing("profile"):
            stacks = self._probe.profile(lambda: self.load(mix))
        del self.memory[samples:]
        return stacks

    def request(self, request: Request) -> tuple[Outcome, float]:
        """Return the outcome of one request, and the seconds that it took."""
        timeout, start = self.variant.request_timeout, time.perf_counter()
        try:
            outcome = self._visitors[0].visit(request, timeout)
        except OSError as error:
            raise self._client_failure(error) from error
        if outcome == TIMED_OUT:
            raise self._failure(
                f"the server hangs: no answer to {request.endpoint} within {timeout:g} s (request_timeout)"
            )
        return outcome, time.perf_counter() - start

    def load(self, mix: Mix) -> Phase:
        """Send each thread's requests in `mix`, sampling meanwhile."""
        try:
            return send_load(self.variant, self._visitors, mix, self.watch)
        except TimeoutError as error:
            raise self._failure(f"the server hangs: {error}") from error
        except ClientFailed as error:
            raise self._client_failure(error) from error

    def check_served(self, requests: Phase) -> None:
        """Fail if the server went away during `requests`, or answered none of them well."""
        # Refused requests fail so fast that the load can end before a dying server has been reaped.
        if "ConnectionRefusedError" in requests.outcomes and not self._is_listening():
            time.sleep(0.1)
            ending = self._tree.ending() if self._tree.has_ended() else "it stopped listening"
            raise self._failure(f"the server died under load: {ending}")
        if requests.threads and not any(map(succeeded, requests.outcomes)):
            raise self._failure(f"every request failed: {tally(requests.outcomes)}{host_hint(requests.outcomes)}")

    def log_tail(self) -> str:
        return self._tree.log_tail()

    def describe_ruby(self) -> dict[str, str]:
        """Return the version and description of the Ruby that it runs on, if any."""
        interpreter = environment.ruby_among(self._tree.members())
        return environment.describe_ruby(interpreter, self.variant, self._folder)

    def _scripts(self, running: contextlib.ExitStack) -> list[str]:
        """Return the harness's files that it loads, having made ready what they need."""
        if not (self.variant.ruby_stats or self.variant.profile):
            return []
        probe = Probe(self._harness, lambda: self._tree.members(), self.variant.request_timeout)
        self._probe = running.enter_context(probe)
        return ["probe.rb"]

    def _is_ready(self, outcome: Outcome, is_guess: bool) -> bool:
        return succeeded(outcome) or (is_guess and outcome in (401, 404, 405, 406))

    def _new_visitor(self) -> Visitor:
        visitor = Visitor(self.variant, self.port)
        try:
            visitor.begin()
        except LoginFailed as error:
            raise self._failure(f"the login failed: {error}") from error
        except OSError as error:
            raise self._client_failure(error) from error
        return visitor

    @contextlib.contextmanager
    def _probing(self, key: str = "ruby_stats") -> Iterator[None]:
        try:
            yield
        except TimeoutError as error:
            raise self._failure(f"{key}: {error}") from error

    def _failure(self, message: str) -> ServerFailed:
        return ServerFailed(message, self, self._tree)

    def _client_failure(self, error: Exception) -> ServerFailed:
        return ServerFailed(f"the load client failed: {error}", self, tree=None)

    def _application(self) -> list[psutil.Process]:
        """Return the processes that hold the port or run Ruby, and so not the shell and wrappers around them."""
        found = []
        for process in self._tree.members():
            with contextlib.suppress(psutil.Error):
                if environment.is_ruby(process) or _holds_port(process, self.port):
                    found.append(process)
        return found

    def _reserve_port(self, running: contextlib.ExitStack) -> int:
        """Return the variant's port, or else any, having checked that no other server would get the load."""
        try:
            return running.enter_context(reserved_port(self.variant.port))
        except OSError as error:
            message = (
                f"port {self.variant.port} is taken ({error.strerror}). Stop what listens there, "
                "or remove `port` and write {port} in the command to get a free one"
            )
            raise ServerFailed(message, self, tree=None) from error

    def _wait_until_ready(self) -> float:
        """Return the seconds from launch to the first good response."""
        variant, tree = self.variant, self._tree
        login_form = variant.login and (variant.login.form or variant.login.path)
        page = variant.ready_path or login_form or variant.first_page
        path, headers = page or "/", with_secrets(variant.headers, variant.environment())
        # A page that is only guessed at may not exist, or may need the headers or the method of its entry.
        is_guess = not variant.ready_path and (variant.login is not None or path not in variant.paths)
        last: Outcome = "none"
        unfinished, failing_since = "", 0.0
        while (seconds_left := variant.startup_timeout - tree.age()) > 0:
            try:
                outcome = fetch(self.port, path, headers, seconds_left)
            except OSError as error:
                raise self._client_failure(error) from error
            if self._is_ready(outcome, is_guess):
                return tree.age()
            if outcome != 500 or last != 500:
                failing_since = tree.age()
            elif tree.age() - failing_since > BROKEN_AFTER_SECONDS:
                self.refusals()
                raise self._failure(f"the server did not start: {path} gives HTTP 500")
            if tree.has_ended():
                self.refusals()
                message = f"the server did not start: {tree.ending()} before it answered"
                if tree.root.returncode == 0:
                    message += "; the command must stay in the foreground"
                raise self._failure(message)
            if outcome != TIMED_OUT:
                last = outcome
            elif seconds_left >= FAIR_WAIT_SECONDS:
                unfinished = f", and the next had not ended after {seconds_left:.1f} s"
            time.sleep(POLL_SECONDS)

        message = (
            f"the server did not start: no good answer to {path} on port {self.port} within "
            f"{variant.startup_timeout:g} s (startup_timeout); the last was {describe(last)}"
            f"{unfinished}{host_hint([last])}"
        )
        knows_its_port = variant.port or "{port}" in variant.command or "PORT" in variant.command
        if last == "ConnectionRefusedError" and not unfinished and not knows_its_port:
            message += ". If it does not use $PORT, write {port} in the command, or set `port`"
        raise self._failure(message)

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            probe.settimeout(1)
            return probe.connect_ex((LOOPBACK, self.port)) == 0


def _holds_port(process: psutil.Process, port: int) -> bool:
    return any(each.laddr and each.laddr.port == port for each in process.net_connections("tcp"))
