"""What a ruling found, made from the replies of the checker and the elaborator."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass

from lean.challenge import Challenge
from lean.judging.process import Reply
from lean.verdict import Claim, Declared, Reason


@dataclass(frozen=True)
class Finding:
    reason: Reason
    detail: str
    claim: Claim = "proof"
    axioms: tuple[str, ...] = ()
    illegal: tuple[str, ...] = ()
    declared: tuple[Declared, ...] = ()


def finding(challenge: Challenge, checked: Reply, elaborated: Reply, whole: bool) -> Finding:
    """The checker decides. What the elaborator says only adds to the explanation."""
    fields = checked.fields
    reason, detail, refuted = fields["reason"], fields["detail"], fields.get("refuted")
    if reason == "missing_theorem":
        detail += _near_miss(detail, elaborated.fields.get("theorems"))
    left_open = () if refuted is None else (*challenge.theorems, *challenge.definitions)
    written = elaborated.fields["declared"] if whole and reason == "ok" else ()
    return Finding(
        reason,
        detail,
        "proof" if refuted is None else "disproof",
        tuple(sorted(fields.get("axioms", ()))),
        tuple(sorted(fields.get("illegal", ()))),
        tuple(
            Declared(name, is_theorem, tuple(uses))
            for name, is_theorem, uses in written
            if name not in left_open
        ),
    )


def _near_miss(detail: str, theorems: object) -> str:
    wanted = detail.partition("`")[2].rpartition("`")[0]
    listed = theorems[:2000] if isinstance(theorems, list) else []
    names = sorted(name for name in listed if isinstance(name, str) and len(name) < 200)
    last = wanted.rpartition(".")[2]
    alike = [name for name in names if name.rpartition(".")[2] == last]
    alike = alike or difflib.get_close_matches(wanted, names, 1)
    return f" It has `{alike[0]}`: check spelling, namespace and visibility." if alike else ""


def printable(detail: str) -> str:
    """Without what would act on a terminal, or could not be stored as UTF-8."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", detail[:10_000])
