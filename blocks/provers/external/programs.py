"""Finds a user's program, and what of the machine it needs to see in order to run."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import site
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from lean.errors import BadInput
from lean.runtime.process import NO_SANDBOX, run
from lean.runtime.toolchain import user_env

SHELL = re.compile(r"(ba|da|z|k)?sh")
_INTERPRETER = re.compile(rf"python[\d.]*|node|bun|ruby|perl|{SHELL.pattern}")
_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|[\w./+-]+)"""
_CALL = re.compile(
    rf"(?:^|[;|&(`{{])[ \t]*(?:(?:if|then|else|do|while|exec|!|\w+=\S*)[ \t]+)*"
    rf"({_WORD})(?:[ \t]+-\w+)*(?:[ \t]+({_WORD}))?",
    re.MULTILINE,
)
#: The workspace brings its own, which belong to the project.
LEAN_TOOLS = ("lean", "lake", "elan")
_SYSTEM = {Path(folder) for folder in ("/usr", "/bin", "/sbin", "/nix/store")}
_HEAD_BYTES = 2**16


@dataclass
class Programs:
    """The programs that an agent may run beside the system's."""

    #: Where each is, by the name that it has on the agent's PATH.
    named: dict[str, Path] = field(default_factory=dict)
    visible: set[Path] = field(default_factory=set)

    async def require(self, word: str | Path, remedy: str) -> Path:
        """Add a program given by name or by absolute path, with its interpreter."""
        if found := await self.offer(word):
            return found
        if Path(word).is_absolute() and Path(word).is_file():
            raise BadInput(f"{word} is not executable. Run chmod +x on it.")
        where = "does not exist" if Path(word).is_absolute() else "is not on PATH"
        raise BadInput(f"The program {word} {where}. {remedy}")

    async def offer(self, word: str | Path) -> Path | None:
        """The same for a program that may be missing."""
        if word in self.named:
            return self.named[str(word)]
        found = shutil.which(word)
        entry = found and await _behind_shim(Path(found).absolute())
        if not entry:
            return None
        entry = called_as(entry)
        if not Path(word).is_absolute():
            self.named[str(word)] = entry
        if entry not in self.visible:
            self.visible |= {entry, *_installation(entry), *_installation(entry.resolve())}
            if entry.name.startswith("python") and not _in_venv(entry):
                self.visible.update(Path(site.getuserbase()).glob("lib/python*/site-packages"))
            await self._interpreter(entry)
        return entry

    async def called_by(self, script: str) -> None:
        """Add the programs that a shell script plainly calls, and the scripts they run."""
        for call in set(_CALL.findall(script)):
            program, argument = (word.strip("'\"") for word in call)
            if program in LEAN_TOOLS or ("/" in program and not program.startswith("/")):
                continue
            if await self.offer(program) and program.startswith("/"):
                self.visible.add(Path(program))
            interprets = _INTERPRETER.fullmatch(Path(program).name)
            if interprets and argument.startswith("/") and is_file(Path(argument)):
                self.visible.add(Path(argument))

    async def _interpreter(self, program: Path) -> None:
        text = head(program)
        if not text.startswith("#!"):
            return
        line = text[2:].partition("\n")[0]
        if line.endswith("\r"):
            raise BadInput(f"{program} has CRLF line ends, so it cannot run. Save it with LF.")
        words = [word for word in line.split() if not word.startswith("-") and "=" not in word]
        if len(words) > 1 and Path(words[0]).name == "env":
            del words[0]
        if not words:
            return
        await self.require(words[0], f"{program} needs it.")
        if words[0].startswith("/"):
            self.visible.add(Path(words[0]))
        if SHELL.fullmatch(Path(words[0]).name):
            await self.called_by(text)


def absolute(path: str | Path) -> Path:
    """Links are kept, so that the agent finds the file where the user said it is."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def head(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return stream.read(_HEAD_BYTES).decode(errors="replace")
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from None


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, this takes a word too long to be a file's name."""
    return os.path.isfile(path)  # noqa: PTH113


def outermost(paths: Iterable[Path]) -> list[Path]:
    """Without those inside another or inside the system's folders: a link there cannot be bound."""
    paths = set(paths)
    covered = paths | _SYSTEM
    return sorted(path for path in paths if covered.isdisjoint(path.parents))


def launcher(argv: Iterable[str | Path]) -> str:
    """A shell line that runs `argv` with the script's own arguments after it."""
    return f'exec {shlex.join(map(str, argv))} "$@"'


async def _behind_shim(program: Path) -> Path | None:
    """The shims of pyenv, asdf, mise and their like choose by settings that the agent lacks."""
    if program.parent.name != "shims":
        return program
    root = program.parent.parent
    name = root.name.lstrip(".")
    manager = shutil.which(name, path=root / "bin") or shutil.which(name)
    if not manager:
        return program
    choices = {key: value for key, value in os.environ.items() if key.startswith(name.upper())}
    argv = [manager, "which", program.name]
    done = await run(argv, env=user_env() | choices, sandbox=NO_SANDBOX)
    return None if done.code else Path(done.stdout.strip())


def called_as(program: Path) -> Path:
    """Links are followed, but for those that a program knows itself by, as a venv's Python does."""
    link, real = program.parent.resolve() / program.name, program.resolve()
    in_system = not any(_SYSTEM.isdisjoint(path.parents) for path in (link, real))
    return link if _in_venv(link) or in_system else real


def _in_venv(program: Path) -> bool:
    return (program.parent.parent / "pyvenv.cfg").is_file()


def _installation(program: Path) -> list[Path]:
    """The folders that were installed with `program`. Never a whole home folder."""
    if "node_modules" in program.parts:
        return [Path(*program.parts[: program.parts.index("node_modules") + 1])]
    prefix = program.parent.parent
    if program.parent.name != "bin" or Path.home().resolve().is_relative_to(prefix):
        return []
    if (prefix / "conda-meta").is_dir():
        return [prefix]
    if not (prefix / "lib").is_dir() or prefix == Path("/usr"):
        return []
    found = [prefix / name for name in ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")]
    if found[-1].is_file():
        for base in re.findall(r"^home\s*=\s*(.+)$", head(found[-1]), re.MULTILINE):
            if Path(base) != program.parent:
                found += _installation(Path(base, "python"))
        # The interpreter may be reached through a link that is in neither installation.
        python = prefix / "bin" / "python"
        while python.is_symlink() and python.exists():
            python = Path(os.path.normpath(python.parent / python.readlink()))
            found.append(python)
        found += [] if python.parent == program.parent else _installation(python)
    return [path for path in found if path.exists()]
