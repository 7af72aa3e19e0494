"""Proves the sorried theorems of one file, with any prover."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path

from blocks.meter import Meter
from blocks.settings import Settings
from flows.attempt import Assignment, Result, RunContext, attempt, stored_result
from flows.duration import seconds
from flows.in_place.summary import Choice
from flows.provers import Tables
from flows.reopening import may_go_on, reopen
from flows.runs import DEFAULT_CAP, check_cap, recorded, sandbox_for
from flows.service.cancellation import cancellable
from flows.service.lease import holding
from flows.service.supervised import supervised_flow
from lean.conditional import lacks_only_proofs
from lean.errors import BadInput
from lean.judge.judge import Judge
from lean.runtime.project import open_project
from lean.runtime.scratch import scratch_folder
from lean.runtime.user_modules import compile_imports
from lean.syntax.challenge import Challenge, digest
from lean.syntax.sorries import shown
from lean.syntax.source import read_text
from lean.syntax.statement import Unfit
from lean.syntax.targets import challenge_of
from lean.workbench import open_workbench
from warehouse.records import Run, now
from warehouse.store.recorder import Recorder


class Proved(Result):
    #: Of each target, by name.
    outcomes: dict[str, str]


@supervised_flow("prove", about="file", persist_result=False)
async def prove(
    file: str,
    prover: str = "symbolic",
    max_time: str = "1h",
    max_cost: float | None = None,
    prompts: str | None = None,
    no_sandbox: bool = False,
    config: str | None = None,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
) -> tuple[int, Proved]:
    """Prove the sorried theorems of a Lean file. The file itself is not changed."""
    path, settings, timeout = Path(file).resolve(), Settings(), seconds(max_time)
    source, tables = read_text(path), Tables.read(Path(config) if config else None, path.parent)
    named = tables.named(prover)
    worker = named.prover
    check_cap(max_cost)
    cap = DEFAULT_CAP if max_cost is None and worker.paid else max_cost
    versions = await worker.preflight()
    project = await open_project(
        path.parent, await sandbox_for(no_sandbox), settings.lean_memory_mb
    )
    setup = worker.model_dump(mode="json")
    run = Run(
        kind="prove",
        name=path.name,
        started_at=now(),
        config={"prover": prover, "settings": setup, "max_time": max_time, "max_cost": cap},
        versions=versions | {"lean": project.toolchain.version},
    )
    subject = f"prove-{digest(str(path))[:12]}"
    with scratch_folder() as scratch:
        project = await compile_imports(project, path, scratch)
        async with cancellable(), open_workbench(project, settings.workers) as lean:
            # A file from anywhere can run code, so it gets a worker that nothing else uses.
            async with lean.pool.private() as pool:
                challenge = await challenge_of(pool, source)
            if isinstance(challenge, Unfit):
                raise BadInput(f"{file} cannot be proved. {challenge.reason}")
            challenge = _chosen(challenge, Choice.of(only, skip))
            # A kind's other settings are defaults, and a new one must not make users pay again.
            who = named.stamp if prover in tables.tables else prover
            chosen = [challenge.targets] if only or skip else []
            work = digest(repr((source, who, setup.get("model"), *chosen)))[:16]
            folder = f"proofs/{subject}/{work}"

            async def stands(result: Result) -> bool:
                """The library below the file may have changed since."""
                left = result.solution, result.modules
                return (await lean.judge.rule(challenge, *left, disproof=True)).accepted

            async with (
                recorded(subject, run) as opened,
                holding(opened.recorder.store, f"{folder}/lease", f"A proof of {path.name}"),
            ):
                trial, earlier = await next_trial(opened.recorder, folder, stands, timeout)
                spent = await opened.recorder.spent(earlier.attempt_id) if earlier else 0.0
                _announce(challenge.targets, earlier, cap if worker.paid else None, spent)
                assignment = Assignment(
                    key=f"{folder}/{trial}",
                    problem=path.stem,
                    challenge=challenge,
                    prover_name=prover,
                    prover=worker,
                    timeout=timeout,
                    trial=trial,
                    prompts=Path(prompts) if prompts else named.prompts,
                )
                result = await attempt(
                    RunContext(lean, opened.recorder, Meter(cap, spent)), assignment
                )
                opened.stop_reason = result.outcome
                outcomes = await _outcomes(lean.judge, challenge, result)
                return trial, Proved(**dict(result), outcomes=outcomes)


def _chosen(challenge: Challenge, choice: Choice) -> Challenge:
    known = [shown(name) for name in challenge.targets]
    theorems, definitions = (
        tuple(name for name in names if choice.takes((shown(name),), known))
        for names in (challenge.theorems, challenge.definitions)
    )
    if choice.unmatched:
        raise BadInput(f"{choice.complaint} Choose from: {', '.join(known)}.")
    if not (theorems or definitions):
        raise BadInput("--only and --skip leave nothing to prove. Choose otherwise.")
    return replace(challenge, theorems=theorems, definitions=definitions)


async def _outcomes(judge: Judge, challenge: Challenge, result: Result) -> dict[str, str]:
    """Where the whole is not proved, each target is judged by itself."""
    refuted = result.outcome == "refuted"
    outcomes: dict[str, str] = dict.fromkeys(
        challenge.targets, "unproved" if refuted else result.outcome
    )
    # Otherwise it does not build or changes a statement, and is of no use as a file.
    is_sound = refuted or (result.verdict and lacks_only_proofs(result.verdict))
    if result.outcome != "proved" and is_sound and result.solution != challenge.source:
        filled: tuple[str, ...] = ()
        for name in (*challenge.definitions, *challenge.theorems):
            theorems = (name,) if name in challenge.theorems else ()
            definitions = filled if theorems else (*filled, name)
            alone = replace(challenge, theorems=theorems, definitions=definitions)
            verdict = await judge.rule(alone, result.solution, result.modules, disproof=refuted)
            if verdict.accepted:
                outcomes[name] = "proved" if verdict.claim == "proof" else "refuted"
                filled = definitions
    return {shown(name): outcome for name, outcome in outcomes.items()}


async def next_trial(
    recorder: Recorder, folder: str, stands: Callable[[Result], Awaitable[bool]], timeout: float
) -> tuple[int, Result | None]:
    """The trial that is unfinished or whose proof still stands, and what is kept of it."""
    trial, last = 1, None
    while (result := await stored_result(recorder, f"{folder}/{trial}")) and result.final:
        if result.outcome in ("proved", "refuted") and await stands(result):
            break
        trial, last = trial + 1, result
    if not result and last and may_go_on(last, timeout):
        await reopen(recorder, f"{folder}/{trial - 1}")
        return trial - 1, last.model_copy(update={"final": False})
    return trial, result


def _announce(
    targets: tuple[str, ...], earlier: Result | None, cap: float | None, spent: float
) -> None:
    if earlier and earlier.final:
        print("An earlier run settled this file.", file=sys.stderr)
        return
    doing = "Going on with" if earlier else "Proving"
    money = "" if cap is None else f" The cap is ${cap:.2f}, of which ${spent:.2f} is spent."
    print(f"{doing} {', '.join(map(shown, targets))}.{money}", file=sys.stderr)
