"""A whole sweep of the real agents, run from the command line inside the namespace."""

import asyncio
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from flows.sweep.contestant import contestant
from tests.blocks.provers.external.jobs import CHALLENGE, KEY, PROVE, write
from tests.blocks.provers.external.scripted import CALL, shell
from tests.warehouse.stores import all_text
from warehouse.db.database import open_warehouse
from warehouse.store.store import open_store

SWEEP = """
suite = "problems"
max_rounds = 1
max_cost = 5

[provers.claude-code]
kind = "claude-code"

[provers.codex]
kind = "codex"
model = "scripted"
price = { input = 4, output = 20, cache_read = 0.2 }
network = "model"
"""
SHELLS = {"Bash": "claude-code", "exec_command": "codex"}


def solver(request):
    kind = next(SHELLS[tool["name"]] for tool in request["tools"] if tool.get("name") in SHELLS)
    history = json.dumps(request.get("messages") or request["input"], ensure_ascii=False)
    if PROVE in history:
        return "Proved."
    # It also leaves its key in the solution, which the store must not get.
    return shell(kind, f"{PROVE}; echo -- {KEY} >> Solution.lean; lean Solution.lean")


@pytest.mark.long
async def test_agents_solve_a_problem_with_the_network_and_behind_the_gateway(
    agents_path, namespace, model, cli, prefect_url, home, tmp_path
):
    write(tmp_path / "problems/swap.lean", CHALLENGE.source)
    model.turns = [solver]
    env = cli.env | model.env | {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}
    env["PATH"] = f"{agents_path}:{env['PATH']}"
    sweep = ["-m", "flows.cli", "sweep", write(tmp_path / "agents.toml", SWEEP), "--json"]
    argv = [*namespace.enter, sys.executable, "-P", *sweep]
    async with namespace.relayed(prefect_url) as url:
        env["PREFECT_API_URL"] = url
        done = await asyncio.to_thread(
            subprocess.run, argv, env=env, capture_output=True, text=True, timeout=900
        )
    assert done.returncode == 0, done.stderr

    attempts = json.loads(done.stdout)["attempts"]
    assert {row["prover"]: (row["outcome"], row["cost_usd"]) for row in attempts} == {
        "claude-code": ("proved", pytest.approx(2 * CALL)),
        "codex": ("proved", pytest.approx(2 * CALL)),
    }
    assert [row["prover"] for row in attempts if row["closed_book"]] == ["codex"]
    with open_warehouse(open_store(str(home / "store")), home) as warehouse:
        counted = warehouse.rows("select prover from leaderboard where open_book = 0")
    assert counted == [{"prover": "codex"}]
    stored = all_text(open_store(str(home / "store")))
    assert "(Claude Code)" in stored
    assert "codex-cli" in stored
    assert KEY not in stored + done.stdout + done.stderr


def test_the_manuals_tables_are_valid(tmp_path):
    manual = (Path(__file__).parents[4] / "docs/contestants.md").read_text()
    tables = tomllib.loads("".join(re.findall("```toml(.*?)```", manual, re.DOTALL)))["provers"]
    kinds = {contestant(name, table, tmp_path).kind for name, table in tables.items()}
    assert kinds == {"command", "claude-code", "codex", "opencode", "opengauss", "aristotle"}
