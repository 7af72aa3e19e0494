"""The construction loop: do what the policy says next, several steps at a time, until it stops."""

import asyncio
from collections.abc import Coroutine

from blocks.meter import OverBudget
from flows.theory.derived.compression import compress_after_main_theorem
from flows.theory.model.policy import Policy, Step, Stop, next_step
from flows.theory.session import hold_session
from flows.theory.steps.posing import Shelved
from flows.theory.steps.proving import Provers, settle
from flows.theory.steps.theorizing import Theorizing

#: So many attempts that end in a fault, and the fault is not the problems'.
_MOST_SHELVED = 3
#: In seconds. A run that is recording something hears of the user's steering at once.
_HEED_EVERY = 2.0


async def grow(theorizing: Theorizing, provers: Provers, policy: Policy) -> str:
    """Returns why it stopped."""
    theory = theorizing.theory
    running: dict[asyncio.Task[None], Step] = {}

    def attempted(problem_id: str) -> bool:
        return any(it.kind == "attempt" and it.about == problem_id for it in running.values())

    def perform(step: Step) -> Coroutine[None, None, None]:
        match step.kind:
            case "user_seed":
                return theorizing.take_seed(step.about)
            case "seed":
                return theorizing.seed()
            case "attempt":
                return settle(theory, provers, step.about, step.turn)
            case "follow_up":
                return theorizing.follow_up(step.about)
            case "refresh":
                return theorizing.refresh(step.answers)
            case "session":
                return hold_session(theorizing, provers, step.answers, attempted)
            case "expand":
                return theorizing.expand(step.about)
            case "compress":
                return compress_after_main_theorem(theory, theorizing.reviewer)

    shelved: set[str] = set()
    stop: Stop | None = None
    try:
        while running or not stop:
            decision = stop or next_step(theory.state, policy, running.values(), shelved)
            if isinstance(decision, Step):
                running[asyncio.create_task(perform(decision))] = decision
                continue
            stop = decision
            if not running:
                continue
            done, _ = await asyncio.wait(
                running, timeout=_HEED_EVERY, return_when=asyncio.FIRST_COMPLETED
            )
            if not done:
                await theory.heed()
            for task in done:
                del running[task]
                try:
                    task.result()
                except OverBudget:
                    stop = Stop(f"reached the cap of ${theory.context.meter.cap:.2f}")
                except Shelved as fault:
                    shelved.add(fault.problem_id)
                    if len(shelved) >= _MOST_SHELVED:
                        raise
                    theory.progress.tell(f"warning: {fault}")
        return stop.reason
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
