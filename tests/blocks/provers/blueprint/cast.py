"""A scripted coordinator and scripted provers, and a plan for the infinitude of primes."""

import re
from pathlib import Path

import lean
from blocks.provers.blueprint import BlueprintProver
from flows.attempt import Assignment
from lean.syntax.challenge import Challenge
from tests.messages.script import answer, solve, use

CLASSICS = Path(lean.__file__).parent / "examples/suites/classics/Classics"
PRIMES = Challenge(
    (CLASSICS / "InfinitudeOfPrimes/Main.lean").read_text(), ("InfinitudeOfPrimes.MainTheorem",)
)
GIVE_UP = use("give_up", tried="Induction on n.", missing="A prime factor of n! + 1.")

FACTORIAL = "def factorial : Nat → Nat\n  | 0 => 1\n  | n + 1 => factorial n * (n + 1)"
#: By name: the statement, what it uses, and its proof.
LEMMAS = {
    "factorial_pos": (
        "∀ n : Nat, 0 < factorial n",
        [],
        """induction n with
  | zero => decide
  | succ n ih => exact Nat.mul_pos ih (by omega)""",
    ),
    "dvd_factorial": (
        "∀ (d n : Nat) (pos : 0 < d) (small : d ≤ n), d ∣ factorial n",
        [],
        """induction n with
  | zero => omega
  | succ n ih =>
    by_cases last : d = n + 1
    · rw [last]; exact Nat.dvd_mul_left _ _
    · exact Nat.dvd_trans (ih (by omega)) (Nat.dvd_mul_right _ _)""",
    ),
    "proper_divisor": (
        "∀ (m : Nat) (two : 2 ≤ m) (no : ¬ Prime m), ∃ d, d ∣ m ∧ 2 ≤ d ∧ d < m",
        [],
        """obtain ⟨d, hd⟩ := Classical.not_forall.mp fun all => no ⟨two, all⟩
  obtain ⟨divides, proper⟩ := Classical.not_imp.mp hd
  have := Nat.le_of_dvd (by omega) divides
  have := Nat.pos_of_dvd_of_pos divides (by omega)
  exact ⟨d, divides, by omega, by omega⟩""",
    ),
    "prime_factor": (
        "∀ (m : Nat) (two : 2 ≤ m), ∃ p, Prime p ∧ p ∣ m",
        ["proper_divisor"],
        """induction m using Nat.strongRecOn with
  | _ m ih =>
    by_cases prime : Prime m
    · exact ⟨m, prime, Nat.dvd_refl m⟩
    · obtain ⟨d, divides, large, small⟩ := proper_divisor m two prime
      obtain ⟨p, hp, hpd⟩ := ih d small large
      exact ⟨p, hp, Nat.dvd_trans hpd divides⟩""",
    ),
    "not_dvd_succ": (
        "∀ (p m : Nat) (prime : Prime p) (divides : p ∣ m), ¬ p ∣ m + 1",
        [],
        """intro next
  have := Nat.le_of_dvd Nat.one_pos ((Nat.dvd_add_right divides).mp next)
  have := prime.1
  omega""",
    ),
}
SKELETON = """by
  obtain ⟨p, prime, divides⟩ := prime_factor (factorial n + 1) (Nat.succ_lt_succ (factorial_pos n))
  refine ⟨p, Nat.lt_of_not_le fun small => ?_, prime⟩
  exact not_dvd_succ p _ prime (dvd_factorial p n (Nat.lt_of_succ_lt prime.1) small) divides"""
PROOFS = {name: proof for name, (_, _, proof) in LEMMAS.items()}


def lemma(name, statement, **more):
    return {"name": name, "statement": statement, **more}


def plan(*lemmas, proof="", uses=(), claim="proof", **more):
    target = {"proof": proof, "uses": list(uses), "claim": claim}
    return answer(lemmas=list(lemmas), target=target, **more)


def primes_plan():
    lemmas = [
        lemma(name, statement, uses=uses, argument=f"The idea of {name}.")
        for name, (statement, uses, _) in LEMMAS.items()
    ]
    return plan(*lemmas, proof=SKELETON, definitions=[{"name": "factorial", "text": FACTORIAL}])


#: Its lemmas need an induction, which the symbolic effort `step` leaves to the script.
SUMS = """\
def f : Nat → Nat
  | 0 => 0
  | n + 1 => f n + 2

theorem goal (n : Nat) : n ≤ f n ∧ f n % 2 = 0 := by
  sorry
"""
GOAL = Challenge(SUMS, ("goal",))
INDUCT = "induction n <;> simp only [f] <;> omega"
LARGE = lemma("large", "∀ n : Nat, n ≤ f n")
EVEN = lemma("even", "∀ n : Nat, f n % 2 = 0")
HALVES = plan(LARGE, EVEN, proof="⟨large n, even n⟩")
SURRENDER = answer(give_up=True)


def goal_of(asked):
    """The name of the theorem that a prover was given, or `coordinator`."""
    if asked.shape == "Revision":
        return "coordinator"
    return re.search(r"(?m)^(?:private )?theorem (\S+)", asked.section("challenge"))[1]


def by(tactics, before=""):
    return lambda asked: solve(before + asked.section("challenge").replace("sorry", tactics))


class Cast:
    """A script. A part is a turn, a function that gives one, or a list of those, used in order.

    A prover without a part gives up.
    """

    def __init__(self, proofs=(), **parts):
        self.parts = {name: [by(proof)] for name, proof in dict(proofs).items()} | parts
        self.calls = []

    def __call__(self, asked):
        name = goal_of(asked)
        self.calls.append(name)
        part = self.parts.get(name, GIVE_UP)
        turn = part.pop(0) if isinstance(part, list) else part
        return turn(asked) if callable(turn) else turn


def asked_of(server, name):
    return [asked for asked in server.asked if goal_of(asked) == name]


def assignment(challenge, key="work", max_cost=None, memory=None, **keys):
    prover = BlueprintProver(**{"symbolic_effort": "step"} | keys)
    return Assignment(
        key, "problem", challenge, "blueprint", prover, 900, max_cost=max_cost, memory=memory
    )
