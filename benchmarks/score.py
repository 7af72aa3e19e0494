"""Which laws of an `Expected.lean` a `Derived.lean` states. `Score.lean` says what that means."""

import argparse
import asyncio
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lean.runtime.process import NO_SANDBOX, run
from lean.runtime.project import open_project

_DRIVER = """\
import Score
import Derived
import Expected
set_option maxHeartbeats 0
run_meta Score.report
"""


@dataclass(frozen=True)
class Law:
    name: str
    main: bool
    #: The number of the first theorem that states it.
    place: int | None


async def score(folder: Path, expected: Path) -> list[Law]:
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        sources = (folder / "Theory.lean", folder / "Derived.lean")
        for source in (*sources, Path(__file__).with_name("Score.lean")):
            shutil.copy(source, work)
        shutil.copy(expected, work / "Expected.lean")
        (work / "Driver.lean").write_text(_DRIVER)
        env = (await open_project(work, NO_SANDBOX)).toolchain.env | {"LEAN_PATH": scratch}
        for module in ("Theory", "Derived", "Expected", "Score", "Driver"):
            argv = [
                "lean",
                f"--root={work}",
                work / f"{module}.lean",
                "-o",
                work / f"{module}.olean",
            ]
            done = await run(argv, env=env, sandbox=NO_SANDBOX)
            if done.code:
                sys.exit(f"{module}.lean does not compile:\n{done.output}")
    return [Law(**each) for each in json.loads(done.output.splitlines()[-1])]


def summary(laws: list[Law]) -> str:
    def share(among: list[Law]) -> str:
        return f"{sum(law.place is not None for law in among)}/{len(among)}"

    return f"stated {share(laws)} (main {share([law for law in laws if law.main])})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds Theory.lean and Derived.lean")
    parser.add_argument("expected", type=Path)
    options = parser.parse_args()
    found = asyncio.run(score(options.folder, options.expected))
    print(summary(found), "; not stated", [law.name for law in found if not law.place])
