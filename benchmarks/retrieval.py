"""What the index costs, and how a warm novelty check and a warm search grow with the imports.

python -m benchmarks.retrieval [--rounds 5]
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from unittest import mock

from lean.retrieval import index
from lean.runtime.programs import program
from lean.runtime.project import Project, open_project
from lean.runtime.toolchain import find_sandbox
from lean.syntax.challenge import Challenge, Prelude
from lean.syntax.statement import Statement, freeze
from lean.tools.searching import Search
from lean.tools.tool import Workspace
from lean.workbench import open_workbench

HEADERS = {"Init": "", "Lean and Std": "import Lean\nimport Std\n"}
STATEMENTS = (
    "∀ a b : Nat, a * a + b = b + a * a",
    "∀ a b : Nat, a ≤ b → a * a ≤ b * b + a",
    "∀ l : List Nat, (l.rotateLeft 2).length = l.length",
    "∀ (l : List Nat) (a : Nat), a ∈ l → a ∈ (l ++ l).reverse",
    "∀ a b : Bool, (a && b || a) = a",
)
SEARCHES = {
    "by name": [Search(name=it) for it in ("list reverse append", "gcd comm", "size insert")],
    "by pattern": [
        Search(patterns=[it])
        for it in ("List.length (_ ++ _)", "?a * ?b = ?b * ?a", "_ ∣ _ → (_ : Nat) ≤ _")
    ],
    "by goal": [Search(goal=it) for it in STATEMENTS],
}


async def cost(project: Project, folder: Path) -> None:
    await program(project.toolchain, index.INDEXER)
    started = time.perf_counter()
    with mock.patch.object(index, "cache_folder", lambda: folder):
        (shard,) = await index.shards(project)
    seconds = time.perf_counter() - started
    docs = index.docs_of(shard)
    size = (shard.stat().st_size + docs.stat().st_size) / 2**20
    print(
        f"index: {len(docs.read_bytes().splitlines())} declarations, {seconds:.1f} s, {size:.0f} MB"
    )


async def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        project = await open_project(folder, await find_sandbox())
        await cost(project, folder)
        (folder / "Empty.lean").touch()
        times: dict[tuple[str, str], list[float]] = defaultdict(list)
        async with open_workbench(project, len(HEADERS)) as lean:
            # In turns, so that a change of load falls on both. The first round warms.
            for _ in range(rounds + 1):
                for label, header in HEADERS.items():
                    prelude = Prelude(header)
                    challenge = Challenge("", (), prelude=prelude)
                    workspace = Workspace(folder, folder / "Empty.lean", challenge, lean, lean.pool)
                    await lean.pool.check("", prelude=prelude, plain=True)
                    started = time.perf_counter()
                    for term in STATEMENTS:
                        assert isinstance(await freeze(lean.pool, prelude, term), Statement)
                    times["novelty", label].append(
                        (time.perf_counter() - started) / len(STATEMENTS)
                    )
                    for kind, searches in SEARCHES.items():
                        started = time.perf_counter()
                        for search in searches:
                            await search.run(workspace)
                        times[kind, label].append((time.perf_counter() - started) / len(searches))
    for kind in ("novelty", *SEARCHES):
        small, large = (1000 * statistics.median(times[kind, label][1:]) for label in HEADERS)
        first = " and ".join(f"{1000 * times[kind, label][0]:.0f}" for label in HEADERS)
        warm = f"Init {small:4.0f} ms, Lean and Std {large:4.0f} ms: {large / small:.2f}×"
        print(f"{kind:11} {warm} (first round {first} ms)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    asyncio.run(main(parser.parse_args().rounds))
