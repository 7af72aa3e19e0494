"""Says in a sentence what a law of no well-known form states."""

import itertools

from lean.explore.wording.naming import quoted
from lean.prover.first_order import terms
from lean.prover.first_order.terms import EQ, IFF, IMPLIES, NOT, Term


def _cut(text: str, separator: str) -> list[str]:
    """At each `separator` that stands outside all brackets."""
    depths = itertools.accumulate((char in "([{⟨") - (char in ")]}⟩") for char in text)
    cuts = [at for at, depth in enumerate(depths) if not depth and text.startswith(separator, at)]
    starts = [0, *(at + len(separator) for at in cuts)]
    return [text[start:end] for start, end in zip(starts, [*cuts, None], strict=True)]


def sentence(law: Term, statement: str) -> str:
    """`statement` is the law as Lean text."""
    body = ", ".join(_cut(statement, ", ")[statement.startswith("∀") :])
    head = terms.head(law)
    *first, last = map(quoted, _cut(body, f" {head} "))
    if first and head == IMPLIES:
        return f"If {' and '.join(first)}, then {last}."
    if first and head == IFF:
        return f"{first[0]} exactly when {last}."
    if first and head == EQ:
        left, right = map(terms.size, terms.arguments(law))
        return f"{first[0]} {'simplifies to' if right < left else 'can be written as'} {last}."
    if head == NOT and body.startswith(NOT):
        return f"{quoted(body[1:])} never holds."
    return f"{quoted(body)} {'always ' * bool(terms.variables(law))}holds."
