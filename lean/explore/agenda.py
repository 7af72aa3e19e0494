"""What an agenda asks for, as far as its words tell: operations, kinds of law, and the
parts of a library."""

import itertools
import re
from collections.abc import Iterable, Iterator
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
    "unique|determinis": "the only|exactly one|unique|determines",
    "admissib|structural": "admissible|weakening",
    "closure|closed": "closed under",
    "confluen|diamond": "joined|confluen",
    "deduction": "deduction",
    "invarian": "invariant|unchanged",
    "preserv|subject reduction": "preserves",
    "progress": "progress",
    "weaken": "weakening",
    "equivalen|characteri|criteri": "exactly when|equivalent",
}
#: These name an operation only in code.
_EVERYDAY = frozenset({"one", "and", "or", "not", "all", "any"})
_NAME = re.compile(r"[^\W\d][\w'!?]*(?:\.[^\W\d][\w'!?]*)*")
#: A wish that lasts to the end of its clause.
_REFUSAL = re.compile(
    r"\b(?:skip|ignore|avoid|exclude|excluding|except|leave out|but not|not interested"
    r"|(?:do not|don['’]t) (?:bother|care|explore|need|want|touch))\b"
    r".*?(?=[.;!?](?:\s|$)|\n\s*[\n*#-]|\Z)",
    re.I | re.S,
)


@dataclass(frozen=True)
class Mention:
    """What may be the name of a module, a namespace or a definition, or the end of one."""

    text: str
    #: Whether it is written as a name, and so is not just English.
    is_code: bool
    is_refused: bool = False


def _mentions(text: str, refused: bool) -> Iterator[Mention]:
    for at, piece in enumerate(re.split("`+", text)):
        words = [it for it in _NAME.findall(piece) if not it.endswith(".md")]
        for word, following in itertools.zip_longest(words, words[1:], fillvalue=""):
            word = word.removesuffix(".lean")
            # In `l.erase`, only the field is the library's.
            word = re.sub(r"^(?:[a-z]\w*\.)+", "", word)
            if at % 2 or re.search(r"\.|[a-z][A-Z\d]", word):
                # Outside backticks, a question mark may end the name or the sentence.
                spellings = [word] if at % 2 else [word, word.rstrip("?!").removesuffix("'s")]
                yield from (Mention(it, True, refused) for it in spellings)
            elif word.lower() not in _EVERYDAY:
                # A type may be spoken of as "lists" or as "pairing heaps".
                yield from (Mention(it, False, refused) for it in (word, word.rstrip("?!")))
                for title in (word.capitalize(), word.capitalize() + following.capitalize()):
                    yield Mention(re.sub(r"(?:'?s)?[?!]?$", "", title), False, refused)


@dataclass(frozen=True)
class Agenda:
    text: str

    def mentions(self) -> list[Mention]:
        refusals = " ; ".join(_REFUSAL.findall(self.text))
        found = [*_mentions(_REFUSAL.sub(" ; ", self.text), False), *_mentions(refusals, True)]
        return [*dict.fromkeys(found)]

    def names(self, word: str, sign: str) -> bool:
        """Whether it names an operation by word, also inflected, or by its sign."""
        word, words = word.lower(), re.findall(r"[^\W\d]\w*", self.text.lower())
        # In Markdown `*` and `-` are punctuation, except in code.
        code = " ".join(re.findall(r"`([^`]*)`", self.text))
        if word in _EVERYDAY:
            return word in re.findall(r"\w+", code) or (sign != word and sign in code)
        if any(it == word or (len(word) > 2 and it.startswith(word)) for it in words):
            return True
        return not sign[0].isalnum() and sign in (code if sign.isascii() else self.text)

    def score(self, operations: Iterable[tuple[str, str]], doc: str) -> int:
        """A point if it names one of a law's operations, by word and sign; one for its kind."""
        text, said = self.text.lower(), doc.lower()
        kind = any(re.search(stem, text) and re.search(it, said) for stem, it in _KINDS.items())
        return kind + (bool(text) and any(itertools.starmap(self.names, operations)))

    def operations(self, setting: Setting) -> list[str]:
        described = ((name, setting.operations[name]) for name in setting.own)
        return [name for name, each in described if self.names(each.word, each.sign)]

    def interest(self, setting: Setting, law: Term, doc: str) -> int:
        used = (setting.operations[it] for it in terms.symbols(law) & {*setting.own})
        said = doc + " equivalent" * (terms.head(law) == IFF)
        return self.score(((it.word, it.sign) for it in used), said)
