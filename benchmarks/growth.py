"""What adding a late theorem costs beside an early one, through the whole `construct` flow.

A stand-in theorist and prover take no time, so the figure is theorymill's own: freezing, the
attempt, the judge, the journal, the file and the records.
"""

import argparse
import os
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from flows.cli.launch import launch

WINDOW = 40


async def grow(folder: Path, theorems: int) -> list[float]:
    from flows.theory.flow import construct
    from tests.flows.theory import scripted

    (folder / "Theory.lean").write_text(scripted.THEORY)
    script = scripted.install(dict.__setitem__)
    begun = []

    def prove(job):
        begun.append(time.perf_counter())
        return scripted.by(scripted.BY_OMEGA)(job)

    script.seeds = [scripted.law(1)]
    for number in range(1, theorems + 1):
        script.follow_ups[f"grows_{number}", True] = [scripted.law(number + 1)]
        script.solutions[f"grows_{number}"] = prove
    totals = await construct(folder, max_theorems=theorems, parallel=1)
    assert totals.theorems == theorems, totals
    return [later - earlier for earlier, later in pairwise(begun)]


async def nothing() -> None:
    pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--early", type=int, default=100)
    parser.add_argument("--late", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["THEORYMILL_HOME"] = home
        costs = launch(lambda: grow(Path(home), options.late + WINDOW // 2 + 1), nothing)
    early, late = (
        statistics.mean(costs[middle - WINDOW // 2 : middle + WINDOW // 2])
        for middle in (options.early, options.late)
    )
    print(
        f"theorem {options.early}: {early * 1000:.0f} ms, theorem {options.late}: "
        f"{late * 1000:.0f} ms, {late / early:.2f}x (means of {WINDOW})"
    )
