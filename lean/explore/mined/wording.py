"""Names a mined law in the manner of Mathlib, and says in a sentence what it states."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from lean.explore.mined.mined_law import MinedLaw, Node
from lean.explore.wording.naming import quoted

_NUMERALS = {"0": "zero", "1": "one", "2": "two"}
_CONTEXTS = ("List.cons", "List.nil", "HAppend.hAppend")


@dataclass(frozen=True)
class Form:
    """A well-known kind of law."""

    doc: str
    #: Empty if the statement's own words make the better name.
    name: str = ""
    #: Whether a paper would single out a law of this kind.
    is_famous: bool = False


def word(node: Node) -> str:
    *outer, last = node.head.split(".")
    if outer and outer[-1] == "H" + last[1:]:
        last = last[1:]
    last = _NUMERALS.get(last) or re.sub(r"[^\w?!]", "", last).removesuffix("Dec") or "op"
    return last.lower() if last.isupper() else last[0].lower() + last[1:]


def notation(node: Node) -> str:
    """The sign of its head, or else the name."""
    sign = node.text
    for part in sorted(node.parts, key=lambda it: -len(it.text)):
        sign = re.sub(rf"\(?(?<![\w']){re.escape(part.text)}(?![\w'])\)?", "", sign, count=1)
    sign = sign.strip()
    return node.head.split(".")[-1] if not sign or re.search(r"[\w\s]", sign) else sign


def _sign(node: Node) -> str:
    return quoted(notation(node))


def _words(node: Node) -> list[str]:
    """Its symbols as they are read aloud."""
    if node.is_variable:
        return []
    parts = [_words(part) for part in node.parts]
    if node.head == "not" and node.parts[0].head == "eq":
        return ["ne" if it == "eq" else it for it in parts[0]]
    if node.head == "eq" and node.parts[1].is_variable and node.parts[1] in node.parts[0].walk():
        return [*parts[0], "eq", "self"]
    if node.head == "List.cons" and node.parts[1].head == "List.nil":
        return parts[0] or ["singleton"]
    if node.head in ("eq", "and", "or", "iff", "LE.le", "LT.lt"):
        return [*parts[0], word(node), *parts[1]]
    return [word(node), *itertools.chain(*parts)]


def _joined(words: list[str]) -> str:
    return "_".join(it for it, group in itertools.groupby(words) for _ in list(group)[:2])


def _inside(small: Node, large: Node) -> bool:
    return small in large.walk()


def _is_property(atom: Node) -> bool:
    return atom.is_own and len(atom.parts) == 1


def _unconditional(claim: Node) -> Form | None:
    parts, name = claim.parts, word(claim)
    if claim.head == "mono":
        sign = quoted(parts[0].head.split(".")[-1])
        return Form(f"{sign} is monotone in its relation.", f"{word(parts[0])}_mono")
    if claim.is_own and claim.is_plain and len(parts) > 1 and parts[: len(parts) // 2] * 2 == parts:
        return Form(f"{_sign(claim)} is reflexive.", f"{name}_refl")
    if claim.head == "iff" and parts[0].head == parts[1].head and parts[0].is_plain:
        return Form(f"{_sign(parts[0])} is symmetric.", f"{word(parts[0])}_comm")
    if claim.is_own and len(parts) == 1 and parts[0].role == "function":
        return Form(f"The result of {_sign(parts[0])} satisfies {_sign(claim)}.", is_famous=True)
    if claim.head != "eq" or not parts[0].parts:
        return None
    left, right = parts
    name, sign = word(left), _sign(left)
    inner = [it for it in left.parts if not it.is_variable]
    if right.head == left.head and left.is_plain and right.is_plain:
        return Form(f"{sign} is commutative.", f"{name}_comm")
    if len(inner) != 1:
        return None
    (call,), (other,) = inner, map(_sign, inner)
    if call.head == left.head and right == call:
        return Form(f"{sign} is idempotent.", f"{name}_idem")
    if call.head == left.head and right.is_variable and len(left.parts) == 1:
        return Form(f"{sign} is an involution.")
    leaves = [[it for it in side.walk() if it.is_variable] for side in parts]
    if call.head == left.head == right.head and len(left.parts) == 2 and leaves[0] == leaves[1]:
        return Form(f"{sign} is associative.", f"{name}_assoc")
    if not call.is_own:
        return None
    if right.head == left.head and right.is_plain:
        return Form(f"{other} leaves {sign} unchanged.", is_famous=left.is_own)
    if right.is_variable:
        return Form(f"{sign} undoes {other}.")
    if left.head != right.head == call.head and any(it.head == left.head for it in right.parts):
        return Form(f"{sign} commutes with {other}.")
    apart = {it.head for it in right.walk() if it.is_own} - {left.head, call.head}
    doc = f"{sign} after {other} gives {quoted(right.text)}."
    return Form(doc, is_famous=left.is_own and call.is_plain and bool(apart))


def _with_one(premise: Node, claim: Node) -> Form | None:
    name, sign = word(premise), _sign(premise)
    if premise.head == claim.head == "eq" and claim.is_plain and premise.parts[1].parts:
        call, other = premise.parts
        if len(call.parts) == 1:
            return Form(f"{_sign(call)} is injective.", f"{word(call)}_injective")
        side = "left" if call.parts[0] == other.parts[0] else "right"
        return Form(f"{_sign(call)} can be cancelled.", f"{word(call)}_{side}_cancel")
    if claim.head == "or" and claim.parts[1].head == "exists" and _is_property(claim.parts[0]):
        first, second = (quoted(it.text) for it in claim.parts)
        return Form(f"Progress: if {quoted(premise.text)}, then {first} or {second}.", "", True)
    if not premise.is_own:
        return None
    if premise.is_plain and claim.is_own and claim.is_plain and premise.parts == claim.parts:
        famous = not claim.parts or (premise.role, claim.role) == ("inductive", "predicate")
        return Form(f"{sign} implies {_sign(claim)}.", is_famous=famous)
    if premise.role == "inductive" and claim.role == "predicate" and not premise.is_plain:
        return Form(_sentence([premise], claim), is_famous=claim.parts == premise.parts[-1:])
    if premise.is_plain and claim.head == "eq" and all(it.is_own for it in claim.parts):
        left, right = (quoted(it.text) for it in claim.parts)
        return Form(f"An invariant of {sign}: {left} equals {right}.", is_famous=True)
    if premise.head != claim.head:
        return None
    changed = [(a, b) for a, b in zip(premise.parts, claim.parts, strict=True) if a != b]
    if premise.is_plain and changed and all(_inside(a, b) for a, b in changed):
        call = changed[-1][1]
        if changed[0][1].head in _CONTEXTS and len(premise.parts) > 1:
            return Form(f"Weakening: {quoted(premise.text)} gives {quoted(claim.text)}.")
        return Form(f"{_sign(call)} preserves {sign}.")
    if len(changed) == 2 and premise.parts[0].head == "List.cons" and claim.parts[0].is_variable:
        return Form(f"A deduction theorem. {_sentence([premise], claim)}", is_famous=True)
    if len(changed) == 2 and premise.is_plain and claim.is_plain:
        return Form(f"{sign} is symmetric.", f"{name}_symm")
    return None


def _with_two(first: Node, second: Node, claim: Node) -> Form | None:
    name, sign = word(first), _sign(first)
    half = len(first.parts) // 2
    if first.head == second.head and first.is_plain and second.is_plain:
        if claim.head == "eq" and claim.is_plain and first.parts == second.parts[::-1]:
            return Form(f"{sign} is antisymmetric.", f"{name}_antisymm")
        if claim.head == "eq" and claim.is_plain:
            return Form(
                f"{quoted(first.text)} determines `{claim.parts[0].text}`.", f"{name}_unique"
            )
        if len(first.parts) == 1 and claim.is_own and claim.is_plain and len(claim.parts) == 2:
            doc = f"What satisfies {sign} is unique up to {_sign(claim)}."
            return Form(doc, f"{name}_unique", True)
        if claim.head == "exists" and claim.parts[1].head == "and":
            return Form(f"Any two steps of {sign} can be joined.", f"{name}_diamond", True)
        if claim.head == first.head and claim.is_plain:
            chains = (
                a.parts[half:] == b.parts[:half] and claim.parts == a.parts[:half] + b.parts[half:]
                for a, b in ((first, second), (second, first))
            )
            return Form(f"{sign} is transitive.", f"{name}_trans") if any(chains) else None
    if first.head == second.head == claim.head and claim.is_own:
        contexts = [it.parts[0] for it in (first, second)]
        if any(it.head in _CONTEXTS for it in contexts) and len(first.parts) > 1:
            kind = "Substitution" if any(it.is_own for it in claim.parts) else "Cut"
            doc = f"{kind} is admissible. {_sentence([first, second], claim)}"
            return Form(doc, f"{name}_{kind.lower()}", True)
        if first.is_plain and second.is_plain and not claim.is_plain:
            call = next(it for it in claim.parts if not it.is_variable)
            return Form(f"{sign} is closed under {_sign(call)}.")
    for kept, step in ((first, second), (second, first)):
        if kept.head == claim.head != step.head and claim.is_plain and len(step.parts) > 1:
            if step.head == "HasSubset.Subset":
                return Form(f"Weakening: {_sign(kept)} is monotone.", f"{word(kept)}_mono")
            if step.parts[0] in kept.parts and step.parts[-1] in claim.parts and step.is_own:
                famous = kept.role == step.role == "inductive" and len(kept.parts) > 1
                return Form(f"{_sign(step)} preserves {_sign(kept)}.", is_famous=famous)
    if not (first.parts or second.parts or claim.parts):
        return Form(f"{sign} and {_sign(second)} together imply {_sign(claim)}.", is_famous=True)
    return None


def _sentence(premises: list[Node], claim: Node) -> str:
    said = f"{quoted(claim.text)}"
    if claim.head == "iff":
        said = " exactly when ".join(quoted(it.text) for it in claim.parts)
    elif claim.head == "not" and claim.parts[0].head != "eq":
        said = f"{quoted(claim.parts[0].text)} is impossible"
    elif not premises and claim.head == "eq":
        said = " equals ".join(quoted(it.text) for it in claim.parts)
    elif not premises:
        said += " is derivable" if claim.role == "inductive" else " holds"
    given = " and ".join(quoted(it.text) for it in premises)
    return f"If {given}, then {said}." if premises else f"{said}."


def form_of(law: MinedLaw) -> Form:
    known = None
    match law.premises:
        case ():
            known = _unconditional(law.conclusion)
        case (premise,):
            known = _with_one(premise, law.conclusion)
        case (first, second):
            known = _with_two(first, second, law.conclusion)
    ties = law.conclusion.head == "iff" and len(law.subjects) > 1
    return known or Form(_sentence([*law.premises], law.conclusion), is_famous=ties)


def _customary(law: MinedLaw) -> str:
    """In a library, the left side names an equation or a bound."""
    claim = law.conclusion
    if law.premises or claim.head not in ("eq", "iff", "LE.le"):
        return ""
    left, right = claim.parts
    words = _words(left)
    if claim.head == "LE.le":
        return _joined([*words, "le"]) if words[1:] and words[0] in _words(right) else ""
    if left.head == "eq" and left.parts[0].head == left.parts[1].head != "":
        return f"{word(left.parts[0])}_inj"
    if len(words) == 2 and words == words[::-1] == _words(right):
        return f"{words[0]}_comm"
    variables = [it for it in left.walk() if it.is_variable]
    repeats = len({*variables}) < len(variables) and words[-1] not in ("length", "size")
    if not words[1:] and not repeats:
        return ""
    suffix = ["self"] * repeats + ["iff"] * (claim.head == "iff" and "eq" in words)
    return _joined(words + suffix)


def names(law: MinedLaw) -> Iterator[str]:
    """Ever longer names, for when the shorter ones are taken."""
    if law.namespace and (name := _customary(law)):
        yield name
    if name := form_of(law).name:
        yield name
    claim = law.conclusion
    words = _words(claim)
    if claim.head in ("eq", "iff") and not law.premises and (left := _words(claim.parts[0]))[1:]:
        yield _joined(left + ["iff"] * (claim.head == "iff"))
    if law.premises and len(words) > 1 and all(it.head == claim.head for it in law.premises):
        yield from [_joined(words)] * all(it.is_plain for it in law.premises)
    given = dict.fromkeys(_joined(_words(it)) for it in law.premises)
    yield (whole := "_of_".join([_joined(words), *given]))
    yield f"{whole}'"
    yield from (f"{whole}_{count}" for count in itertools.count(3))
