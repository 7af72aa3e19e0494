"""The pure side: whatever the coordinator and the provers do, the graph stays sound."""

import contextlib
import graphlib
import itertools
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blocks.provers.blueprint.model import text
from blocks.provers.blueprint.model.graph import Graph, Node, Unsound
from blocks.provers.blueprint.model.revision import (
    Definition,
    Lemma,
    Retry,
    Revision,
    Skeleton,
    restated,
    revised,
)
from blocks.provers.blueprint.model.scheduler import false_lemmas, next_up
from blocks.provers.blueprint.persistence import Stored
from lean.syntax.challenge import Challenge, Prelude

HEAD = "theorem goal : 0 < 1"
TARGET = Node(
    name="goal", kind="target", statement="0 < 1", head=HEAD, source=text.sorried(HEAD)
).but(theorems=("goal",))
START = Graph(nodes=(TARGET,))

NAMES = ["l0", "l1", "l2", "l3", "l4", "l5"]


def lemma(name, uses=(), bound=1):
    return Lemma(name=name, statement=f"0 < {bound}", uses=list(uses))


def any_revision(random, graph):
    """Mostly an acceptable one, and sometimes one with a cycle or an unknown name."""

    def some(names, most):
        return random.sample(names, random.randint(0, min(most, len(names))))

    known = [node.name for node in graph.nodes if node.kind != "target"]
    new = some(NAMES, 4)
    lemmas = [
        lemma(name, some([*known, *new[:at]] if random.randrange(9) else NAMES, 2), bound)
        for at, name in enumerate(new)
        for bound in [random.randint(1, 3)]
    ]
    constants = some([f"d{len(graph.nodes)}"], 1)
    return Revision(
        retract=some(known, 1),
        definitions=[Definition(name=it, text=f"def {it} := 1") for it in constants],
        lemmas=lemmas,
        retry=[Retry(name=it, guidance=f"{len(graph.history)}") for it in some(known, 1)],
        target=Skeleton(uses=[*new, *constants, *some(known, 1)]) if random.randrange(5) else None,
    )


def planned(graph, revision):
    """With what Lean's review adds."""
    after = revised(graph, revision)
    for node in restated(graph, after):
        if node.kind == "lemma":
            head = text.lemma_head(node.name, f": {node.statement}", "")
            after = after.put(node.but(head=head, source=text.sorried(head), theorems=(node.name,)))
    return after


def proved(graph, node, cited):
    """A real proof that mentions all of `cited`, so that it needs each of them above it."""
    citations = "".join(f"  have := {name}\n" for name in cited)
    proof = text.with_proof(node.head, f"by\n{citations}  decide")
    return graph.put(node.but(status="reduced", text=proof, uses=tuple(cited), disproves=False))


def judged(graph):
    while not graph.target.settled and (node := graph.ripe()):
        graph = graph.settle(node)
    return graph


def any_history(random):
    graphs = [START.put(TARGET.but(status="stuck"))]
    for _ in range(random.randint(4, 25)):
        graph = graphs[-1]
        waiting = [node for node in graph.live if node.status == "open"]
        if graph.target.settled:
            break
        if waiting and random.randrange(4):
            node = random.choice(waiting)
            outcome = random.choice(["proof", "proof", "proof", "stuck", "disproof"])
            if outcome == "proof":
                graph = proved(graph, node, [it for it in node.uses if random.randrange(6)])
            elif outcome == "disproof" and node.kind == "lemma":
                graph = graph.put(node.but(status="reduced", disproves=True, uses=()))
            else:
                graph = graph.put(node.but(status="stuck"))
        else:
            with contextlib.suppress(Unsound):
                graph = planned(graph, any_revision(random, graph))
        graphs.append(judged(graph))
    return graphs


HISTORIES = st.randoms(use_true_random=True).map(any_history)


@settings(max_examples=150)
@given(HISTORIES)
def test_it_stays_acyclic_and_what_is_proved_survives_in_its_order(graphs):
    for before, graph in itertools.pairwise(graphs):
        uses = {node.name: node.uses for node in graph.nodes}
        assert set(graphlib.TopologicalSorter(uses).static_order()) == set(uses)
        assert graph.proved[: len(before.proved)] == before.proved
        for at, node in enumerate(graph.proved):
            assert set(node.uses) <= {earlier.name for earlier in graph.proved[:at]}
        for node in restated(before, graph):
            assert all(user.status == "open" for user in graph.users(node.name))


