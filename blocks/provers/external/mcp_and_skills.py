"""The MCP servers and the skills that a preset can give its agent."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from blocks.provers.external import prelude
from blocks.provers.external.programs import Programs, absolute, called_as
from blocks.provers.external.round import Round
from lean.errors import BadInput
from lean.retrieval.index import public_folder
from lean.runtime.conda import cache_folder
from lean.runtime.programs import CHECKER, ELABORATOR, WORKER, program

ServerName = Literal["lean-lsp", "theorymill"]

_INSTALLED = Path(__file__).resolve().parents[3]
_PACKAGES = ("flows", "blocks", "prompts", "lean", "warehouse")


@dataclass(frozen=True)
class Server:
    """An MCP server on standard input and output."""

    command: str
    args: list[str]
    env: dict[str, str]


async def gather(name: ServerName, programs: Programs) -> None:
    if name == "lean-lsp":
        await programs.require("lean-lsp-mcp", "Run: uv tool install lean-lsp-mcp")
    else:
        await programs.require(sys.executable, "Install theorymill again.")
        programs.visible.update(_INSTALLED / package for package in _PACKAGES)
        programs.visible.update((cache_folder() / "programs", public_folder()))


async def server(name: ServerName, round: Round) -> Server:
    if name == "lean-lsp":
        # Its local search must follow the links in `.lake/packages` to reach the library.
        ripgrep = round.write(".ripgreprc", "--follow\n")
        env = {"LEAN_PROJECT_PATH": str(round.job.workspace), "RIPGREP_CONFIG_PATH": str(ripgrep)}
        return Server("lean-lsp-mcp", [], {**round.env, **env})
    # It cannot compile its Lean programs in the sandbox, where the cache is read-only.
    for module in (WORKER, ELABORATOR, CHECKER):
        await program(round.job.lean.project.toolchain, module)
    challenge = round.write("Challenge.lean", prelude.whole(round.job, round.job.challenge.source))
    args = ["-P", "-m", "flows.cli", "mcp", str(round.job.solution), f"--challenge={challenge}"]
    posed = round.job.challenge
    names = [f"--axiom={name}" for name in posed.axioms]
    names += [f"--target={name}" for name in posed.targets]
    names += [f"--assume={name}" for name in posed.assumed]
    # In the agent's workspace the file is the module `Solution`.
    args += [it.replace(f"_private.{posed.module}.0.", "_private.Solution.0.") for it in names]
    env = {"PYTHONPATH": str(_INSTALLED), "XDG_CACHE_HOME": str(cache_folder().parent)}
    # In the sandbox's /tmp, the folders that lead to its mounts would be cleared as abandoned.
    env["TMPDIR"] = str(round.home)
    # It runs inside the agent's sandbox, and makes no second one.
    return Server(
        str(called_as(Path(sys.executable))), [*args, "--no-sandbox"], {**round.env, **env}
    )


def plugin(skills: Path) -> Path:
    """The plugin in a checkout of lean4-skills, or the plugin's own folder."""
    for folder in (absolute(skills) / "plugins" / "lean4", absolute(skills)):
        if any(folder.glob("skills/*/SKILL.md")):
            return folder
    raise BadInput(
        f"`skills` names {skills}, which has no skills/*/SKILL.md. Name a checkout of "
        "lean4-skills, or its folder plugins/lean4."
    )


def workflow_file(skills: Path, workflow: str) -> Path:
    file = plugin(skills) / "commands" / f"{workflow}.md"
    if not file.is_file():
        known = ", ".join(sorted(other.stem for other in file.parent.glob("*.md"))) or "none"
        raise BadInput(f"The skills have no workflow {workflow!r}. They have: {known}.")
    return file


def link_skills(skills: Path | None, round: Round) -> dict[str, str]:
    """Install the skills for an agent without plugins. Returns the variables that they need."""
    if skills is None:
        return {}
    root, installed = plugin(skills), round.home / ".agents" / "skills"
    installed.mkdir(parents=True)
    for skill in root.glob("skills/*/SKILL.md"):
        (installed / skill.parent.name).symlink_to(skill.parent)
    return {
        "LEAN4_PLUGIN_ROOT": str(root),
        "LEAN4_SCRIPTS": str(root / "lib" / "scripts"),
        "LEAN4_REFS": str(root / "skills" / "lean4" / "references"),
        "PATH": f"{round.env['PATH']}:{root / 'bin'}",
    }


def digest(skills: Path) -> str:
    root, hashed = plugin(skills), hashlib.sha256()
    for file in sorted(root.rglob("*")):
        name = file.relative_to(root)
        if file.is_file() and not {".git", "__pycache__"} & set(name.parts):
            hashed.update(bytes(name) + b"\0" + file.read_bytes())
    return f"sha256:{hashed.hexdigest()[:16]}"
