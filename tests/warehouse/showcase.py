"""A small store with one sweep and one theory, in which every table has rows."""

import json

from tests.warehouse.samples import attempt, call, minute, problem, run, theorem, tool, verdict
from warehouse.records import Entry, LeanCheck
from warehouse.store.recorder import Recorder

#: Text that would run, load or restyle something if a page, a chart or a terminal obeyed it.
MARKUP = (
    '</script></pre><img src=x onerror="window.obeyed=1"><a href="#z">&amp;</a> ``` {{7*7}}\x1b[2J'
)
PROOF = "theorem cantor : ∀ f : α → α → Prop, ∃ s, ∀ a, f a ≠ s := by\n  diagonalize"
_TOKENS = {"input_tokens": 100, "output_tokens": 50, "cache_read_tokens": 800}


def _check(attempt_id, error):
    return LeanCheck(
        attempt_id=attempt_id, status="done", seconds=0.1, errors=1, sorries=0, first_error=error
    )


async def fill(store, home):
    async with Recorder(store, "qual-1", "sweep-run", home=home) as sweep:
        sweep.note(
            run(name="qual", ended_at=minute(30), stop_reason="finished"),
            attempt("Cantor", "claude", "proved", 1.5, seconds=700, reason="ok"),
            attempt("Primes", "claude", "proved", 4.0, seconds=4000),
            attempt("Tarski", "claude", None, None),
            attempt("Cantor", MARKUP, "proved", 0.5, attempt_id="odd"),
            attempt("Primes", MARKUP, "rejected", None, attempt_id="cheat", reason="illegal_axiom"),
            attempt(MARKUP, "claude", "error", 0.25, attempt_id="fault", detail=MARKUP),
            call(1.5, "Cantor-claude-1", cache_write_5m_tokens=100, seconds=9, **_TOKENS),
            call(2.0, "Tarski-claude-1", seconds=1, error="overloaded"),
            tool("Cantor-claude-1", "mcp"),
            _check("Cantor-claude-1", "Unknown identifier `foo`\nmore"),
            _check("Cantor-claude-1", "Unknown identifier `bar`"),
            verdict("Cantor-claude-1", "build_failed"),
            verdict("Cantor-claude-1", "ok", ("propext",)),
            verdict("Tarski-claude-1", "ok"),
            verdict("cheat", "illegal_axiom", (MARKUP,), MARKUP),
        )
        await sweep.put("sweeps/qual-1/plan.json", "{}")
        await sweep.put("attempts/Cantor-claude-1/Challenge.lean", "theorem cantor := sorry")
        await sweep.put("attempts/Cantor-claude-1/files/Solution.lean", PROOF)
        await sweep.put("attempts/cheat/files/Solution.lean", MARKUP)
        nodes = [
            {"name": "diagonal", "statement": "p ↔ ¬p", "status": "proved", "uses": []},
            {"name": MARKUP, "statement": MARKUP, "status": MARKUP, "uses": ["cantor"]},
            {"name": "cantor", "statement": "…", "status": "open", "uses": ["diagonal", MARKUP]},
        ]
        blueprint = json.dumps({"format": 1, "nodes": nodes})
        await sweep.put("attempts/Cantor-claude-1/blueprint.json", blueprint)
        for entry in [
            Entry(role="user", text="Prove it."),
            Entry(role="assistant", text="Take the diagonal."),
            Entry(role="tool_call", name=MARKUP, text=MARKUP),
        ]:
            sweep.transcribe("Cantor-claude-1", entry)
    async with Recorder(store, "group-1", "theory-run", home=home) as theory:
        theory.note(
            run("construct", "Group"),
            attempt("mul_inv", "symbolic", "proved"),
            theorem("mul_inv", 1, attempt_id="mul_inv-symbolic-1", problem_id="mul_inv"),
            theorem("mul_one", 2, uses=("mul_inv", "Group.assoc"), statement=MARKUP),
            theorem("inv_mul_rev", 3, uses=("mul_inv", "mul_one"), is_main=True),
            problem("mul_inv", "proved"),
            problem("inv_inv", "open", priority="low"),
            problem("mul_comm", "refuted", disproof="theorem not_mul_comm := by decide"),
            problem("hard", "dropped", failures=2, statement=MARKUP),
            call(0.5, "seeding", role="seeder", seconds=3, **_TOKENS),
        )
        theory.transcribe("seeding", Entry(role="assistant", text="Try inverses."))
        await theory.put("theories/group-1/journal/1.json", "{}")
