"""Names a law, its variables and what it says, in the manner of Mathlib."""

import itertools
from collections.abc import Iterator

from lean.explore import formulas
from lean.explore.generators.shapes import Instance
from lean.explore.setting import Setting
from lean.prover.first_order import terms
from lean.prover.first_order.terms import AND, EQ, EXISTS, FORALL, IFF, IMPLIES, NOT, OR, PROP, Term

_ELEMENTS = ("a b c d", "x y z w", "p q r s", "i j k l")
_BY_FORM = {"number": "m n k l", "list": "xs ys zs ws", "set": "s t r q", "function": "f g h k"}
_BOUND = "x y z w"
NAMES = sorted({*" ".join((*_ELEMENTS, *_BY_FORM.values())).split()})
#: Where Mathlib departs from its own rule.
_ESTABLISHED = {
    "inv_mul_rev": "mul_inv_rev",
    "reverse_append_rev": "reverse_append",
    "inv_mul_cancel_right": "mul_inv_cancel_right",
    "mul_inv_cancel_right": "inv_mul_cancel_right",
    "neg_add_cancel_right": "add_neg_cancel_right",
    "add_neg_cancel_right": "neg_add_cancel_right",
    "mul_inv_self": "mul_inv_cancel",
    "inv_mul_self": "inv_mul_cancel",
    "add_neg_self": "add_neg_cancel",
    "neg_add_self": "neg_add_cancel",
}
_JOINTS = {AND: "and", OR: "or", IFF: "iff", EQ: "eq"}


def _form(setting: Setting, sort: int) -> str:
    described = setting.sorts[sort]
    if described.kind == "function":
        return "set" if described.sides[1] == PROP or "→" not in described.text else "function"
    fields = [setting.operations[name].arguments for name in described.constructors]
    if any(it.count(sort) > 1 for it in fields):
        return "set"
    if any(sort in it and len(it) > 1 for it in fields):
        return "list"
    return "number" if described.kind == "nat" else "element"


def variable_names(setting: Setting, law: Term) -> dict[int, str]:
    used = {*map(terms.variable_sort, terms.variables(law))}
    plain = [
        at
        for at, sort in enumerate(setting.sorts)
        if sort.kind == "abstract" or (at in used and _form(setting, at) == "element")
    ]
    has_collections = any(_form(setting, at) in ("list", "set") for at in range(len(setting.sorts)))
    bound = formulas.bound_variables(law)
    names: dict[int, str] = {}
    for var in sorted(terms.variables(law), key=lambda it: (it in bound, it)):
        sort = terms.variable_sort(var)
        if var in bound:
            wanted = _BOUND
        elif sort in plain:
            wanted = _ELEMENTS[(plain.index(sort) + has_collections) % len(_ELEMENTS)]
        else:
            wanted = _BY_FORM.get(_form(setting, sort), _ELEMENTS[2])
            if sum(terms.variable_sort(it) == sort for it in terms.variables(law)) == 1:
                wanted = wanted.replace("m n", "n m")
        # Two quantified laws side by side may use the same letters.
        taken = {names[it] for it in names if it not in bound or _share_a_scope(law, it, var)}
        free = [name for name in wanted.split() if name in setting.names]
        free += (name for name in _BOUND.split() if name in setting.names)
        numbered = (f"{wanted.split()[0]}{count}" for count in itertools.count(1))
        names[var] = next(it for it in itertools.chain(free, numbered) if it not in taken)
    return names


def _share_a_scope(law: Term, first: int, second: int) -> bool:
    binders = (it for it in formulas.parts_of(law) if terms.head(it) in (FORALL, EXISTS))
    return any({first, second} <= formulas.bound_variables(it) for it in binders)


def _words(setting: Setting, term: Term) -> list[str]:
    """Its operations as they are read aloud."""
    if isinstance(term, int):
        return []
    head, parts = term[0], [_words(setting, part) for part in term[1:]]
    if head == IMPLIES:
        return [*parts[1], "of", *parts[0]]
    if head == NOT and terms.head(term[1]) == EQ:
        return ["ne" if word == "eq" else word for word in parts[0]]
    if head == EQ and isinstance(term[2], int) and term[2] in terms.variables(term[1]):
        return [*parts[0], "eq", "self"]
    if head in _JOINTS:
        return [*parts[0], _JOINTS[head], *parts[1]]
    if head not in setting.operations:
        return [{NOT: "not", EXISTS: "exists"}.get(head, "forall"), *itertools.chain(*parts)]
    each = setting.operations[head]
    if len(parts) == 2 and (len({*each.arguments}) == 1 or each.template.startswith("HOLE0 ")):
        return [*parts[0], each.word, *parts[1]]
    return [each.word, *itertools.chain(*parts)]


def names(setting: Setting, law: Term, instance: Instance | None) -> Iterator[str]:
    """Ever longer names, for when the shorter ones are taken."""
    return (_ESTABLISHED.get(name, name) for name in _names(setting, law, instance))


def _names(setting: Setting, law: Term, instance: Instance | None) -> Iterator[str]:
    if instance and instance.shape.name:
        words = {key: "_".join(_words(setting, it)) for key, it in instance.chosen.items()}
        yield (name := instance.shape.name.format_map(words | _sides(instance)))
        if "f" in words and words["f"] not in name:
            yield f"{words['f']}_{name}"
        if instance.flipped and terms.head(law) == EQ:
            yield f"{name}_mirror"
    if terms.head(law) == EQ and (left := _words(setting, terms.arguments(law)[0]))[1:]:
        lone = [it for it in formulas.parts_of(terms.arguments(law)[0]) if isinstance(it, int)]
        yield (name := "_".join(left + ["self"] * (len(lone) == 2 and len({*lone}) == 1)))
        if instance and instance.shape.has_mirror_image:
            yield f"{name}_{_sides(instance)['left']}"
    whole = "_".join(_words(setting, law))
    yield whole
    yield f"{whole}_{'right' if instance and instance.flipped else 'left'}"
    yield from (f"{whole}_{count}" for count in itertools.count(2))


def _sides(instance: Instance) -> dict[str, str]:
    left, right = ("right", "left") if "f" in instance.flipped else ("left", "right")
    return {"left": left, "right": right}


def quoted(text: str) -> str:
    """No notation may open or close a comment."""
    return "`" + text.replace("/-", "/ -").replace("-/", "- /").replace("`", "'") + "`"


def _sign(setting: Setting, term: Term) -> str:
    each = setting.operations[terms.head(term) or ""]
    parts = [_sign(setting, it) for it in terms.arguments(term)]
    if len(parts) == 1 and "HOLE0" in each.template:
        return each.template.replace("HOLE0", parts[0])
    return each.sign


def listed(setting: Setting, *parts: Term) -> str:
    """The operations in the terms, as prose."""
    heads = (terms.head(it) for part in parts for _, it in terms.subterms(part))
    found = [it for it in dict.fromkeys(heads) if it in setting.operations]
    *most, last = dict.fromkeys(quoted(_sign(setting, (it,))) for it in found) or ["equality"]
    return f"{', '.join(most)} and {last}" if most else last


def phrase(setting: Setting, instance: Instance) -> str:
    signs = {key: quoted(_sign(setting, it)) for key, it in instance.chosen.items()}
    return instance.shape.doc.format_map(signs | _sides(instance))
