"""The symbolic prover against real Lean. What it finds must check without a warning."""

import pytest

from lean.prover.goal import Selection
from lean.prover.prove import prove
from lean.syntax.challenge import Challenge, Prelude

THEORY = """\
universe u

class Grp (G : Type u) extends Mul G, One G, Inv G where
  mul_assoc : ∀ a b c : G, a * b * c = a * (b * c)
  one_mul : ∀ a : G, 1 * a = a
  inv_mul : ∀ a : G, a⁻¹ * a = 1

structure Semilattice (α : Type) where
  meet : α → α → α
  idem : ∀ a, meet a a = a
  comm : ∀ a b, meet a b = meet b a
  assoc : ∀ a b c, meet (meet a b) c = meet a (meet b c)

def Semilattice.le {α} (L : Semilattice α) (a b : α) : Prop := L.meet a b = a

class Poset (P : Type) extends LE P where
  refl : ∀ a : P, a ≤ a
  trans : ∀ {a b c : P}, a ≤ b → b ≤ c → a ≤ c
  antisymm : ∀ {a b : P}, a ≤ b → b ≤ a → a = b

structure Action where
  Scalar : Type
  Point : Type
  mul : Scalar → Scalar → Scalar
  act : Scalar → Point → Point
  mul_act : ∀ g h p, act (mul g h) p = act g (act h p)

class Divisible (Q : Type) extends Mul Q where
  assoc : ∀ a b c : Q, a * b * c = a * (b * c)
  solve : ∀ a b : Q, ∃ x, a * x = b

inductive N | zero | succ (n : N)

def N.add : N → N → N
  | a, .zero => a
  | a, .succ b => .succ (a.add b)

instance : Add N := ⟨N.add⟩

inductive Word (α : Type) | nil | cons (x : α) (rest : Word α)

def Word.cat {α} : Word α → Word α → Word α
  | .nil, t => t
  | .cons x s, t => .cons x (s.cat t)

def Word.rev {α} : Word α → Word α
  | .nil => .nil
  | .cons x s => s.rev.cat (.cons x .nil)

def put (n : Nat) : List Nat → List Nat
  | [] => [n]
  | m :: rest => if n ≤ m then n :: m :: rest else m :: put n rest

inductive Even : Nat → Prop
  | zero : Even 0
  | step {n} : Even n → Even (n + 2)

def Bag (α : Type) := α → Prop
instance {α} : Union (Bag α) := ⟨fun s t x => s x ∨ t x⟩
"""
PRELUDE = Prelude(THEORY).then("namespace Derived\n")

TRUE = {
    "completion": "{G : Type u} [Grp G] (a b : G) : (a * b)⁻¹ = b⁻¹ * a⁻¹",
    "quantified hypothesis": "{G} [Grp G] (h : ∀ x : G, x * x = 1) (a b : G) : a * b = b * a",
    "equivalence": "{G} [Grp G] (a b c : G) : a * b = c ↔ b = a⁻¹ * c",
    "witness": "{G} [Grp G] (a b : G) : ∃ x, a * x = b",
    "defined order": "{α} (L : Semilattice α) (a b c) : L.le a b → L.le b c → L.le a c",
    "relation": "{P} [Poset P] (a b c : P) : a ≤ b → b ≤ c → c ≤ a → a = c",
    "two sorts": "(A : Action) (g h p) : A.act h p = p → A.act (A.mul g h) p = A.act g p",
    "existential law": "{Q} [Divisible Q] (a e b : Q) (h : e * a = a) : e * b = b",
    "case split": "{P} [Poset P] (t : ∀ a b : P, a ≤ b ∨ b ≤ a) (a b : P) : ∃ c, a ≤ c ∧ b ≤ c",
    "notation": "(a b c : N) (h : a + c = b + c) : a = b",
    "lemma of its own": "{α} (s : Word α) : s.rev.rev = s",
    "conditional definition": "(n : Nat) (l : List Nat) : (put n l).length = l.length + 1",
    "library notation": "(a n : Nat) (l : List Nat) : a ∈ put n l ↔ a = n ∨ a ∈ l",
    "inductive relation": "(n : Nat) (h : Even n) : n % 2 = 0",
    "functions": "{α} (s t : Bag α) : s ∪ t = t ∪ s",
}
FALSE = {
    "class": "{G : Type u} [Grp G] (a b : G) : a * b = b * a",
    "defined order": "{α} (L : Semilattice α) (a b) : L.le a b ∨ L.le b a",
    "relation": "{P} [Poset P] (a b : P) : ∃ c, a ≤ c ∧ b ≤ c",
    "bundled sorts": "(A : Action) (g p q) : A.act g p = A.act g q → p = q",
    "bare operations": "(α : Sort u) (f : α → α) (p : α → Bool) (a) : p (f a) = true → p a = true",
    "data": "{α} (s t : Word α) : (s.cat t).rev = s.rev.cat t.rev",
    "hypothesis on data": "(a b : N) (h : a + b = b) : b = .zero ∨ a = b",
    "existence": ": ∃ n : Nat, n + 1 = 0",
}


