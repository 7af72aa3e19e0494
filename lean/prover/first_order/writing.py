"""Writes a laid-out derivation as a person would: `exact`, `rw`, `calc` and `have`."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence

from lean.prover.first_order import terms
from lean.prover.first_order.clauses import Clause, ProofOf, sides
from lean.prover.first_order.layout import Layout, Rewrite, Rewrites, Use
from lean.prover.first_order.terms import EQ, PROP, TRUE, Term
from lean.prover.first_order.vocabulary import Vocabulary

WIDTH = 96
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MAX_REWRITES = 5
_MAX_NESTED_CHARS = 60
_MARK = terms.variable(9999, PROP)


class Unwritable(Exception):
    """The derivation needs an element of a sort of which none is at hand."""


def indented(lines: Iterable[str], by: int = 2) -> list[str]:
    return [" " * by + line for line in lines]


def fresh_names(stems: Sequence[str], taken: Iterable[str], start: int = 0) -> Iterator[str]:
    taken = set(taken)
    suffixes = (str(n).translate(_SUBSCRIPTS) if n else "" for n in itertools.count(start))
    return (name for suffix in suffixes for stem in stems if (name := stem + suffix) not in taken)


def _gaps(text: str) -> list[int]:
    """The spaces that stand outside all brackets."""
    depths = itertools.accumulate((char in "(⟨[‹") - (char in ")⟩]›") for char in text)
    return [at for at, depth in enumerate(depths) if text[at] == " " and not depth]


def _grouped(text: str) -> str:
    return f"({text})" if _gaps(text) else text


def _wrapped(line: str) -> list[str]:
    """A long `exact`, broken between its arguments."""
    rows = []
    if line.startswith("exact "):
        while len(line) > WIDTH and (gaps := [it for it in _gaps(line) if 6 < it < WIDTH]):
            rows.append(line[: gaps[-1]])
            line = " " + line[gaps[-1] :]
    return [*rows, line]


def _by_rfl(step: Rewrite) -> bool:
    premise = step.use.clause.premise
    if not (premise and premise.by_rfl and premise.formula):
        return False
    return terms.head(terms.opened(premise.formula)[1]) == EQ


def is_calc(lines: Sequence[str]) -> bool:
    return lines[0].startswith("calc ") and all(line.startswith(" ") for line in lines[1:])


def _have(statement: str, lines: list[str]) -> list[str]:
    if len(lines) > 1:
        return [f"have {statement} :={'' if is_calc(lines) else ' by'}", *indented(lines)]
    proof = lines[0].removeprefix("exact ")
    proof = f"by {proof}" if proof == lines[0] != "rfl" else proof
    line = f"have {statement} := {proof}"
    if len(line) <= WIDTH:
        return [line]
    return [
        f"have {statement} :={' by' * proof.startswith('by ')}",
        f"  {proof.removeprefix('by ')}",
    ]


class Writer:
    """Text that is `typed` leaves Lean less to infer, and `cautious` text uses no `rw`."""

    def __init__(
        self, vocabulary: Vocabulary, taken: Iterable[str], typed: bool, cautious: bool
    ) -> None:
        self._vocabulary = vocabulary
        self._typed = typed
        self._cautious = cautious
        self._taken = {*taken, *(symbol.template for symbol in vocabulary.symbols.values())}
        self._labels = fresh_names(["h"], self._taken, start=1)
        self._helpers: dict[Clause, str] = {}
        # The scope that is being written: its variables, and the `have`s that it starts with.
        self._names: dict[int, str] = {}
        self._ahead: list[str] = []
        self._proved: dict[Term, str] = {}

    def write(self, layout: Layout) -> list[str]:
        lines = []
        for helper, steps in layout.helpers.items():
            self._enter(helper.variables)
            body = self._prove(helper.conclusion, tuple(it.map(self._in_scope) for it in steps))
            label = self._helpers[helper] = next(self._labels)
            binders = self._vocabulary.binders(helper.variables, self._names)
            statement = f"{label} {binders}".strip() + f" : {self._show(helper.conclusion)}"
            lines += _have(statement, self._ahead + body)
        self._enter([])
        main = layout.main.map(self._in_scope)
        if len(main.clause.text) == 1 and main.proofs:
            body = self._prove(main.clause.conditions[0], main.proofs[0], main.clause.literal)
        else:
            text = self._cite(main)
            body = [f"exact {text[1:-1] if text.startswith('(Or.') else text}"]
        return lines + self._ahead + [row for line in body for row in _wrapped(line)]

    def _enter(self, variables: list[int]) -> None:
        self._names = dict(zip(variables, fresh_names("xyzwuv", self._taken), strict=False))
        self._ahead, self._proved = [], {}

    def _in_scope(self, term: Term) -> Term:
        """A variable that the statement lacks may be anything of its sort."""
        strays = [var for var in terms.variables(term) if var not in self._names]
        return terms.substitute(term, {var: self._any(terms.variable_sort(var)) for var in strays})

    def _any(self, sort: int) -> Term:
        for var in self._names:
            if terms.variable_sort(var) == sort:
                return var
        for symbol in sorted(self._vocabulary.symbols.values(), key=lambda it: it.kind != "local"):
            if symbol.result == sort and not symbol.arguments:
                return (symbol.name,)
        raise Unwritable

    def _show(self, term: Term, slot: str = "") -> str:
        return self._vocabulary.show(term, self._names, slot, typed=self._typed)

    def _cite(self, use: Use) -> str:
        if use.clause in self._helpers:
            given = (self._show(use.values[var], "@") for var in use.clause.variables)
            return " ".join([self._helpers[use.clause], *given])
        proofs = dict(zip(use.clause.conditions, use.proofs, strict=True))
        text = ""
        for piece in use.clause.text:
            listed = text.endswith((", ", "⟨"))
            if isinstance(piece, ProofOf):
                atom = terms.substitute(piece.condition, use.values)
                proof = self._argument(atom, proofs[piece.condition])
                text += proof if listed else _grouped(proof)
            elif isinstance(piece, int):
                text += self._show(use.values[piece], "" if listed else "@")
            else:
                text += piece
        return text

    def _argument(self, atom: Term, steps: Rewrites) -> str:
        """A term that proves `atom`, which may be the name of a new `have`."""
        if atom not in self._proved:
            lines = self._prove(atom, steps)
            term = lines[0].removeprefix("exact ")
            is_term = len(lines) == 1 and (term != lines[0] or term == "rfl")
            if is_term and len(term) <= _MAX_NESTED_CHARS and not (self._cautious and " " in term):
                return term
            label = self._proved[atom] = next(self._labels)
            self._ahead += _have(f"{label} : {self._show(atom)}", lines)
        return self._proved[atom]

    def _term(self, step: Rewrite) -> str:
        """A term that proves `before = after`, or, at the end of a relation's steps, `before`."""
        if _by_rfl(step):
            return "rfl"
        text = self._cite(step.use)
        if step.path and terms.head(step.use.clause.conclusion) != EQ:
            text = f"eq_true {_grouped(text)}"
        if not step.forward:
            text = f"{_grouped(text)}.symm"
        if not step.path:
            return text
        name = next(fresh_names("tsr", self._taken))
        sort = self._vocabulary.sort_of(terms.at(step.before, step.path))
        around = terms.replace(step.before, step.path, _MARK)
        body = self._vocabulary.show(around, self._names | {_MARK: name}, typed=self._typed)
        return f"congrArg (fun {name} : {self._vocabulary.sorts[sort]} => {body}) {_grouped(text)}"

    def _prove(self, atom: Term, steps: Rewrites, literal: bool = True) -> list[str]:
        """Tactics for `atom`. Unless `literal`, the goal only unfolds to it."""
        real = [step for step in steps if not _by_rfl(step)]
        if not real:
            return ["rfl" if literal else "exact rfl"]
        if len(steps if self._cautious else real) == 1 and not real[0].path:
            return [f"exact {self._term(real[0])}"]
        restate = [] if literal else [f"change {self._show(atom)}"]
        if sides(atom)[1] == TRUE:
            return restate + self._relation(steps)
        if len(steps) <= _MAX_REWRITES and (rules := self._rewrites(steps)):
            line = f"rw [{', '.join(rules)}]"
            if len(line) <= WIDTH:
                return [*restate, line]
        if len(steps) == 1:
            return [f"exact {self._term(steps[0])}"]
        return self._calc(steps)

    def _relation(self, steps: Rewrites) -> list[str]:
        lines: list[str] = []
        for step in steps[:-1]:
            if _by_rfl(step):
                lines.append(f"change {self._show(step.after)}")
            elif not (rule := self._rule(step, step.before, step.after)):
                lines.append(f"refine ({self._term(step)}).mpr ?_")
            elif lines and lines[-1].startswith("rw [") and len(lines[-1] + rule) < WIDTH:
                lines[-1] = f"{lines[-1][:-1]}, {rule}]"
            else:
                lines.append(f"rw [{rule}]")
        return [*lines, f"exact {self._term(steps[-1])}"]

    def _calc(self, steps: Rewrites) -> list[str]:
        lines = [f"calc {self._show(steps[0].before, EQ)}"]
        stride = 1 if len(steps) <= 4 else 3
        while steps:
            count = len(list(itertools.takewhile(_by_rfl, steps)))
            reason = "rfl"
            if not count:
                count, reason = self._stride(steps[:stride])
            line = f"  _ = {self._show(steps[count - 1].after, EQ)} :="
            if reason.startswith("by "):
                line, reason = f"{line} by", reason.removeprefix("by ")
            fits = len(line) + len(reason) < WIDTH
            lines += [f"{line} {reason}"] if fits else [line, f"    {reason}"]
            steps = steps[count:]
        return lines

    def _stride(self, steps: Rewrites) -> tuple[int, str]:
        """How many of the steps one line covers, and its justification."""
        for count in range(len(steps), 0 if steps[0].path else 1, -1):
            rules = self._rewrites(steps[:count])
            if rules and (count == 1 or len(", ".join(rules)) <= _MAX_NESTED_CHARS):
                return count, f"by rw [{', '.join(rules)}]"
        return 1, self._term(steps[0])

    def _rewrites(self, steps: Rewrites) -> list[str] | None:
        """Rules with which `rw` proves the equation, working inwards from both of its sides."""
        rules = []
        while steps:
            first, last = steps[0], steps[-1].reversed()
            goal = (EQ, first.before, last.before)
            options = [
                (rule, rest)
                for step, after, rest in (
                    (first, (EQ, first.after, last.before), steps[1:]),
                    (last, (EQ, first.before, last.after), steps[:-1]),
                )
                if (rule := self._rule(step, goal, after))
            ]
            if not options:
                return None
            rule, steps = min(options, key=lambda it: (it[0].startswith("←"), len(it[0])))
            rules.append(rule)
        return rules

    def _rule(self, step: Rewrite, goal: Term, wanted: Term) -> str | None:
        """The shortest rule with which `rw` turns `goal` into exactly `wanted`."""
        use, clause = step.use, step.use.clause
        usable = clause.literal and terms.head(clause.conclusion) == EQ
        if self._cautious or not usable or _by_rfl(step):
            return None
        source, target = sides(clause.conclusion)[:: 1 if step.forward else -1]
        arrow = "" if step.forward else "← "
        helper = self._helpers.get(clause)
        bare = not use.proofs and not any(str(piece).startswith(".") for piece in clause.text)
        if bare and _rewritten(goal, source, target, {}) == wanted:
            return f"{arrow}{helper or clause.text[0]}"
        given = {
            var: use.values[var] for var in use.values if helper or use.proofs or var in clause.text
        }
        if _rewritten(goal, source, target, given) == wanted:
            return arrow + self._cite(use)
        return None


def _rewritten(goal: Term, source: Term, target: Term, given: dict[int, Term]) -> Term | None:
    """What `rw` does: it takes the first match, and replaces all copies of that."""
    if isinstance(source, int) and source not in given:
        return None
    for path, part in terms.subterms(goal):
        if path and (values := terms.match(source, part, given)) is not None:
            if not set(terms.variables(target)) <= values.keys():
                return None
            return _everywhere(goal, part, terms.substitute(target, values))
    return None


def _everywhere(term: Term, old: Term, new: Term) -> Term:
    if term == old:
        return new
    if isinstance(term, int):
        return term
    return (term[0], *(_everywhere(part, old, new) for part in term[1:]))
