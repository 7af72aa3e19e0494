import re
import string
from pathlib import Path

from lean.explore.generators import shapes
from lean.prover.first_order import terms


def test_every_entry_of_the_file_is_read():
    text = Path(shapes.__file__).with_suffix(".txt").read_text()
    assert len(shapes.shapes()) == len(re.findall(r"(?m)^[^#\s]", text))


def test_names_and_docstrings_mention_only_letters_of_their_formula():
    for shape in shapes.shapes():
        fields = string.Formatter().parse(f"{shape.name} {shape.doc}")
        mentioned = {field for _, field, _, _ in fields if field} - {"left", "right"}
        assert mentioned <= terms.symbols(shape.pattern), shape
