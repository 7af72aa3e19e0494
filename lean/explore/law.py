"""A law that has been guessed or found."""

from dataclasses import dataclass

from lean.explore.generators.shapes import Instance, Shape
from lean.prover.first_order.terms import IFF, Term, head


@dataclass(frozen=True)
class Law:
    setting: int
    formula: Term
    #: Empty if it is to be made from the statement.
    doc: str = ""
    #: The well-known form that it has.
    instance: Instance | None = None
    #: Only a law about an added axiom is named outright.
    name: str | None = None

    @property
    def shape(self) -> Shape | None:
        return self.instance.shape if self.instance else None

    @property
    def is_enumerated(self) -> bool:
        return not (self.instance or self.name)

    @property
    def is_classic(self) -> bool:
        return self.shape.is_classic if self.shape else bool(self.name)

    @property
    def characterizes(self) -> bool:
        return (
            self.shape.characterizes
            if self.shape
            else bool(self.name) and head(self.formula) == IFF
        )
