"""Installs programs from conda-forge into the user's cache, once."""

import asyncio
import contextlib
import shutil
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import platformdirs

from lean.errors import Fault
from lean.runtime.scratch import scratch_folder


def cache_folder() -> Path:
    return platformdirs.user_cache_path("theorymill").resolve()


@contextlib.asynccontextmanager
async def exclusively(folder: Path) -> AsyncIterator[None]:
    """Wait until no other task or process is making `folder`."""
    from filelock import FileLock, Timeout

    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock", thread_local=False)
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            await asyncio.sleep(0.1)
    try:
        yield
    finally:
        lock.release()


async def installed(package: str, version: str) -> Path:
    """The prefix that holds `package`."""
    prefix = cache_folder() / "conda" / f"{package}-{version}"
    complete = prefix / ".complete"
    if not complete.exists():
        async with exclusively(prefix):
            if not complete.exists():
                await _install(f"{package}=={version}", prefix)
                complete.touch()
    return prefix


async def _install(spec: str, prefix: Path) -> None:
    import rattler

    print(f"Installing {spec} from conda-forge into {prefix}", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    # Beside the prefix, so that files are linked into it rather than copied.
    with scratch_folder(prefix.parent) as downloads:
        try:
            records = await rattler.solve(
                ["conda-forge"],
                [spec],
                gateway=rattler.Gateway(cache_dir=downloads / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(records, prefix, cache_dir=downloads, show_progress=True)
        except Exception as error:  # rattler's errors share no base class
            raise Fault(
                f"Could not install {spec} from conda-forge ({str(error).splitlines()[0]}). "
                "Check the network and the free disk space, or install it yourself on PATH."
            ) from error
