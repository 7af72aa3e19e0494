"""The policy and the fold, driven by a simulated theorist and prover."""

import functools
import json
from dataclasses import dataclass, field

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from blocks.theorists.theorist import Conjecture
from flows.theory.model import events as e
from flows.theory.model.policy import Policy, Step, Stop, admit, candidate, free_name, next_step
from flows.theory.model.state import State, apply
from lean.syntax.statement import Statement, Unfit
from warehouse.records import now

PRIORITIES = ["high", "medium", "low"]

policies = st.builds(
    Policy,
    main_every=st.integers(1, 5),
    refresh_every=st.integers(1, 5),
    max_theorems=st.none() | st.integers(0, 15),
    parallel=st.integers(1, 4),
)


def proposal(number, priority="medium", restates=None):
    conjecture = Conjecture(name=f"law{number % 7}", statement=f"P {number}", priority=priority)
    return conjecture, Statement(f": P {number}", f"print{number}", restates)


@dataclass
class Simulation:
    policy: Policy
    chance: object
    state: State = field(default_factory=State)
    events: list = field(default_factory=list)
    #: Each step that was started, with the state and the other steps at that moment.
    started: list = field(default_factory=list)

    def record(self, event):
        self.events.append(event)
        self.state = apply(self.state, event)

    def proposals(self, most):
        pick = self.chance
        count = pick.randint(0, most)
        return [proposal(pick.randrange(30), pick.choice(PRIORITIES)) for _ in range(count)]

    def settle(self, problem_id, is_main):
        name = self.state.problems[problem_id].conjecture.name
        theorem = e.Theorem(
            name=name, statement="", doc="", uses=(), proof_size=1, proved_at=now(), is_main=is_main
        )
        passage = e.Passage(text="", names=(name,), theorems=(theorem,))
        proved = e.Proved(problem_id=problem_id, attempt_id="a", passage=passage)
        others = [
            e.Refuted(problem_id=problem_id, attempt_id="a", disproof=""),
            e.Failed(problem_id=problem_id),
            e.Failed(problem_id=problem_id),
            e.Failed(problem_id=problem_id, strike=False),
        ]
        self.record(self.chance.choice([proved] * 4 + others))

    def finish(self, step):
        state = self.state
        match step.kind:
            case "seed":
                self.record(admit(state, "seed", "", self.proposals(12)))
            case "follow_up":
                self.record(admit(state, "follow_up", step.about, self.proposals(2)))
            case "expand":
                self.record(admit(state, "expansion", step.about, self.proposals(12)))
            case "attempt":
                self.settle(step.about, is_main=False)
            case "refresh":
                ranks = {each: self.chance.choice(PRIORITIES) for each in state.pool}
                self.record(e.Refreshed(priorities=ranks, answers=step.answers))
            case "compress":
                self.record(e.Compressed(passages=None))
            case "session" if state.session:
                self.settle(state.session.problem_id, is_main=True)
            case "session":
                chosen = next((candidate(state, *each) for each in self.proposals(1)), None)
                self.record(e.SessionOpened(candidate=chosen, answers=step.answers))

    def run(self):
        """Steps end in any order, and now and then a crash loses all that are running."""
        running = []
        for _ in range(5000):
            decision = next_step(self.state, self.policy, running)
            if isinstance(decision, Stop):
                assert not running
                return decision
            if isinstance(decision, Step):
                self.started.append((decision, self.state, tuple(running)))
                running.append(decision)
            elif len(self.events) % 11 == 10 and self.chance.random() > 0.7:
                running.clear()
            else:
                self.finish(running.pop(self.chance.randrange(len(running))))
        raise AssertionError("the run does not end")


def simulated(test):
    @settings(max_examples=120)
    @given(policies, st.randoms(use_true_random=True))
    def check(policy, chance):
        simulation = Simulation(policy, chance)
        test(simulation, simulation.run())

    check.__name__ = test.__name__
    return check


