"""A warm check beside a cold `lake env lean`, and a worker's memory over many checks."""

import argparse
import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from lean.runtime.pool import Pool
from lean.runtime.project import Project, open_project
from lean.runtime.toolchain import find_sandbox

HEADERS = {"no imports": "", "import Lean": "import Lean\n"}


def lemma(number: int) -> str:
    """Each is new, so that nothing of an earlier check can be taken over."""
    return f"theorem t{number} (a b : Nat) : a + b + {number} = {number} + b + a := by omega\n"


async def cold(project: Project, source: str) -> float:
    file = project.root / "Check.lean"
    file.write_text(source)
    started = time.perf_counter()
    done = await project.lake("env", "lean", file)
    assert done.code == 0, done.output
    return time.perf_counter() - started


async def warm(pool: Pool, source: str) -> float:
    started = time.perf_counter()
    check = await pool.check(source)
    assert check.clean and not check.reused, check
    return time.perf_counter() - started


async def main(checks: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lakefile.toml").write_text('name = "bench"\n')
        project = await open_project(Path(folder), await find_sandbox())
        for label, header in HEADERS.items():
            slow = statistics.median([await cold(project, header + lemma(n)) for n in range(7)])
            async with Pool(project, 1) as pool:
                times, memory = [], []
                for number in range(1, checks + 1):
                    times.append(await warm(pool, header + lemma(number)))
                    if number in (checks // 10, checks):
                        memory.append(pool.memory_mb())
            quick = statistics.median(times)
            print(
                f"{label}: cold {slow * 1000:.0f} ms, warm {quick * 1000:.1f} ms, "
                f"{slow / quick:.0f}x; memory {memory[0]:.0f} MB after {checks // 10} checks, "
                f"{memory[1]:.0f} MB after {checks}, {memory[1] / memory[0]:.2f}x"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=2000)
    asyncio.run(main(parser.parse_args().checks))
