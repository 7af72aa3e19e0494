"""What an agenda asks for, as far as its words tell: operations and kinds of law."""

import re
from dataclasses import dataclass

from lean.explore.setting import Setting
from lean.prover.first_order import terms
from lean.prover.first_order.terms import IFF, Term

#: A stem in the agenda, and what a law of that kind has in its docstring.
_KINDS = {
    "absor": "absorb",
    "adjoint|adjunction|galois": "adjoint",
    "associat": "associat",
    "cancel": "cancel|undoes",
    "commut|abelian": "commut",
    "conjugat": "conjugat",
    "distribut": "distribut",
    "homomorph": "homomorph|turns|preserves",
    "idempot": "idempot",
    "identity|identities|neutral": "identity",
    "inject": "inject|cancel",
    "inverse": "inverse|undoes",
    "involut": "involut",
    "modular": "modular",
    "monoton|antiton": "monoton|antiton|preserves|reverses",
    "order|inequalit|bound": "bound|reflexive|transitive|antisymmetric|order",
    "surject": "surject",
    "unique": "the only|exactly one",
    "equivalen|characteri|criteri": "exactly when|equivalent",
}
#: These name an operation only in code.
_EVERYDAY = frozenset({"one", "and", "or", "not", "all", "any"})


@dataclass(frozen=True)
class Agenda:
    text: str

    def operations(self, setting: Setting) -> list[str]:
        """Those that it names by word, also inflected, or by their sign."""
        words = re.findall(r"[^\W\d]\w*", self.text.lower())
        # In Markdown `*` and `-` are punctuation, except in code.
        code = " ".join(re.findall(r"`([^`]*)`", self.text))

        def is_named(word: str, sign: str) -> bool:
            if word in _EVERYDAY:
                return word in re.findall(r"\w+", code) or (sign != word and sign in code)
            if any(it == word or (len(word) > 2 and it.startswith(word)) for it in words):
                return True
            return not sign[0].isalnum() and sign in (code if sign.isascii() else self.text)

        described = ((name, setting.operations[name]) for name in setting.own)
        return [name for name, each in described if is_named(each.word.lower(), each.sign)]

    def interest(self, setting: Setting, law: Term, doc: str) -> int:
        """One point for an operation that it names, one for a kind."""
        text, said = self.text.lower(), doc.lower() + " equivalent" * (terms.head(law) == IFF)
        kind = any(re.search(stem, text) and re.search(it, said) for stem, it in _KINDS.items())
        return kind + bool(terms.symbols(law) & {*self.operations(setting)})
