"""leanprover/comparator as a second judge. It works on a copy, inside theorymill's sandbox."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import tomli_w

from lean.errors import BadInput, Fault
from lean.judge.case import Case
from lean.judge.clock import DEFAULT_TIMEOUT, Clock
from lean.judge.judge import Judge
from lean.judge.process import Exhausted
from lean.judge.ruling import Ruling, printable, unreadable
from lean.judge.sources import Module
from lean.judge.verdict import Reason, Verdict
from lean.runtime.process import Finished, View, spawn
from lean.runtime.project import Project
from lean.runtime.scratch import scratch_folder
from lean.syntax.challenge import DISPROOF, Challenge
from lean.syntax.source import header

INSTALL = "https://github.com/leanprover/comparator#readme"
_OUTPUT_KEPT = 2**20
#: comparator exits with 1 whatever went wrong, so only these messages count as rejections.
_REJECTIONS: tuple[tuple[str, Reason], ...] = (
    (r"Const(ant)? not found in solution", "missing_theorem"),
    (r"Illegal axiom detected", "illegal_axiom"),
    (r"do(es)? not match|don't match|Solution constant is not a", "statement_mismatch"),
    (r"while replaying|(Invalid|No such) (constructor|recursor)", "kernel_rejected"),
    (r"[Qq]uotient constant|^(?!Child)\S+ exited with", "kernel_rejected"),
)


@dataclass(frozen=True)
class Comparator:
    """An installed comparator."""

    #: By the name under which each is run.
    programs: Mapping[str, Path]
    nanoda: bool = False
    kernels: Mapping[str, Sequence[str]] | None = None

    @property
    def version(self) -> str:
        """It reports none, so a hash of the program stands for it."""
        with self.programs["comparator"].open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def find(nanoda: bool = False, kernels: Mapping[str, Sequence[str]] | None = None) -> Comparator:
    """comparator and what it runs, from PATH or from comparator's own variables."""
    wanted = {
        "comparator": "comparator",
        "landrun": os.environ.get("COMPARATOR_LANDRUN", "landrun"),
        "lean4export": os.environ.get("COMPARATOR_LEAN4EXPORT", "lean4export"),
    }
    if nanoda:
        wanted["nanoda_bin"] = os.environ.get("COMPARATOR_NANODA", "nanoda_bin")
    commands = [command[0] for command in (kernels or {}).values() if command]
    programs = {}
    for name, command in ({Path(each).name: each for each in commands} | wanted).items():
        if not (found := shutil.which(command)):
            raise BadInput(f"There is no {command} on PATH. To install comparator, see {INSTALL}")
        programs[name] = Path(found).resolve()
    return Comparator(programs, nanoda, kernels)


