"""The one place that starts processes. None outlives its block, or this process."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lean.errors import BadInput, Fault
from lean.runtime import memory

#: The longest line that a child may send.
LINE_LIMIT = 256 * 2**20
_STDERR_KEPT = 16_000
_SCRATCH_BYTES = 2**30
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime"),
)
_NETWORK = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"),
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust"),
)
# A watcher ends the process group when our end of a pipe closes. Bubblewrap needs one too: it does
# not die with a parent that was killed while it started.
_LIFELINE = '(read _ </dev/fd/"$0"; kill -9 0) >/dev/null 2>&1 & exec "$@"'


@dataclass(frozen=True)
class View:
    """What a sandboxed process sees beside the system's programs and a private `/tmp`."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    #: Folders inside those above that appear empty.
    hide: tuple[Path, ...] = ()
    network: bool = False


@dataclass(frozen=True)
class Sandbox:
    """Bubblewrap, or with `bwrap=None` the explicit absence of a sandbox."""

    bwrap: Path | None

    @property
    def name(self) -> str:
        return "bubblewrap" if self.bwrap else "none"


NO_SANDBOX = Sandbox(None)


class Child:
    """A running process, with the end of its standard error and a watch on its memory."""

    def __init__(
        self, process: asyncio.subprocess.Process, memory_mb: int | None, total_mb: int
    ) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self.stdin = process.stdin
        self.stdout = process.stdout
        self.pid = process.pid
        self.over_memory = False
        #: Why it was killed, if that was for the total of all processes. It is not to blame.
        self.crowded_out: Fault | None = None
        self._total, self._total_mb = memory.total, total_mb
        self._stderr = b""
        self._draining = asyncio.create_task(self._drain())
        self._watching = asyncio.create_task(self._watch(memory_mb)) if memory_mb else None

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace")

    @property
    def running(self) -> bool:
        return self._process.returncode is None

    def memory_mb(self) -> float:
        return memory.tree_mb(self.pid)

    async def wait(self) -> int:
        code = await self._process.wait()
        if self.crowded_out:
            raise self.crowded_out
        await asyncio.wait([self._draining], timeout=1)
        return code

    async def stop(self, grace: float) -> None:
        """Ask an unsandboxed process to end, and give it `grace` seconds."""
        with contextlib.suppress(ProcessLookupError, TimeoutError):
            self._process.terminate()
            await asyncio.wait_for(self._process.wait(), grace)

    def kill(self) -> None:
        self._total.forget(self.pid)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)

    async def _end(self) -> None:
        self.kill()
        if self._watching:
            self._watching.cancel()
        self._draining.cancel()
        # Closing the pipes lets `wait` return even though output is still unread.
        transport = self._process._transport  # type: ignore[attr-defined]
        for descriptor in range(3):
            transport.get_pipe_transport(descriptor).close()
        await self._process.wait()
        transport.close()

    async def _drain(self) -> None:
        assert self._process.stderr
        while chunk := await self._process.stderr.read(2**16):
            self._stderr = (self._stderr + chunk)[-_STDERR_KEPT:]

    async def _watch(self, limit: int) -> None:
        while self.running:
            await asyncio.sleep(memory.POLL)
            if (used := self.memory_mb()) > limit:
                self.over_memory = True
            elif self._total.crowds_out(self.pid, used, self._total_mb):
                self.crowded_out = Fault(
                    f"Lean and the agents together need over {self._total_mb} MB of memory. Run "
                    f"fewer attempts at once, or raise {memory.TOTAL}."
                )
            else:
                continue
            return self.kill()
        return self._total.forget(self.pid)


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return (self.stdout + self.stderr).strip()


def _confined(bwrap: Path, view: View, cwd: Path | None) -> list[str]:
    # `spawn` gives it a session with no terminal. With `--new-session` too, the sandbox would leave
    # our process group a moment before it is bound to die with its parent.
    argv = [str(bwrap), "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    argv += ["--proc", "/proc", "--dev", "/dev", "--size", str(_SCRATCH_BYTES), "--tmpfs", "/tmp"]
    if view.network:
        argv.append("--share-net")
    for system in (*_SYSTEM, *(_NETWORK if view.network else ())):
        argv += ["--ro-bind-try", system, system]
    mounts = [(path, ["--ro-bind-try", str(path), str(path)]) for path in view.read]
    mounts += [(path, ["--bind", str(path), str(path)]) for path in view.write]
    mounts += [(path, ["--tmpfs", str(path)]) for path in view.hide if path.is_dir()]
    # Outer folders first, so that the rule for an inner one wins.
    for _, mount in sorted(mounts, key=lambda mount: len(mount[0].parts)):
        argv += mount
    return [*argv, "--remount-ro", "/", "--chdir", str(cwd or "/tmp"), "--"]


@contextlib.asynccontextmanager
async def spawn(
    argv: Sequence[str | Path],
    *,
    env: Mapping[str, str],
    sandbox: Sandbox,
    view: View | None = None,
    cwd: Path | None = None,
    memory_mb: int | None = None,
    descriptors: tuple[int, ...] = (),
) -> AsyncIterator[Child]:
    """Start `argv` with exactly `env` and `descriptors`; kill its whole tree on leaving."""
    total_mb = memory.total_cap_mb()
    watched, held = os.pipe()
    prefix = ["/bin/sh", "-c", _LIFELINE, str(watched)]
    if sandbox.bwrap:
        prefix += _confined(sandbox.bwrap, view or View(), cwd)

    async def start() -> Child:
        process = await asyncio.create_subprocess_exec(
            *prefix,
            *argv,
            env=env,
            cwd=cwd,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
            pass_fds=(*descriptors, watched),
            limit=LINE_LIMIT,
        )
        return Child(process, memory_mb, total_mb)

    async def end() -> None:
        try:
            await asyncio.wait([starting])
            if not starting.exception():
                await starting.result()._end()
        finally:
            os.close(watched)
            os.close(held)

    # Cancelled half-way, asyncio would kill the first process alone and wait for ever for the
    # pipes that the second holds.
    starting = asyncio.create_task(start())
    try:
        yield await asyncio.shield(starting)
    finally:
        if starting.done() and not starting.exception():
            starting.result().kill()
        await asyncio.shield(end())


async def run(argv: Sequence[str | Path], *, stdin: str = "", **how: Any) -> Finished:
    """Run `argv` to its end, with the keywords of `spawn`. Bound it with `asyncio.timeout`."""
    async with spawn(argv, **how) as child:
        child.stdin.write(stdin.encode())
        child.stdin.close()
        stdout = bytearray()
        while chunk := await child.stdout.read(2**16):
            stdout += chunk[: LINE_LIMIT - len(stdout)]
        code = await child.wait()
        return Finished(code, stdout.decode(errors="replace"), child.stderr)


async def probe(bwrap: Path) -> Sandbox:
    """The sandbox, once it has been seen to work on this machine."""
    sandbox = Sandbox(bwrap)
    done = await run(["/bin/sh", "-c", "test ! -e /etc/passwd"], env={}, sandbox=sandbox)
    if done.code:
        raise BadInput(
            f"The sandbox does not work here ({done.output or 'bwrap confines nothing'}). Allow "
            "unprivileged user namespaces, or pass --no-sandbox to run without one."
        )
    return sandbox
