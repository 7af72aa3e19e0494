"""Reading Lean text without Lean."""

from lean.syntax import tokens

TEXT = """\
/-- A `def hidden`, /- nested -/

and more. -/
theorem A.«b c» (h : (x := 1) = y) : let z := 1; z = 1 := by
  have k := "def quoted"

  rfl

instance : Inhabited T where -- def commented
  default := t
"""


def test_comments_and_literals_declare_nothing():
    assert tokens.declared(TEXT) == ["A.«b c»"]
    assert {"A", "«b c»", "rfl"} <= tokens.words(TEXT)
    assert not {"hidden", "nested", "quoted", "commented"} & tokens.words(TEXT)


def test_a_declaration_is_cut_at_its_own_value():
    theorem, instance = tokens.paragraphs(TEXT)
    assert theorem[tokens.value_start(theorem) :].startswith(":= by")
    assert instance[tokens.value_start(instance) :].startswith("where")
