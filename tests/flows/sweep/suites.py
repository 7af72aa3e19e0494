"""Small suites and sweep files for tests."""

import asyncio
import json
from contextlib import nullcontext, suppress

import psutil

from tests.messages.script import solve

#: Replaces each `sorry` with `omega`.
HONEST = ["sed", "-i", "s/sorry/omega/", "Solution.lean"]
IDLE = ["true"]


def theorem(number):
    return f"theorem t{number} (n : Nat) : n + {number} = {number} + n := by\n  sorry\n"


DOUBLE = """import Bench.Defs
def Goal (n : Nat) : Prop := quadruple n = 4 * n
theorem Double.MainTheorem (n : Nat) : Goal n := by
  sorry
"""
LAKE_PROJECT = {
    "dep/lakefile.toml": 'name = "dep"\n[[lean_lib]]\nname = "Dep"\n',
    "dep/Dep.lean": "def double (n : Nat) := n + n\n",
    "bench/lakefile.toml": (
        'name = "bench"\n[[require]]\nname = "dep"\npath = "../dep"\n'
        '[[lean_lib]]\nname = "Bench"\nleanOptions = { autoImplicit = false }\n'
    ),
    "bench/Bench.lean": "import Bench.Double.Main\nimport Bench.Answer\n",
    "bench/Bench/Defs.lean": "import Dep\ndef quadruple (n : Nat) := double (double n)\n",
    "bench/Bench/Answer.lean": (
        "import Bench.Defs\ntheorem answer (n : Nat) : quadruple n = 4 * n := by\n"
        "  simp only [quadruple, double]; omega\n"
    ),
    "bench/Bench/Bad.lean": "def bad : Nat := true\n",
    "bench/Bench/Double/Main.lean": DOUBLE,
    "bench/Bench/Unbound/Main.lean": "theorem u : x = x + 0 + Nat.zero := sorry\n",
    "bench/Bench/OnBad/Main.lean": "import Bench.Bad\n" + theorem(1),
    "bench/Bench/NoMathlib/Main.lean": "import Mathlib\n" + theorem(1),
}


def proving(asked):
    """A model that proves any problem of `easy_suite` in one reply, for a little over $1."""
    number = next(each for each in range(99) if f"theorem t{each} " in asked.opening)
    return solve(theorem(number).replace("sorry", "omega")).but(output_tokens=50_000)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="")
    return folder


def easy_suite(folder, size):
    return write(folder, {f"problems/p{number}.lean": theorem(number) for number in range(size)})


def command(argv, **keys):
    return {"kind": "command", "command": argv, **keys}


def sweep_file(folder, provers, **keys):
    def lines(table):
        return "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in table.items())

    tables = (f"[provers.{json.dumps(name)}]\n{lines(table)}" for name, table in provers.items())
    text = lines({"suite": "problems", "max_rounds": 1} | keys) + "".join(tables)
    return write(folder, {"sweep.toml": text}) / "sweep.toml"


def outcomes(document):
    return {(row["problem"], row["prover"]): row["outcome"] for row in document["attempts"]}


def attempt_ids(document):
    return {row["attempt_id"] for row in document["attempts"]}


def descendants(pid, word):
    """The processes under `pid` whose command line starts with `word`."""
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        try:
            if word in "".join(process.cmdline()[:1]):
                found.append(process)
        except psutil.Error:
            continue
    return found


def pull_the_plug(process):
    with suppress(psutil.NoSuchProcess):
        for each in (process.program, *descendants(process.program.pid, "")):
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


def keep_lean_warm(monkeypatch, workbench):
    """Sweeps of problems without imports or options use the session's Lean, and start none."""
    monkeypatch.setattr(
        "flows.sweep.dispatch.local.open_workbench", lambda *_: nullcontext(workbench)
    )
    monkeypatch.setattr(
        "flows.sweep.suites.challenges.Pool", lambda *_: nullcontext(workbench.pool)
    )


async def eventually(condition, patience=400):
    """The first true value of `condition`, which may be async."""
    async with asyncio.timeout(patience):
        while True:
            value = condition()
            if value := await value if asyncio.iscoroutine(value) else value:
                return value
            await asyncio.sleep(0.3)
