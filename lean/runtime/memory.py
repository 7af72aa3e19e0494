"""How much memory the processes that we started use: each with its own children, and in all."""

import contextlib
import functools
import math
import os
import time
import weakref
from pathlib import Path
from typing import Protocol

import psutil

from lean.errors import BadInput

#: Seconds for which the list of processes is taken to stand.
POLL = 0.25
#: Polls without a look after which an id may have gone to another process unnoticed.
_STALE = 4
TOTAL = "THEORYMILL_TOTAL_MEMORY_MB"
#: Of the machine's memory, by default. The rest is for the library's pages, Python and Prefect.
_SHARE = 0.75
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class _Family:
    """The machine's processes by parent.

    Reading a process costs far more than listing it, and its parent changes only when that one
    ends. So each is read once, and again as an orphan.
    """

    def __init__(self) -> None:
        self._listed = -math.inf
        self._known: dict[int, tuple[psutil.Process, int]] = {}
        self._children: dict[int, list[int]] = {}

    def tree(self, root: int) -> list[psutil.Process]:
        age = time.monotonic() - self._listed
        if age >= POLL or root not in self._known:
            self._list(self._known if age < _STALE * POLL else {})
        found: dict[int, psutil.Process] = {}
        waiting = [root]
        while waiting:
            pid = waiting.pop()
            if pid in self._known and pid not in found:
                found[pid] = self._known[pid][0]
                waiting += self._children.get(pid, ())
        return list(found.values())

    def _list(self, before: dict[int, tuple[psutil.Process, int]]) -> None:
        self._listed, self._known, self._children = time.monotonic(), {}, {}
        pids = set(psutil.pids())
        for pid in pids:
            with contextlib.suppress(psutil.Error):
                known = before.get(pid)
                if not known or (known[1] and known[1] not in pids):
                    process = psutil.Process(pid)
                    known = process, process.ppid()
                self._known[pid] = known
                self._children.setdefault(known[1], []).append(pid)


_family = _Family()


def tree_mb(pid: int) -> float:
    """Anonymous memory. Mapped `.olean` files are shared, so left out."""
    total = 0
    for process in _family.tree(pid):
        with contextlib.suppress(psutil.Error):
            memory = process.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total / 2**20


@functools.cache
def _machine_mb() -> int:
    limits = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    return int(min(limits)) >> 20


def total_cap_mb() -> int:
    if not (given := os.environ.get(TOTAL, "").strip()):
        return int(_machine_mb() * _SHARE)
    if not (given.isdecimal() and int(given)):
        raise BadInput(f"{TOTAL}: {given!r} is not a whole number of megabytes above 0.")
    return int(given)


class Reserve(Protocol):
    def shed(self) -> float:
        """End a process that only waits for work. Returns its megabytes, or 0 if there is none."""


class Total:
    """The memory of all the processes that this one watches."""

    def __init__(self) -> None:
        self.reserves = weakref.WeakSet[Reserve]()
        self._used: dict[int, float] = {}

    def forget(self, pid: int) -> None:
        self._used.pop(pid, None)

    def crowds_out(self, pid: int, used_mb: float, cap_mb: int) -> bool:
        """Whether this process has to go: it is the largest, and ending idle ones is not enough."""
        self._used[pid] = used_mb
        excess = sum(self._used.values()) - cap_mb
        if excess <= 0 or used_mb < max(self._used.values()):
            return False
        for reserve in list(self.reserves):
            while excess > 0 and (freed := reserve.shed()):
                excess -= freed
        return excess > 0


total = Total()
