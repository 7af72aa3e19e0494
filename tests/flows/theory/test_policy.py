"""The policy and the fold, driven by a simulated theorist and prover."""

import functools
import json
from dataclasses import dataclass, field, replace

from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from blocks.theorists.theorist import Conjecture
from flows.theory.model import events as e
from flows.theory.model import turns
from flows.theory.model.policy import Policy, Step, Stop, admit, candidate, free_name, next_step
from flows.theory.model.state import State, apply
from flows.theory.options import Crew, Request
from lean.syntax.statement import Statement, Unfit
from warehouse.records import now

PRIORITIES = ["high", "medium", "low"]

policies = st.builds(
    Policy,
    main_every=st.integers(1, 5),
    refresh_every=st.integers(1, 5),
    max_theorems=st.none() | st.integers(0, 15),
    parallel=st.integers(1, 4),
    paid=st.booleans(),
)


def proposal(number, priority="medium", restates=None):
    conjecture = Conjecture(name=f"law{number % 7}", statement=f"P {number}", priority=priority)
    about = (f"f{number % 5}",)
    return conjecture, Statement(f": P {number}", f"print{number}", restates, "", about, about)


def proof_of(state, problem_id):
    name, is_main = state.problems[problem_id].conjecture.name, problem_id in state.plans
    theorem = e.Theorem(
        name=name, statement="", doc="", uses=(), proof_size=1, proved_at=now(), is_main=is_main
    )
    passage = e.Passage(text="", names=(name,), theorems=(theorem,))
    return e.Proved(problem_id=problem_id, attempt_id="a", passage=passage)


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

    def settle(self, problem_id, turn, seen):
        proved = proof_of(self.state, problem_id)
        others = [
            e.Refuted(problem_id=problem_id, attempt_id="a", disproof=""),
            *[turns.failure(self.state, problem_id, turn, seen, self.policy.paid)] * 5,
            e.Failed(problem_id=problem_id, strike=False, turn=turn),
        ]
        self.record(self.chance.choice([proved] * 4 + others))

    def finish(self, step):
        state = self.state
        before = next(then for each, then, _ in self.started if each is step)
        match step.kind:
            case "seed":
                self.record(admit(state, "seed", "", self.proposals(12)))
            case "follow_up":
                self.record(admit(state, "follow_up", step.about, self.proposals(2)))
            case "expand":
                self.record(admit(state, "expansion", step.about, self.proposals(12)))
            case "attempt":
                self.settle(step.about, step.turn, len(before.additions))
            case "refresh":
                ranks = {each: self.chance.choice(PRIORITIES) for each in state.pool}
                self.record(
                    e.Refreshed(
                        priorities=ranks, answers=step.answers, after_main=before.owes_refresh
                    )
                )
            case "compress":
                self.record(e.Compressed(passages=None))
            case "session" if step.about:
                turn = turns.session_turn(before, before.problems[step.about], self.policy.paid)
                self.settle(step.about, turn, len(before.additions))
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


def attempts(run):
    """Each with its problem, the state, and the problems that waited meanwhile."""
    for step, state, running in run.started:
        if step.kind == "attempt":
            busy = [other.about for other in running if other.kind in ("attempt", "session")]
            assert step.about not in busy and len(busy) < run.policy.parallel
            busy += [state.session.problem_id] if state.session else []
            waiting = [each for each in state.open if each.id not in busy]
            yield step.turn, state.problems[step.about], state, waiting


def rank(problem):
    return PRIORITIES.index(problem.conjecture.priority)


@simulated
def test_each_problem_gets_a_short_try_by_priority_before_any_gets_a_long_one(run, _):
    for turn, problem, state, waiting in attempts(run):
        untried = [rank(each) for each in waiting if not each.tried]
        if not problem.tried:
            assert turn == "short" and rank(problem) == min(untried)
        elif untried:
            assert run.policy.max_theorems is not None and rank(problem) < min(untried), state


@simulated
def test_a_try_is_repeated_only_with_lemmas_that_bear_on_it(run, _):
    for turn, problem, state, _waiting in attempts(run):
        if turn != "full" and problem.tried:
            assert frozenset(problem.subjects) in state.additions
            assert state.news[problem.id] if turn == "short" else problem.stale
        assert turn != "full" or problem.status == "open"


@simulated
def test_a_problem_leaves_the_pool_at_its_second_failure(run, _):
    for problem in run.state.problems.values():
        assert problem.failures <= 2
        if problem.status in ("open", "dropped"):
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
    assert state.new_theorems < policy.refresh_every and not state.owes_refresh
    assert state.new_lemmas < policy.main_every or "limit" in stop.reason
    assert state.refreshes <= state.theorem_count // policy.refresh_every + mains
    answered = sum(each.answers for each in run.events if each.kind == "session_opened")
    assert answered + state.new_lemmas == state.theorem_count - mains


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


def told(laws, can_prove, batch=100, **options):
    """The tries of a run, one step at a time. `can_prove` is given a law's number, the turn, and
    the numbers that are proved."""
    run, story, proved = Simulation(Policy(99, 99, parallel=1, **options), None), [], set()
    while isinstance(step := next_step(run.state, run.policy), Step):
        state = run.state
        if step.kind != "attempt":
            story += ["seed"] * (step.kind == "seed")
            new = laws[len(state.problems) :][:batch] if step.kind == "seed" else []
            run.record(admit(state, step.kind, step.about, new))
            continue
        number = int(state.problems[step.about].conjecture.statement.split()[1])
        story.append(f"{step.turn} {number}")
        if can_prove(number, step.turn, proved):
            proved.add(number)
            run.record(proof_of(state, step.about))
        else:
            run.record(turns.failure(state, step.about, step.turn, len(state.additions), False))
    return story, run.state