@simulated
def test_a_run_stops_exactly_at_its_limit_or_with_nothing_left(run, stop):
    limit = run.policy.max_theorems
    if "limit" in stop.reason:
        assert run.state.theorem_count == limit
    else:
        assert not run.state.pool and not run.state.owes_follow_ups
        assert limit is None or run.state.theorem_count < limit


@simulated
def test_the_highest_priority_is_attempted_first_and_never_twice_at_once(run, _):
    for step, state, running in run.started:
        if step.kind == "attempt":
            busy = [other.about for other in running if other.kind == "attempt"]
            ranks = {each.id: PRIORITIES.index(each.conjecture.priority) for each in state.open}
            assert step.about not in busy and len(busy) < run.policy.parallel
            assert ranks[step.about] == min(ranks[each] for each in ranks if each not in busy)


@simulated
def test_a_problem_leaves_the_pool_at_its_second_failure(run, _):
    for problem in run.state.problems.values():
        assert problem.failures <= 2
        assert (problem.status == "dropped") == (problem.failures == 2 or problem.tries == 5)
        assert (problem.id in run.state.pool) == (problem.status == "open")


@simulated
def test_no_statement_and_no_theorem_name_comes_twice(run, _):
    prints = [problem.fingerprint for problem in run.state.problems.values()]
    names = [theorem.name for theorem in run.state.theorems]
    assert len(set(prints)) == len(prints) and len(set(names)) == len(names)


@simulated
def test_no_session_or_refresh_is_skipped(run, stop):
    state, policy = run.state, run.policy
    mains = sum(theorem.is_main for theorem in state.theorems)
    due = (state.theorem_count - mains) // policy.main_every
    assert state.sessions == due or ("limit" in stop.reason and state.sessions < due)
    periodic = state.theorem_count // policy.refresh_every
    assert max(periodic, mains) <= state.refreshes <= periodic + mains


@simulated
def test_each_main_theorem_is_expanded_once_into_at_most_five(run, _):
    mains = [event.problem_id for event in run.events if is_main_proof(event)]
    expansions = [each for each in run.events if getattr(each, "origin", "") == "expansion"]
    assert [each.cause for each in expansions] == mains
    assert all(len(each.admitted) <= 5 for each in expansions)


def is_main_proof(event):
    return event.kind == "proved" and event.passage.theorems[0].is_main


@simulated
def test_the_stored_events_give_the_same_state(run, _):
    stored = TypeAdapter(list[e.Event])
    replayed = stored.validate_json(stored.dump_json(run.events))
    assert functools.reduce(apply, replayed, State()) == run.state


def test_a_plan_that_was_stored_with_its_avoided_lemmas_in_prose_means_the_same():
    prose = "Use `a`.\nDo not cite `D.b`, `D.c`; they are to become its corollaries."
    read = TypeAdapter(e.Event).validate_json
    old = read(json.dumps({"kind": "planned", "plan": prose}))
    assert (old.plan, old.avoid) == ("Use `a`.\n", ("D.b", "D.c"))
    assert read(e.Planned(plan=prose, avoid=()).model_dump_json()).avoid == ()


def test_the_ill_formed_and_the_known_are_declined():
    unfit = (proposal(1)[0], Unfit("no"))
    event = admit(State(), "seed", "", [unfit, proposal(2, restates="known"), proposal(3)] * 2)
    assert [problem.conjecture.statement for problem in event.admitted] == ["P 3"]
    assert len(event.declined) == 5


def test_a_backlog_from_another_setting_gives_one_session():
    step = next_step(State(new_lemmas=99), Policy(main_every=4))
    assert step.kind == "session" and 99 - step.answers < 4


@given(st.text(), st.sets(st.sampled_from(["law", "law_2", "a", "a_2"])))
def test_any_wish_gives_a_free_identifier(wish, taken):
    name = free_name(wish, taken)
    assert name not in taken and name.replace("'", "").isidentifier()
