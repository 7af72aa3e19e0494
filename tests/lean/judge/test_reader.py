"""The checker, given data that no honest elaborator would hand over."""

import asyncio
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lean.judge.case import Case
from lean.syntax.challenge import Challenge

MAX_DEPTH = 50_000
REJECTIONS = {"kernel_rejected", "missing_theorem", "statement_mismatch", "resource_limit"}
HONEST = """
inductive Light | off | on (level : Nat)
def Light.label : Light → String | .off => "off" | .on _ => let word := "on"; word
opaque hidden.{u} (α : Sort u) (a : α) : α := a
theorem main : True := (fun (_ : String × Nat) => hidden _ trivial) (Light.label .off, 1 <<< 70)
"""


def record(tag, *fields):
    def packed(field):
        if isinstance(field, int):
            return struct.pack("<I", field)
        return packed(len(field)) + field

    return tag.encode() + b"".join(map(packed, fields))


#: Names 1 `main`, 2 `True`, 3 `True.intro`, 4 `False`; terms 0 `True`, 1 `True.intro`, 2 `False`.
START = b"".join(
    [
        *(record(".", 0, b"main"), record(".", 0, b"True")),
        *(record(".", 2, b"intro"), record(".", 0, b"False")),
        *(record("c", name, 0) for name in (2, 3, 4)),
    ]
)


def theorem(statement, proof):
    return record("T", 1, 0, statement, proof, 1, 1)


class Court:
    """One checker, which must outlive all that it is given."""

    def __init__(self, project):
        self.cases = {
            claim: Case.of(project, Challenge(f"theorem main : {claim} := sorry", ("main",)), "")
            for claim in ("True", "False")
        }

    async def open(self):
        case = self.cases["True"]
        self.checker, elaborator = case.checker.start(), case.challenge_elaborator.start()
        try:
            await asyncio.gather(self.checker.loaded(), elaborator.loaded())
            self.frozen = {
                claim: (await elaborator.ask(each.challenge_request, each.asked.main.data)).data
                for claim, each in self.cases.items()
            }
            self.honest = (await elaborator.ask(case.solution_request, HONEST.encode())).data
        finally:
            await elaborator.close()

    async def ask(self, claim, data):
        async with asyncio.timeout(120):
            reply = await self.checker.ask(
                self.cases[claim].check_request, self.frozen[claim], data
            )
        return reply.fields


@pytest.fixture(scope="module")
async def court(project):
    court = Court(project)
    await court.open()
    yield court
    await court.checker.close()


async def test_well_formed_data_is_accepted(court):
    assert (await court.ask("True", START + theorem(0, 1)))["reason"] == "ok"
    assert (await court.ask("True", court.honest))["reason"] == "ok"


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (record("a", 3, 3), "does not come before"),
        (record("a", 0, 4) + record("a", 0, 3), "does not come before"),
        (record(".", 0, b"\xff\xfe"), "not UTF-8"),
        (record("n", b"-1"), "not decimal"),
        (b"t" + struct.pack("<I", 2**32 - 1), "ends inside"),
        (b"?", "unknown tag"),
        (record("I", 0, 0, 0), "has no type"),
        (record("v", 0) + theorem(2, 3), "not bound"),
        (theorem(2, 1), "does not have the type"),
        (record("c", 1, 0) + theorem(2, 3), "unknown constant"),
    ],
)
async def test_malformed_or_cyclic_data_is_rejected(court, data, says):
    answer = await court.ask("False", START + data)
    assert answer["reason"] == "kernel_rejected"
    assert says in answer["detail"]


@pytest.mark.parametrize("name", ["Nat.gcd", "Char.ofNat", "Quot.lift", "Quot.sound", "propext"])
async def test_data_cannot_redefine_what_is_built_into_the_kernel(court, name):
    parts = name.encode().split(b".")
    names = [record(".", 4 + index if index else 0, part) for index, part in enumerate(parts)]
    axiom = record("A", 4 + len(parts), 0, 2, 0)
    proof = record("c", 4 + len(parts), 0) + theorem(2, 3)
    answer = await court.ask("False", START + b"".join(names) + axiom + proof)
    assert answer["reason"] == "kernel_rejected"
    assert "already been declared" in answer["detail"]


@pytest.mark.parametrize(
    "data",
    [
        b"".join(record("a", 0, 2 + index) for index in range(MAX_DEPTH + 1)),
        b"".join(record(".", 4 + index, b"a") for index in range(MAX_DEPTH + 1)),
        b"".join(record("+", index) for index in range(MAX_DEPTH + 2)),
        record("c", 1, 2**32 - 1),
        record("v", 2**20),
        record("j", 1, 2**32 - 1, 0),
    ],
    ids=["term", "name", "level", "list", "variable", "projection"],
)
async def test_data_past_the_depth_limit_is_refused(court, data):
    assert (await court.ask("False", START + data))["reason"] == "resource_limit"


async def test_a_term_just_within_the_depth_limit_is_judged(court):
    identity = record("v", 0) + record("f", 1, 0, 3, 3) + record("a", 4, 1)
    nested = b"".join(record("a", 4, 5 + index) for index in range(MAX_DEPTH - 10))
    data = START + identity + nested + theorem(0, MAX_DEPTH - 5)
    assert (await court.ask("True", data))["reason"] == "ok"


async def test_a_shared_term_is_never_unfolded_into_its_tree(court):
    first = record("v", 1) + record("f", 1, 0, 3, 3) + record("f", 1, 0, 4, 3)
    doublings = record("a", 5, 1) + record("a", 6, 1)
    for last in range(7, 207, 2):
        doublings += record("a", 5, last) + record("a", last + 1, last)
    data = START + first + doublings
    assert (await court.ask("True", data + theorem(0, 207)))["reason"] == "ok"
    assert (await court.ask("False", data + theorem(2, 207)))["reason"] == "kernel_rejected"


async def _rejects_false(court, data):
    assert (await court.ask("False", data))["reason"] in REJECTIONS | {"illegal_axiom"}


@settings(max_examples=150)
@given(st.binary(max_size=200))
async def test_random_bytes_prove_nothing(court, data):
    await _rejects_false(court, data)


_ARITY = dict(
    zip("+miuvsaflpjcATDOI", [1, 2, 2, 1, 1, 1, 2, 4, 4, 4, 3, 2, 4, 5, 6, 5, 6], strict=True)
)
_RECORDS = st.sampled_from(list(_ARITY)).flatmap(
    lambda tag: st.lists(st.integers(0, 4), min_size=_ARITY[tag], max_size=_ARITY[tag]).map(
        lambda fields: record(tag, *fields)
    )
)


@settings(max_examples=300)
@given(st.lists(_RECORDS, max_size=8), st.integers(0, 6))
async def test_random_records_prove_nothing(court, records, proof):
    await _rejects_false(court, START + b"".join(records) + theorem(2, proof))


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 2**20), st.integers(0, 255)), min_size=1, max_size=3))
async def test_damage_to_honest_data_always_gets_a_verdict(court, changes):
    data = bytearray(court.honest)
    for position, byte in changes:
        data[position % len(data)] = byte
    answer = await court.ask("True", bytes(data))
    assert answer["reason"] in REJECTIONS | {"ok", "illegal_axiom"}
    await _rejects_false(court, bytes(data))
