"""One round's job, for tests that call a prover without the judge."""

import asyncio
import time

from blocks.provers.prover import Job
from lean.syntax.challenge import Challenge

CHALLENGE = Challenge("theorem swap (a b : Nat) : a + b = b + a := by sorry\n", ("swap",))
PROOF = CHALLENGE.source.replace("sorry", "omega")
PROVE = "sed -i s/sorry/omega/ Solution.lean"
KEY = "dummy-key-0123456789"


def job_in(folder, workbench, trace, challenge=CHALLENGE, **more):
    folder.mkdir(exist_ok=True)
    (folder / "Solution.lean").write_text(challenge.source)
    return Job(challenge, folder, workbench, trace, time.monotonic() + 600, "memory", **more)


async def said(trace, *roles):
    await trace.recorder.flush()
    entries = await trace.recorder.transcript(trace.id)
    return "\n".join(entry.text for entry in entries if entry.role in roles)


async def rows(trace, table):
    await trace.recorder.flush()
    return sorted(await trace.recorder.rows(table), key=lambda row: row.at)


async def until(condition):
    async with asyncio.timeout(120):
        while not await condition():
            await asyncio.sleep(0.1)


def write(file, text, mode=0o755):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(mode)
    return file
