"""The bundled suite: every problem is true, and it sweeps with no key."""

import json
import shutil
from pathlib import Path

import pytest

import lean
from flows.sweep.plan import load
from flows.sweep.results.published import formalqualbench
from flows.sweep.suites.challenges import pose
from lean.runtime.project import open_project
from tests.warm import warm_workbench

SUITES = Path(lean.__file__).parent / "examples" / "suites"
PROOFS = Path(__file__).parent / "proofs"


@pytest.fixture
def classics(tmp_path):
    return Path(shutil.copytree(SUITES / "classics", tmp_path / "my classics")) / "sweep.toml"


async def test_the_judge_accepts_a_proof_of_every_problem(classics, project, tmp_path):
    sweep = load(classics)
    opened = await open_project(sweep.suite, project.sandbox)
    posed = await pose(opened, sweep.problems, tmp_path, 1)
    assert posed.keys() == {file.stem for file in PROOFS.iterdir()} and len(posed) >= 12
    async with warm_workbench(posed["CantorTheorem"].project) as bench:
        for name, each in posed.items():
            assert each.challenge.theorems == (f"{name}.MainTheorem",)
            proof = (PROOFS / f"{name}.lean").read_text(encoding="utf-8")
            solution = each.challenge.source.replace("  sorry\n", proof)
            verdict = await bench.judge.rule(each.challenge, solution)
            assert verdict.accepted, (name, verdict.detail)


@pytest.mark.long
async def test_it_sweeps_with_no_key_and_exports_what_an_empty_home_confirms(classics, flow_cli):
    chosen = ["--problem", "Gauss*"]
    shown = (await flow_cli("sweep", classics, *chosen, "--published")).stdout
    lines = [line.split() for line in shown.splitlines()]
    assert ["symbolic", "1", "/", "1"] in [line[:4] for line in lines]
    assert "OpenGauss (published) 8 / 23 n/a $24.93 1h 48m n/a n/a" in map(" ".join, lines)
    counted = await flow_cli("sql", "select prover, solved from leaderboard", "--json")
    assert json.loads(counted.stdout) == [{"prover": "symbolic", "solved": 1}]
    result = classics.parent / "result"
    assert "confirms 1 of 1" in (await flow_cli("export", classics, "-o", result)).stdout
    flow_cli.env["THEORYMILL_HOME"] = str(classics.parent / "empty")
    judges = "both" if shutil.which("comparator") else "builtin"
    await flow_cli("judge", *(result / "solves").iterdir(), "--judge", judges)


def test_the_published_tables_agree_with_each_other():
    figures = formalqualbench()
    assert len(figures.solvers) == figures.problems
    assert sum(figures.solvers.values()) == sum(agent.solved for agent in figures.agents)


def test_the_example_for_formalqualbench_fits_a_checkout(tmp_path):
    for name in formalqualbench().solvers:
        main = tmp_path / "FormalQualBench" / "FormalQualBench" / name / "Main.lean"
        main.parent.mkdir(parents=True)
        main.write_text("theorem MainTheorem : True := sorry")
    sweep = load(Path(shutil.copy(SUITES / "formalqualbench" / "sweep.toml", tmp_path)))
    assert [each.kind for each in sweep.contestants] == ["claude", "blueprint", "claude-code"]
    assert len(sweep.problems) == 23
