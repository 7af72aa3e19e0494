"""Keeps `warehouse.duckdb`, the copy of the warehouse that users open in their own clients."""

import contextlib
import fcntl
import logging
import shutil
from pathlib import Path

NAME = "warehouse.duckdb"

_log = logging.getLogger(__name__)


def _stamp(file: Path) -> str:
    status = file.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def publish(source: Path, home: Path) -> None:
    """Bring the copy up to date, unless a client has it open for writing.

    That client's write-ahead log would be replayed into the new file and ruin it.
    """
    target = home / NAME
    log = home / f"{NAME}.wal"
    receipt = source.parent.parent / "published"
    copied_from, _, copied_as = (receipt.read_text() if receipt.exists() else "").partition("\n")
    if copied_from == _stamp(source) and target.exists():
        return
    with contextlib.ExitStack() as held:
        if target.exists():
            try:
                # The lock that DuckDB's readers take.
                fcntl.lockf(held.enter_context(target.open("rb")), fcntl.LOCK_SH | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                _log.warning("%s is open for writing, so it is refreshed later.", target)
                return
        staged = receipt.with_name("publishing")
        held.callback(staged.unlink, missing_ok=True)
        shutil.copyfile(source, staged)
        if target.exists() and (_stamp(target) != copied_as or log.exists()):
            _set_aside(target, log)
        log.unlink(missing_ok=True)
        staged.replace(target)
        receipt.write_text(f"{_stamp(source)}\n{_stamp(target)}")


def _set_aside(target: Path, log: Path) -> None:
    kept = target.with_name(f"warehouse-edited-{target.stat().st_mtime_ns}.duckdb")
    target.rename(kept)
    if log.exists():
        log.rename(f"{kept}.wal")
    _log.warning("%s was changed by hand. That version is kept as %s.", target, kept.name)