async def rule(
    project: Project,
    challenge: Challenge,
    solution: str,
    modules: Mapping[str, str] | None = None,
    *,
    disproof: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> Verdict:
    """As `Judge.rule`. comparator does not say which axioms an accepted solution uses."""
    case = Case.of(project, challenge, solution, modules, disproof=disproof)
    return await hear(find(), case, timeout)


async def hear(comparator: Comparator, case: Case, timeout: float = DEFAULT_TIMEOUT) -> Verdict:
    if not case.challenge.targets:
        raise BadInput("The challenge names no theorem, so any solution would pass. Name one.")
    if flaw := unreadable(case.asked):
        raise BadInput(f"The challenge cannot be judged. {flaw.detail}")
    clock = Clock(timeout)
    try:
        async with clock.limited("total"):
            found = unreadable(case.offered) or await _find(comparator, case)
            if found.reason == "ok" and case.challenge.has_blanks:
                found = await _as_written(case, timeout) or found
    except Exhausted as limit:
        found = Ruling("resource_limit", f"comparator gave up. {limit}")
    return found.verdict(case, "comparator", comparator.version, clock.timings)


async def confirmed(
    verdict: Verdict, case: Case, kernels: Mapping[str, Sequence[str]], timeout: float
) -> Verdict:
    """An acceptance stands only if comparator, with these further kernels, accepts too."""
    if not (verdict.accepted and kernels):
        return verdict
    second = await hear(find(kernels=kernels), case, timeout)
    judges = ", ".join([verdict.judge, second.judge, *kernels])
    if second.reason in ("kernel_rejected", "resource_limit"):
        return replace(second, judge=judges)
    agree(verdict, second)
    return replace(verdict, judge=judges)


def negation(challenge: Challenge, theorem: str, solution: str) -> str:
    """comparator knows no disproofs, so a challenge gets this appended. Any levels will do."""
    last = re.escape(theorem.rpartition(".")[2])
    levels = re.search(rf"type_of%\s+@\S*{last}(\.\{{[\d, ]+\}})", solution)
    public = "public " * (header(challenge.source)[:1] == ("module",))
    return (
        f"\n{public}theorem _root_.{theorem}.{DISPROOF} : "
        f"¬ type_of% @_root_.{theorem}{levels[1] if levels else ''} := sorry\n"
    )


def agree(builtin: Verdict, other: Verdict) -> None:
    """Reasons may differ, since the two judges look for faults in another order."""
    claims = {verdict.claim if verdict.accepted else None for verdict in (builtin, other)}
    if len(claims) > 1:
        said = (
            f"{each.judge} says {each.reason}. {each.detail}".strip() for each in (builtin, other)
        )
        raise Fault("THE JUDGES DISAGREE, so trust neither verdict:\n" + "\n".join(said))


async def _as_written(case: Case, timeout: float) -> Ruling | None:
    """comparator frees the whole of a definition, so the rest of it is compared here."""
    async with Judge(case.project) as judge:
        verdict = await judge.hear(case, timeout)
    return None if verdict.accepted else Ruling(verdict.reason, verdict.detail)


async def _find(comparator: Comparator, case: Case) -> Ruling:
    challenge = case.challenge
    found = await _run(comparator, case, "", challenge.theorems, challenge.definitions)
    text = "\n".join(module.text for module in case.offered.modules)
    if found.reason in ("ok", "build_failed") or not case.disproof or DISPROOF not in text:
        return found
    for theorem in challenge.theorems:
        appended = negation(challenge, theorem, text)
        refuted = await _run(comparator, case, appended, [f"{theorem}.{DISPROOF}"], [])
        if refuted.reason != "missing_theorem":
            found = replace(refuted, claim="disproof")
        if found.reason == "ok":
            break
    return found


async def _run(
    comparator: Comparator,
    case: Case,
    appended: str,
    theorems: Sequence[str],
    definitions: Sequence[str],
) -> Ruling:
    before = case.challenge.prelude.source if case.challenge.prelude else ""
    asked = replace(case.asked.main, text=before + case.asked.main.text + appended)
    offered = replace(case.offered.main, text=before + case.offered.main.text)
    # Lake needs two names. Under the same root, unnamed instances still get the same names.
    while any(each.path == asked.path for each in case.offered.modules) and (
        appended or asked not in case.offered.own
    ):
        asked = replace(asked, name=f"{asked.name}.Challenge")
    config = {
        "challenge_module": asked.name,
        "solution_module": offered.name,
        "theorem_names": theorems,
        "definition_names": definitions,
        "permitted_axioms": case.challenge.axioms,
        "enable_nanoda": comparator.nanoda,
        "external_kernels": comparator.kernels,
    }
    with scratch_folder() as folder:
        (folder / "config.json").write_text(json.dumps(config))
        _lay_out(folder, case, [*case.offered.own, offered, *case.asked.own, asked])
        done = await _execute(comparator, case.project, folder)
    return _read(done)


def _lay_out(folder: Path, case: Case, modules: Sequence[Module]) -> None:
    """A Lake project of these modules, with the compiled library linked into its build folder."""
    parts = []
    for index, module in enumerate({each.path: each for each in modules}.values()):
        file = (folder / "src" / module.path).resolve()
        if not file.is_relative_to(folder / "src"):
            raise BadInput(f"{printable(module.name)} is not the name of a module.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(module.data)
        flags = case.project_of(module).flags
        part = {"name": f"Part{index}", "srcDir": "src", "roots": [], "globs": [module.name]}
        parts.append(part | {"moreLeanArgs": flags})
    lakefile = tomli_w.dumps({"name": "judged", "lean_lib": parts})
    (folder / "lakefile.toml").write_text(lakefile, encoding="utf-8")
    own = {module.path.with_suffix("").parts[0] for module in modules}
    for name in case.asked.library:
        if Module(name, "").path.with_suffix("").parts[0] in own:
            raise BadInput(
                f"comparator cannot tell the library's {name} from the solution's files."
            )
    compiled = folder / ".lake/build/lib/lean"
    compiled.mkdir(parents=True)
    for library in filter(Path.is_dir, case.project.lean_path):
        for entry in library.iterdir():
            if entry.name.partition(".")[0] not in own and not (compiled / entry.name).exists():
                (compiled / entry.name).symlink_to(entry)


async def _execute(comparator: Comparator, project: Project, folder: Path) -> Finished:
    (folder / "bin").mkdir()
    for name, program in comparator.programs.items():
        (folder / "bin" / name).symlink_to(program)
    env = project.toolchain.env
    env["PATH"] = f"{folder / 'bin'}{os.pathsep}{env['PATH']}"
    async with spawn(
        [project.toolchain.lake, "env", comparator.programs["comparator"], "config.json"],
        env=env,
        sandbox=project.sandbox,
        view=View((*project.readable, *comparator.programs.values()), (folder,)),
        cwd=folder,
        memory_mb=project.memory_mb,
    ) as child:
        child.stdin.close()
        output = bytearray()
        while chunk := await child.stdout.read(2**16):
            output += chunk[: _OUTPUT_KEPT - len(output)]
        code = await child.wait()
    if child.over_memory:
        raise Exhausted(f"It needs over {project.memory_mb} MB of memory.")
    return Finished(code, output.decode(errors="replace"), child.stderr)


def _read(done: Finished) -> Ruling:
    """Only the exit status accepts. A solution's own output can at most change the reason."""
    if done.code == 0:
        return Ruling("ok", "")
    _, thrown, message = done.stderr.rpartition("uncaught exception: ")
    message = message.strip() if thrown and done.code == 1 else ""
    stages = re.findall(r"^(?:Building|Exporting) ", done.stdout, re.MULTILINE)
    if message.startswith("Child exited"):
        errors = "\n".join(re.findall(r"^(?:error|PANIC).*", done.output, re.MULTILINE))
        if len(stages) <= 2:
            cause = printable(errors or done.output[-1000:])
            raise BadInput(f"comparator cannot build or export the challenge: {cause}")
        if len(stages) == 3:
            return Ruling("build_failed", errors)
        if "not found in environment" in done.stderr:
            return Ruling("missing_theorem", errors)
    for pattern, reason in _REJECTIONS:
        if re.search(pattern, message):
            named = re.findall(r"'(.*)'", message)[:1] if reason == "illegal_axiom" else []
            return Ruling(reason, message, axioms=tuple(named), illegal=tuple(named))
    raise Fault(
        f"comparator failed with status {done.code}: {printable(done.stderr[-1000:].strip())}\n"
        f"Check that it was built for this Lean: {INSTALL}"
    )