def test_the_theorist_speaks_while_hard_problems_wait():
    story, _ = told(list(map(proposal, range(4))), lambda n, *_: n == 3, batch=3)
    assert story[:7] == ["seed", "short 0", "short 1", "short 2", "full 0", "seed", "short 3"]


def test_a_high_problem_gets_a_full_try_before_the_theorists_next_batch():
    laws = [proposal(0, "high"), proposal(1, "high"), *map(proposal, (2, 3))]
    story, _ = told(laws, lambda n, *_: n == 3, batch=3)
    assert story[3:8] == ["short 2", "full 0", "full 1", "seed", "short 3"]


def test_once_the_theorist_offers_only_lesser_laws_the_better_ones_get_their_full_tries():
    laws = [*map(proposal, (0, 1)), *(proposal(number, "low") for number in range(2, 14))]
    story, _ = told(laws, lambda *_: False, batch=12)
    assert story[13:17] == ["full 0", "full 1", "seed", "short 12"]


def test_a_law_comes_back_with_its_lemma_and_not_with_another():
    story, state = told(list(map(proposal, range(6))), lambda n, _, known: n == 5 or 5 in known)
    assert story[1:8] == [f"short {number}" for number in (*range(6), 0)]
    assert "short 1" not in story[8:] and state.problems["p1"].failures == 0


def test_a_dropped_law_comes_back_to_the_free_prover_alone():
    def can_prove(number, turn, known):
        tries.append(number)
        return tries.count(5) == 3 if number == 5 else 5 in known and turn == "retry"

    tries = []
    story, state = told([proposal(0), proposal(5)], can_prove)
    assert [each for each in story if each != "seed"][-3:] == ["full 5", "short 0", "retry 0"]
    assert (state.problems["p1"].failures, state.problems["p1"].status) == (2, "proved")


def test_easy_laws_leave_the_last_places_to_those_that_matter_more():
    laws = [proposal(0, "high"), *(proposal(number, "low") for number in range(1, 5))]
    story, _ = told(laws, lambda n, turn, _: n or turn == "full", max_theorems=3)
    assert story == ["seed", "short 0", "short 1", "short 2", "full 0"]


def test_nothing_stands_still_for_a_session_a_refresh_or_a_seeding():
    state = apply(State(new_lemmas=10), admit(State(), "seed", "", [proposal(1)]))
    running = [Step("session", answers=10), Step("refresh"), Step("seed"), Step("compress")]
    assert next_step(state, Policy(parallel=3), running) == Step("attempt", "p1", turn="short")


def test_long_tries_get_every_slot_but_one_which_is_for_new_problems():
    state = apply(State(), admit(State(), "seed", "", [proposal(1, "high"), proposal(2)]))
    for problem_id in state.pool:
        state = apply(state, turns.failure(state, problem_id, "short", 0, False))
    for running in ([Step("attempt", "p1")], [Step("session", answers=10)]):
        assert next_step(state, Policy(parallel=2), running) == Step("seed")
        beside = next_step(state, Policy(parallel=3), running)
        assert (beside.kind, beside.turn) == ("attempt", "full")
    barren = replace(state, barren_seedings=99)
    assert next_step(barren, Policy(parallel=2), [Step("attempt", "p1")]) == Step("attempt", "p2")


def test_attempts_start_while_the_next_session_is_due_and_must_wait():
    state = apply(State(new_lemmas=30), admit(State(), "seed", "", [proposal(1)]))
    step = next_step(state, Policy(parallel=4, paid=True), [Step("session", answers=10)])
    assert step == Step("attempt", "p1", turn="short")


def test_helpers_do_not_count_towards_a_session():
    state = apply(State(), admit(State(), "seed", "", [proposal(1)]))
    state = apply(state, admit(state, "skeleton", "p1", [proposal(2)]))
    state = apply(state, proof_of(state, "p2"))
    proved = proof_of(state, "p1")
    with_helpers = proved.passage.model_copy(update={"theorems": proved.passage.theorems * 3})
    state = apply(state, e.Salvaged(passage=with_helpers))
    state = apply(state, proved.model_copy(update={"passage": with_helpers}))
    assert (state.theorem_count, state.new_lemmas, state.owes_follow_ups) == (7, 1, ("p1",))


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


def test_a_statement_that_lean_did_not_finish_reading_is_not_held_against_the_theorist():
    event = admit(State(), "seed", "", [(proposal(1)[0], Unfit("timeout", unfinished=True))])
    assert not event.admitted and not event.declined


def test_an_attempts_share_is_of_the_cap_that_was_named():
    provers = Crew(Request(folder=".", run_cost=40), None, {}, {}, {}, ()).provers()
    assert (provers.lemma.dollars, provers.main_theorem.dollars) == (10, 20)


def test_a_backlog_from_another_setting_gives_one_session():
    step = next_step(State(new_lemmas=99), Policy(main_every=4))
    assert step.kind == "session" and 99 - step.answers < 4


@given(st.text(), st.sets(st.sampled_from(["law", "law_2", "a", "a_2"])))
def test_any_wish_gives_a_free_identifier(wish, taken):
    name = free_name(wish, taken)
    assert name not in taken and name.translate(dict.fromkeys(b"'?!")).isidentifier()


def test_all_compressions_together_cost_a_few_times_the_last_file():
    """Each builds the file as it then is."""
    for paid in (False, True):
        built, last = [], 0
        for count in range(10, 10_001, 10):
            state = State(
                theorem_count=count, since_compression=count - last, owes_compression=True
            )
            if next_step(state, Policy(paid=paid)) == Step("compress"):
                built.append(last := count)
        assert last > 5000 and sum(built) < 4 * last
    assert built[:10] == [*range(10, 101, 10)]
