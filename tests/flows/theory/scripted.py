"""A theorist and a prover that follow a script, so that the loop's tests control what happens.
Lean and the judge are the real ones."""

import asyncio
from dataclasses import dataclass, field

from blocks.provers import registry
from blocks.provers.prover import Prover
from blocks.theorists.theorist import Conjecture, Plan, Theorist
from flows.theory import options
from lean.errors import Refused

THEORY = """\
namespace Twice
def double (n : Nat) : Nat := n + n
end Twice
"""
#: After an edit. Tests that share a text share its Lean processes.
EXTENDED = f"{THEORY}namespace More\ndef three := 3\nend More\n"
TRIPLED = THEORY.replace(
    "n + n\n",
    "n + n + n\ndef quad (n : Nat) := double (double n)\ndef Large (k) := 9 < double k\n",
)
BY_OMEGA = "simp only [double] <;> omega"


def law(number, **more):
    statement = f"∀ n : Nat, double n < double (n + {number})"
    return Conjecture(
        **{"name": f"grows_{number}", "statement": statement, "doc": "It grows."} | more
    )


@dataclass
class Script:
    seeds: list = field(default_factory=list)
    candidates: list = field(default_factory=list)
    expansion: list = field(default_factory=list)
    follow_ups: dict = field(default_factory=dict)
    #: By theorem name: a function of the job that gives the solution. By default `BY_OMEGA`.
    solutions: dict = field(default_factory=dict)
    #: Where the paid prover does otherwise.
    paid_solutions: dict = field(default_factory=dict)
    attempted: list = field(default_factory=list)
    plans: list = field(default_factory=list)
    efforts: dict = field(default_factory=dict)
    avoid: tuple = ()
    #: For the paid theorist: what it offers in reviews, and what it is asked and told.
    revisions: list = field(default_factory=list)
    followed_up: list = field(default_factory=list)
    failed: list = field(default_factory=list)
    complaints: list = field(default_factory=list)


SCRIPT = Script()


class ScriptedTheorist(Theorist):
    async def seed(self, view):
        return SCRIPT.seeds

    async def follow_up(self, view, settled, holds):
        return SCRIPT.follow_ups.get((settled.name, holds), [])

    async def formalize(self, view, prose):
        return None

    async def prioritize(self, view):
        return {}

    async def suggest(self, view):
        return SCRIPT.candidates.pop(0) if SCRIPT.candidates else None

    async def plan(self, view, candidate):
        return Plan(f"Unfold, for {candidate.name}.", SCRIPT.avoid)

    async def expand(self, view, main_theorem):
        return SCRIPT.expansion


class PaidTheorist(ScriptedTheorist):
    paid = reviews = True

    async def follow_up(self, view, settled, holds):
        SCRIPT.followed_up.append(settled.name)
        raise Refused("The model refused.")

    async def suggest(self, view):
        SCRIPT.failed = [(each.name, why) for each, why in view.failed]
        return await super().suggest(view)

    async def review(self, view, chapter):
        if SCRIPT.revisions:
            SCRIPT.complaints.append(await chapter.offer(SCRIPT.revisions.pop(0)))


class ScriptedProver(Prover):
    learns = False

    async def work(self, job):
        await self.follow(job)

    async def follow(self, job, solve=None):
        name = job.challenge.theorems[0].removeprefix("Derived.")
        SCRIPT.attempted.append(name)
        SCRIPT.efforts.setdefault(name, []).append(job.effort)
        SCRIPT.plans.append(job.guidance)
        solve = solve or SCRIPT.solutions.get(name, lambda job: by(BY_OMEGA)(job))
        solution = solve(job)
        job.solution.write_text(await solution if asyncio.iscoroutine(solution) else solution)


class PaidProver(ScriptedProver):
    paid = True

    async def work(self, job):
        SCRIPT.attempted.append("paid")
        name = job.challenge.theorems[0].removeprefix("Derived.")
        await self.follow(job, SCRIPT.paid_solutions.get(name))


def by(tactic, before="", after=""):
    return lambda job: before + job.challenge.source.replace("sorry", tactic) + after


def install(setitem):
    vars(SCRIPT).update(vars(Script()))
    setitem(registry.KINDS, "symbolic", f"{__name__}:ScriptedProver")
    setitem(options._THEORISTS, "symbolic", f"{__name__}:ScriptedTheorist")
    setitem(registry.KINDS, "claude", f"{__name__}:PaidProver")
    setitem(options._THEORISTS, "claude", f"{__name__}:PaidTheorist")
    return SCRIPT
