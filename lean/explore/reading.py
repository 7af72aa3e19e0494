"""Reads a setting from Lean's description, and keeps the operations that can be explored."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lean.explore import formulas
from lean.explore.setting import Given, Operation, Reader, Setting, Sort
from lean.explore.testing import counting
from lean.prover.first_order import terms
from lean.prover.first_order.terms import PROP, Term

_WORDS = {"0": "zero", "1": "one", "2": "two"}


def _word(symbol: Mapping[str, Any]) -> str:
    if symbol["name"] == "OfNat.ofNat":
        return _WORDS.get(symbol["text"], "numeral")
    *outer, last = symbol["name"].split(".")
    if outer and outer[-1] == "H" + last[1:] and last[0] == "h":
        last = last[1:].lower()
    last = re.sub(r"\W", "", last) or "op"
    return last[0].lower() + last[1:]


def read_setting(index: int, found: Mapping[str, Any]) -> Setting:
    symbols, kinds = found["symbols"], [sort["kind"] for sort in found["sorts"]]
    names = [f"{_word(symbol)}.{number}" for number, symbol in enumerate(symbols)]
    computes = any(
        kinds[sort] == "bool" for at in found["own"] for sort in symbols[at]["arguments"]
    )
    operations = {
        name: Operation(
            number,
            _word(each),
            each["text"],
            tuple(each["arguments"]),
            PROP if kinds[each["result"]] == "bool" and not computes else each["result"],
            each["kind"],
        )
        for number, (name, each) in enumerate(zip(names, symbols, strict=True))
    }
    sorts = tuple(
        Sort(each["text"], kind, constructors=tuple(names[at] for at in each["parts"]))
        if kind == "data"
        else Sort(each["text"], kind, sides=tuple(each["parts"]))
        for each, kind in zip(found["sorts"], kinds, strict=True)
    )
    reader = Reader(names, operations, sorts)
    operations = {
        name: replace(operations[name], body=tuple(map(reader.term, each["body"])))
        for name, each in zip(names, symbols, strict=True)
    }
    given = tuple(
        Given(law["name"], formulas.opened(reader.term(law["formula"])), law["assumed"], law["own"])
        for law in found["laws"]
    )
    title, free = found["title"], frozenset(found["names"])
    whole = Setting(index, title, sorts, operations, (), (), given, free)
    return _explorable(whole, *([names[at] for at in found[part]] for part in ("own", "library")))


def _is_cut(relation: str, rule: Term) -> bool:
    """Whether a backward search must invent ever larger terms, as for modus ponens."""
    premises, conclusion = formulas.split(formulas.opened(rule))
    parts = (part for it in premises if terms.head(it) == relation for part in terms.arguments(it))
    known = set(terms.variables(conclusion))
    return any(terms.arguments(it) and not known.issuperset(terms.variables(it)) for it in parts)


def _explorable(setting: Setting, own: list[str], library: list[str]) -> Setting:
    """Keeps the operations that can be evaluated."""
    given = {name for name, each in setting.operations.items() if each.kind == "opaque"}
    setting = counting.with_recursions(setting)
    operations, sorts = setting.operations, setting.sorts
    assumed = [each for each in setting.given if each.assumed]
    constrained = terms.symbols(*(each.law for each in assumed)) & operations.keys()
    constrained = constrained.union(*map(setting.needs, constrained))

    def fits(sort: int, seen: frozenset[int] = frozenset()) -> bool:
        fields = [it for name in sorts[sort].constructors for it in operations[name].arguments]
        inner = {*fields, *sorts[sort].sides} - seen
        return sorts[sort].kind != "unknown" and all(fits(it, seen | {sort}) for it in inner)

    def has_meaning(name: str) -> bool:
        each = operations[name]
        if each.kind == "opaque" and name in constrained and not setting.is_abstract(name):
            return False
        if each.kind == "inductive" and any(_is_cut(name, rule) for rule in each.body):
            return False
        return each.kind != "unknown" and all(map(fits, (*each.arguments, each.result)))

    def usable(name: str) -> bool:
        return all(map(has_meaning, (name, *setting.needs(name))))

    # An imported operation is the theory's own if only the theory says how it behaves by itself.
    stated = [terms.symbols(each.law) for each in assumed if each.own]
    imported = terms.symbols(*(each.law for each in assumed if not each.own))
    spoken = {name for it in stated for name in it if name not in imported or it.isdisjoint(own)}
    library += [name for name in operations if name in imported and setting.is_abstract(name)]
    inherited = [name for name in library if name in spoken and name in given]
    untestable = tuple(name for name in dict.fromkeys(inherited + own) if not usable(name))
    own = list(dict.fromkeys(filter(usable, inherited + own)))
    # What the definitions are written in belongs to the vocabulary of their laws.
    written = terms.symbols(*(part for name in own for part in operations[name].body))
    reached = {
        sort for name in own for sort in (*operations[name].arguments, operations[name].result)
    }
    beside = [
        name
        for name in operations
        if name in written
        and operations[name].kind != "call"
        and operations[name].arguments
        and {*operations[name].arguments, operations[name].result} <= reached
    ]
    library = [name for name in dict.fromkeys(library + beside) if name not in own and usable(name)]
    return replace(setting, own=tuple(own), library=tuple(library), untestable=untestable)
