"""Finds the Lean and the sandbox to use, and installs the pinned ones where there are none."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from lean.errors import BadInput
from lean.runtime import conda
from lean.runtime.process import NO_SANDBOX, Sandbox, probe, run
from lean.syntax.source import read_text

LEAN_VERSION = "4.33.0"
BUBBLEWRAP_VERSION = "0.11.1"
USE_TESTED = f"For a bare folder, THEORYMILL_LEAN=tested chooses the tested Lean {LEAN_VERSION}."


@dataclass(frozen=True)
class Toolchain:
    prefix: Path
    version: str

    @property
    def lean(self) -> Path:
        return self.prefix / "bin" / "lean"

    @property
    def lake(self) -> Path:
        return self.prefix / "bin" / "lake"

    @property
    def library(self) -> Path:
        return self.prefix / "lib" / "lean"

    @property
    def sources(self) -> Path:
        return self.prefix / "src" / "lean"

    @property
    def env(self) -> dict[str, str]:
        """All that a Lean process is told. Nothing of the user's environment is in it."""
        return {
            "PATH": f"{self.prefix / 'bin'}:/usr/local/bin:/usr/bin:/bin",
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
            "LEAN_SYSROOT": str(self.prefix),
        }


def user_env() -> dict[str, str]:
    """What elan and Lake need to act for the user, without the user's secrets."""
    kept = re.compile(r"PATH|HOME|(ELAN|LAKE|XDG)_(?!.*KEY).*|SSL_CERT_.*|(?i:(https?|no)_proxy)")
    return {name: value for name, value in os.environ.items() if kept.fullmatch(name)}


async def find_toolchain(folder: Path, lake: bool = False) -> Toolchain:
    """The Lean that `folder` gets. A Lake project must get the one that it names."""
    choice = os.environ.get("THEORYMILL_LEAN") or "path"
    if choice not in ("path", "tested"):
        raise BadInput(f"THEORYMILL_LEAN is {choice!r}. Set it to `tested` or `path`.")
    if choice == "tested" and not lake:
        return _at(await conda.installed("lean4", LEAN_VERSION))
    named = folder / "lean-toolchain"
    release = lake and named.is_file() and re.search(r":v?(4\.\d+\.\d+)", read_text(named))
    wanted = release[1] if release else None
    lean = shutil.which("lean") or shutil.which("lean", path=os.path.expanduser("~/.elan/bin"))  # noqa: PTH111
    toolchain = await _behind(Path(lean), folder) if lean else None
    if toolchain and wanted in (None, toolchain.version.partition("-")[0]):
        return toolchain
    if wanted not in (None, LEAN_VERSION):
        found = f"the lean on PATH is {toolchain.version}" if toolchain else "there is no lean"
        raise BadInput(f"{named} asks for Lean {wanted}, but {found}. Install elan to provide it.")
    return _at(await conda.installed("lean4", LEAN_VERSION))


async def _behind(lean: Path, folder: Path) -> Toolchain:
    prefix = lean.resolve().parent.parent
    if not (prefix / "lib" / "lean" / "Init.olean").exists():
        # A proxy such as elan's, which chooses by the folder that it runs in.
        done = await run([lean, "--print-prefix"], env=user_env(), sandbox=NO_SANDBOX, cwd=folder)
        if done.code:
            raise BadInput(f"{lean} does not run: {done.output}\n{USE_TESTED}")
        prefix = Path(done.stdout.splitlines()[-1]).resolve()
    return _at(prefix)


def _at(prefix: Path) -> Toolchain:
    text = read_text(prefix / "include" / "lean" / "version.h")
    parts = re.findall(r"LEAN_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)", text)
    special = re.findall(r'LEAN_SPECIAL_VERSION_DESC "(.+)"', text)
    return Toolchain(prefix, "-".join([".".join(parts), *special]))


async def find_sandbox() -> Sandbox:
    """A sandbox that is seen to work. Without one this fails: it never falls back."""
    if sys.platform != "linux":
        raise BadInput("The sandbox needs Linux. Pass --no-sandbox to run without one.")
    if found := shutil.which("bwrap"):
        version = await run([found, "--version"], env={}, sandbox=NO_SANDBOX)
        # Before 0.7 it cannot limit the size of `/tmp`.
        if not re.match(r"bubblewrap 0\.[0-6]\.", version.stdout):
            return await probe(Path(found))
    return await probe(await conda.installed("bubblewrap", BUBBLEWRAP_VERSION) / "bin" / "bwrap")