def sorried(signature, name="law"):
    return f"/-- A law. -/\ntheorem {name} {signature} := by\n  sorry\n"


@pytest.fixture
def pool(workbench):
    return workbench.pool


@pytest.mark.parametrize("kind", TRUE)
async def test_a_true_law_gets_a_plain_proof_without_warnings(pool, kind):
    found = await prove(pool, sorried(TRUE[kind]), "Derived.law", prelude=PRELUDE)
    check = await pool.check(found.source, prelude=PRELUDE, plain=True)
    assert (found.kind, check.clean, check.messages) == ("proof", True, ()), found.source


@pytest.mark.parametrize("kind", FALSE)
async def test_a_false_law_gets_a_disproof_that_the_judge_accepts(workbench, kind):
    challenge = Challenge(sorried(FALSE[kind]), ("Derived.law",), prelude=PRELUDE)
    found = await prove(workbench.pool, challenge.source, "Derived.law", prelude=PRELUDE)
    assert found.source.startswith(challenge.source)
    verdict = await workbench.judge.rule(challenge, found.source, disproof=True)
    assert (verdict.accepted, verdict.claim) == (True, "disproof"), found.source


CANCEL = "{G} [Grp G] (a b : G) : a⁻¹ * (a * b) = b"
WITH_LEMMA = PRELUDE.then(
    f"theorem cancel {CANCEL} := by\n  rw [← Grp.mul_assoc, Grp.inv_mul, Grp.one_mul]\n"
)
COROLLARY = sorried("{G} [Grp G] (a : G) : a⁻¹⁻¹ * (a⁻¹ * (a⁻¹ * (a * a))) = a")


async def test_one_step_cites_an_earlier_lemma_unless_it_is_ruled_out(pool):
    async def step(selection):
        return await prove(
            pool, COROLLARY, "Derived.law", prelude=WITH_LEMMA, effort="step", selection=selection
        )

    assert (await step(Selection())).text == ":= by\n  rw [cancel, cancel]"
    assert "cancel" in (await step(Selection(only=("Derived.cancel",)))).text
    assert "cancel" not in (await step(Selection(only=()))).text
    assert "cancel" not in (await step(Selection(without=("Derived.cancel",)))).text


async def test_the_right_lemma_is_found_among_many(pool):
    noise = "".join(
        f"theorem noise{n} (a : N) : a + .zero = a ∨ {n} = 0 := .inl rfl\n" for n in range(40)
    )
    found = await prove(
        pool,
        COROLLARY,
        "Derived.law",
        prelude=WITH_LEMMA.then(noise),
        selection=Selection(limit=2),
    )
    assert found.text == ":= by\n  rw [cancel, cancel]"


@pytest.mark.parametrize(
    ("claim", "axioms", "kind"),
    [
        ("theorem claim : p 0 := sorry\n@[simp] theorem rest : p 0 := claim", None, "unknown"),
        ("axiom claim : p 0", ("propext",), "unknown"),
        ("axiom claim : p 0", ("claim",), "proof"),
    ],
)
async def test_only_permitted_axioms_and_no_sorry_are_relied_on(pool, claim, axioms, kind):
    source = f"opaque p : Nat → Prop\n{claim}\ntheorem goal : p 0 := sorry\n"
    found = await prove(pool, source, "goal", selection=Selection(axioms), effort="quick")
    assert found.kind == kind


async def test_a_partial_proof_is_kept_and_a_hopeless_one_replaced(pool):
    sketch = "theorem t (a : Nat) : a ≤ a + 1 ∧ 0 ≤ a := by\n  refine ⟨?_, sorry⟩\n  · sorry\n"
    found = await prove(pool, sketch, "t")
    assert found.kind == "proof"
    assert "refine ⟨?_, (by " in found.text
    hopeless = "theorem t (a : Nat) : a ≤ a + 1 := by\n  exfalso\n  sorry\n"
    found = await prove(pool, hopeless, "t")
    assert found.kind == "proof"
    assert "exfalso" not in found.text


async def test_an_assumed_equation_is_measured_by_a_function_that_a_theorem_takes_apart(pool):
    prelude = PRELUDE.then(
        "def len {α} : Word α → Nat | .nil => 0 | .cons _ s => len s + 1\n"
        "theorem len_cat {α} (s t : Word α) : len (s.cat t) = len s + len t := by\n"
        "  induction s <;> simp [Word.cat, len, *] <;> omega\n"
    )
    source = sorried("{α} (s t : Word α) (h : s.cat t = t) : s = .nil")
    found = await prove(pool, source, "Derived.law", prelude=prelude)
    assert found.kind == "proof" and "len_cat" in found.text
