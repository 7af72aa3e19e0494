"""What is to be proved, frozen before anyone tries."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field

STANDARD_AXIOMS = ("propext", "Quot.sound", "Classical.choice")

#: A solution refutes the theorem `T` by declaring `theorem T.disproof : ¬ type_of% @T`.
DISPROOF = "disproof"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True, eq=False, repr=False)
class Prelude:
    """The accepted beginning of a growing file, as a chain of parts.

    The first part holds the imports. A Lean process keeps its state after each part, so what
    continues a prelude costs the same however long the prelude is.
    """

    text: str
    parent: Prelude | None = None
    module: str = "Derived"
    key: str = field(init=False)
    header: str = field(init=False)

    def __post_init__(self) -> None:
        parent = self.parent
        before = parent.key if parent else self.module
        object.__setattr__(self, "key", digest(before + self.text))
        object.__setattr__(self, "header", parent.header if parent else self.text)

    def then(self, text: str) -> Prelude:
        return Prelude(text, self, self.module)

    def parts(self, after: frozenset[str] | set[str] = frozenset()) -> list[Prelude]:
        """The chain in order, leaving out the last part whose key is in `after` and all before."""
        chain = []
        part: Prelude | None = self
        while part is not None and part.key not in after:
            chain.append(part)
            part = part.parent
        return chain[::-1]

    @property
    def source(self) -> str:
        return "".join(part.text for part in self.parts())


@dataclass(frozen=True)
class Challenge:
    """A Lean source with sorried targets, and the axioms that a solution may use.

    With a `prelude`, challenge and solution have no imports of their own: both continue it. Such
    a solution is bound for a file that users open, so it must consist of plain declarations, and
    all of it is judged, not only what the targets reach.
    """

    source: str
    theorems: tuple[str, ...]
    definitions: tuple[str, ...] = ()
    axioms: tuple[str, ...] = STANDARD_AXIOMS
    #: Private names and unnamed instances depend on the module's name. Equal names, the
    #: default, let a solution repeat them.
    module: str = "Solution"
    solution_module: str = "Solution"
    prelude: Prelude | None = None
    #: `definitions` may get any value of their type, as those of comparator's `config.json` may.
    #: Otherwise only what is sorried in them may change.
    free_definitions: bool = False
    #: Constants that rest on a `sorry`, and that a proof may use as it would an axiom. A verdict
    #: lists those that it used among its axioms, and holds only if they do.
    assumed: tuple[str, ...] = ()
    #: Constants that rest on a `sorry` and may not be used. Only provers need to be told.
    barred: tuple[str, ...] = ()
    #: A proof is wanted only if it keeps the text around each `sorry`. The judge does not ask that.
    keep_sketch: bool = False
    #: A theorem's statement has a sorried proof in it, such as that an index is in range.
    open_statement: bool = False

    @property
    def targets(self) -> tuple[str, ...]:
        return (*self.theorems, *self.definitions)

    @property
    def has_blanks(self) -> bool:
        """The solution's definitions are compared with it up to its sorries and its proofs."""
        return (bool(self.definitions) or self.open_statement) and not self.free_definitions
