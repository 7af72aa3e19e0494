"""How much memory a process that we started uses, together with those that it started."""

import contextlib
import functools
import time

import psutil

#: Seconds for which the list of processes is taken to stand.
POLL = 0.25


def tree_mb(pid: int) -> float:
    """Anonymous memory. Mapped `.olean` files are shared, so left out."""
    children = _children(time.monotonic() // POLL)
    total = 0
    waiting = [pid]
    while waiting:
        pid = waiting.pop()
        waiting += children.get(pid, ())
        with contextlib.suppress(psutil.Error):
            memory = psutil.Process(pid).memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total / 2**20


@functools.lru_cache(maxsize=1)
def _children(_period: float) -> dict[int, list[int]]:
    """Our descendants by parent. This lists every process of the machine, so callers share it."""
    return _family(tuple(psutil.pids()))


@functools.lru_cache(maxsize=1)
def _family(_pids: tuple[int, ...]) -> dict[int, list[int]]:
    """Reading each process costs far more, and parents change only when one starts or ends."""
    children: dict[int, list[int]] = {}
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            children.setdefault(process.ppid(), []).append(process.pid)
    return children
