"""What RRB and RSB files share: which keys can affect speed, which move together, and the time in their names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from rrbstats.runs import ANY_CAUSE

_RULES: list[tuple[str, tuple[str, ...]]] = [
    # Bookkeeping, and settings that RRB records without using. The request count has its own caveat.
    (r".*status|.*\bpid|port(_num)?|out_(dir|file)|round|started_at|.*timestamp|date|dir|verbose", ()),
    # Rounds from several machines pool, and sides from different ones have their own finding.
    (r"processor|cores", ()),
    (r"dirty|committed_at|commit_number", ()),
    (r"random_seed|total_restart_iterations|startup_iters|no_warm_start|worker_iterations", ()),
    (r"env-BUNDLER_ORIG_.*|.*RSB_RUN_INDEX|json_filename|url|.*_cmd|server_kill_.*|.*_path", ()),
    (r"variant", (ANY_CAUSE,)),
    (r"RUBY_DESCRIPTION", ("Ruby", "env-RUBYOPT", "JIT")),
    (r"(env-)?RUBY_VERSION|rvm current|rbenv version|bundle_gemfile|bundler_version", ("Ruby",)),
    (r"env-(GEM_.*|MY_RUBY_HOME|RUBYLIB|RUBY_(ROOT|ENGINE)|_?ORIGINAL_GEM_PATH|BUNDLE.*|rvm.*|RBENV.*)", ("Ruby",)),
    (r"env-RUBY_[YZ]JIT.*", ("JIT",)),
    (r"env-RUBY_(GC|HEAP)_.*", ("garbage collector",)),
    (r"discourse[ _].*", ("Discourse",)),
    (r"puma_.*|env-(WEB_CONCURRENCY|RAILS_M.._THREADS)", ("Puma layout",)),
    (r"workers|worker_processes|wrk_con.*|concurrency", ("load",)),
    (r"warmup_iterations", ("warmup",)),
    (r"ec2 .*|uname", ("machine",)),
]


def causes_of(keys: Iterable[str]) -> dict[str, tuple[str, ...]]:
    every_key = {key: _causes(key) for key in keys}
    # A grid stores each of its variables as a setting too.
    every_key = {key: every_key.get(f"env-{key}", causes) for key, causes in every_key.items()}
    return {key: causes for key, causes in every_key.items() if causes}


def time_in_name(path: Path) -> float | None:
    """The content has no timestamp; the default file name does."""
    match = re.search(r"_([0-9]{10})(?![0-9])", path.name)
    return float(match[1]) if match else None


@lru_cache(maxsize=1024)
def _causes(key: str) -> tuple[str, ...]:
    for pattern, causes in _RULES:
        if re.fullmatch(pattern, key):
            return causes
    return (key,)
