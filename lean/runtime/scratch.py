"""Temporary folders. Those that a killed process leaves are removed by the next one."""

import contextlib
import fcntl
import hashlib
import os
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

#: On a shared disk, one machine may not see another's locks, so each clears only its own folders.
_PREFIX = f"theorymill-{hashlib.sha256(socket.gethostname().encode()).hexdigest()[:6]}-"
_cleared: set[Path] = set()


@contextlib.contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder, by its real path. It is locked for as long as it is in use."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    if parent not in _cleared:
        _cleared.add(parent)
        _clear(parent)
    while True:
        made = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True)
        # Until it is locked, another process may take it for abandoned.
        with _locked(Path(made.name)) as held, made:
            if held is not False:
                yield Path(made.name)
                return


def _clear(parent: Path) -> None:
    for folder in list(parent.glob(f"{_PREFIX}*")):
        with contextlib.suppress(OSError), _locked(folder) as held:
            if held:
                # Its removal copes with what an agent has made read-only.
                with scratch_folder(parent) as bin:
                    folder.rename(bin / folder.name)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[bool | None]:
    """`False` if it is gone or another's, and `None` on a disk without locks."""
    with contextlib.ExitStack() as stack:
        held: bool | None
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = folder.exists()
        except (FileNotFoundError, BlockingIOError):
            held = False
        except OSError:
            held = None
        yield held
