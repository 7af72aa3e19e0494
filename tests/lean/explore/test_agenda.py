from lean.explore.agenda import Agenda
from lean.explore.mined.library import Library


def read(text, is_code, is_refused=False):
    found = Agenda(text).mentions()
    return {it.text for it in found if (it.is_code, it.is_refused) == (is_code, is_refused)}


def test_names_are_told_from_prose():
    text = "See Notes.md. Is `(l.find? a).isSome` like List.takeWhile, or dropLast?\r\n"
    assert read(text, True) >= {"find?", "isSome", "List.takeWhile", "dropLast"}
    assert read(text, True).isdisjoint({"Notes.md", "See", "like", "l.find?"})
    assert read("More on pairing heaps, and on all lists", False) >= {"PairingHeap", "List"}
    assert "all" not in read("Find all lemmas", False)


def test_a_refusal_lasts_to_the_end_of_its_sentence():
    text = "Explore `Heap`, but not `foldM` or\n`Heap.fold`. I care for `merge`.\n- Skip `tail`"
    assert read(text, True, is_refused=True) == {"foldM", "Heap.fold", "tail"}
    assert read(text, True) == {"Heap", "merge"}


def test_the_report_names_each_namespace_and_each_reason_once():
    left_out = tuple((f"List.f{count}", "takes a proof") for count in range(10))
    library = Library(("List.take", "dup", "List.drop"), left_out, ("List.nope",), frozenset())
    assert [*library.report()] == [
        "warning: Agenda.md names `List.nope`, which Theory.lean does not import",
        "exploring List.{take, drop}, dup",
        "leaving out what takes a proof: List.{f0, f1, f2, f3, f4, f5, f6, f7} and 2 more",
    ]
