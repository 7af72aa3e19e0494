"""A construction of `FOLDER` whose prover asks standard input before it pays and before it proves.

It prints `NAME pays` and `NAME proves`, and goes on at each line that it reads.
"""

import asyncio
import sys
from pathlib import Path

from flows.theory.flow import construct
from tests.flows.theory import scripted
from tests.warehouse.samples import call

script = scripted.install(dict.__setitem__)
script.seeds = [scripted.law(number) for number in range(1, 6)]


async def pause(before):
    print(script.attempted[-1], before, flush=True)
    await asyncio.to_thread(sys.stdin.readline)


async def solve(job):
    await pause("pays")
    await job.trace.called(call(1.0))
    await pause("proves")
    return scripted.by(scripted.BY_OMEGA)(job)


script.solutions = {law.name: solve for law in script.seeds}
asyncio.run(construct(Path(sys.argv[1]), parallel=1))
