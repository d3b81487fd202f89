"""Giving servers that boot one after the other equally fast memory.

On a virtual machine some stretches of physical memory are slower than others, and a process keeps the stretch that
it booted into. So we take a stretch ourselves and free every n-th piece before each boot, for that server to get.
"""

import contextlib
import mmap
import resource
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

BYTES_A_SERVER = 256 * 2**20
# Large enough to cover all sets of a cache evenly, and far smaller than a huge page.
PIECE = 64 * 2**10
_CONTAINER_LIMITS = [Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")]


@contextlib.contextmanager
def dealing_memory(servers: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that frees the share of the server with this index, to be called just before its boot."""
    size = 0
    # Under `ulimit -v`, the stretch would take the address space that the recorder's threads need.
    if sys.platform == "linux" and servers > 1 and resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        size = min(servers * BYTES_A_SERVER, _room() // 4) // PIECE * PIECE
    if not size:
        yield lambda _index: None
        return
    with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as stretch:
        with contextlib.suppress(OSError):  # A kernel without huge pages refuses the advice.
            stretch.madvise(mmap.MADV_NOHUGEPAGE)
        stretch[:: mmap.PAGESIZE] = bytes(size // mmap.PAGESIZE)  # A page is ours once it is written to.

        def free_share(index: int) -> None:
            for start in range(index * PIECE, size, servers * PIECE):
                stretch.madvise(mmap.MADV_DONTNEED, start, PIECE)

        yield free_share


def _room() -> int:
    limits = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # No such file, or "max".
            limits.append(int(path.read_text()))
    return min(limits)