@settings(max_examples=100)
@given(HISTORIES, st.integers(1, 3))
def test_there_is_always_a_next_step_and_none_pays_under_a_false_lemma(graphs, parallel):
    for graph in (each for each in graphs if not each.target.settled):
        graph = graph.but(nodes=tuple(node.but(screened=True) for node in graph.nodes))
        next_steps = next_up(graph, [], parallel)
        assert bool(next_steps.start) != next_steps.consult and len(next_steps.start) <= parallel
        assert all(node in graph.live and node.status == "open" for node in next_steps.start)
        assert not (next_steps.start and false_lemmas(graph))
        assert graph.target.status == "reduced" or next_steps.start in ((), (graph.target,))


@settings(max_examples=50)
@given(HISTORIES)
def test_a_stored_graph_is_settled_again_by_the_judge_alone(graphs):
    graph = graphs[-1]
    [loaded] = Stored.model_validate_json(Stored(graphs=[graph]).model_dump_json()).graphs
    assert loaded == graph and not loaded.unjudged().proved
    again = judged(loaded.unjudged())
    assert again.target == graph.target
    assert graph.target.settled or again.proved == graph.proved


def finished(graph):
    """Each false lemma is retracted, and each open one proved."""
    for node in false_lemmas(graph):
        graph = graph.retract(node.name)
    for node in graph.live:
        if node.status in ("open", "stuck"):
            graph = proved(graph, node, node.uses)
    return judged(graph)


async def test_a_finished_graph_assembles_into_a_file_that_the_judge_accepts(workbench):
    files = {}

    @settings(max_examples=40)
    @given(HISTORIES)
    def gather(graphs):
        graph = finished(graphs[-1])
        assert graph.target.status == "proved"
        shortest, *others = text.endings(graph)
        assert set(shortest) == graph.below(["goal"])
        for ending in (shortest, *others):
            files[text.assembled(graph.but(final=ending))] = len(ending)

    gather()
    assert len(files) > 20 and max(files.values()) >= 6
    challenge = Challenge(TARGET.source, ("goal",), prelude=Prelude(""))
    for file in files:
        verdict = await workbench.judge.rule(challenge, file)
        assert verdict.accepted, f"{file}\n{verdict.detail}"


def test_the_histories_reach_corrections():
    assert any(any_history(Random(seed))[-1].corrected for seed in range(100))


def standing():
    """`goal` rests on `done`, which is proved, `wrong`, which is refuted, and `hard`."""
    lemmas = [lemma("done"), lemma("wrong", bound=0), lemma("hard", bound=2)]
    skeleton = Skeleton(uses=["done", "wrong", "hard"])
    graph = planned(START, Revision(lemmas=lemmas, target=skeleton))
    graph = proved(proved(graph, graph["done"], []), graph.target, graph.target.uses)
    wrong = graph["wrong"].but(status="reduced", disproves=True)
    return judged(graph.put(wrong, graph["hard"].but(status="stuck", guidance="Try.")))


@pytest.mark.parametrize(
    ("changes", "objection"),
    [
        ({"retract": []}, "still rests on `wrong`"),
        ({"retract": ["goal"]}, "cannot be retracted"),
        ({"lemmas": [lemma("wrong", bound=0)]}, "false as it is stated"),
        ({"lemmas": [lemma("done", bound=9)]}, "in the file for good"),
        ({"lemmas": [lemma("goal")]}, "name of the target"),
        ({"lemmas": [lemma("a b")]}, "not a plain Lean name"),
        ({"lemmas": [lemma("a"), lemma("a")]}, "same name"),
        ({"lemmas": [lemma("a")]}, "does not rest on a"),
        ({"lemmas": [lemma("a", ["goal"])]}, "no lemma or definition"),
        ({"lemmas": [lemma("a", ["b"]), lemma("b", ["a"])]}, "circular"),
        ({"retry": [Retry(name="hard", guidance="Try.")]}, "Say something new"),
        ({"retry": [Retry(name="done", guidance="Again.")]}, "cannot be retried"),
    ],
)
def test_a_revision_is_refused_with_its_reason(changes, objection):
    with pytest.raises(Unsound, match=objection):
        revised(standing(), Revision(**{"retract": ["wrong"]} | changes))


def test_a_revision_must_give_somebody_work():
    graph = standing().retract("wrong")
    with pytest.raises(Unsound, match="nobody anything to do"):
        revised(proved(graph, graph.target, graph.target.uses), Revision())
