"""Keeps the answers that a suite writes into comments away from provers."""

from lean.syntax.tokens import DEFINITIONS, THEOREMS, tokens


def without_answers(source: str) -> str:
    """Drop the comments that follow a definition's `sorry`, as PutnamBench's answers do."""
    kept, resume = [], 0
    defining = after_hole = False
    previous_end = 0
    for token in tokens(source):
        text = token.text
        if not token.is_comment or text.startswith("/--"):
            defining = text in DEFINITIONS or (defining and text not in THEOREMS)
            after_hole = defining and (text == "sorry" or (after_hole and text in ")⟩"))
        elif after_hole:
            kept.append(source[resume:previous_end])
            resume = token.end
        previous_end = token.end
    return "".join(kept) + source[resume:]
