import itertools

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from warehouse.records import Entry
from warehouse.report.dossier import Dossier, abridge, read_dossier
from warehouse.report.layout import place
from warehouse.report.transcript import Transcript

NAMES = st.sampled_from("abcdefgh")


def dossier(*texts, name=None):
    entries = [Entry(role="assistant", name=name, text=text) for text in texts]
    return Dossier("id", "", {"Solution.lean": "proof " * 1000}, [], entries)


@given(st.dictionaries(NAMES, st.lists(NAMES)))
def test_no_two_nodes_collide_whatever_the_edges(graph):
    spots = sorted(place(graph).values())
    assert len(spots) == len(graph)
    for (column, height), (other, below) in itertools.pairwise(spots):
        assert column != other or below - height > 0.999


@given(st.dictionaries(NAMES, st.lists(NAMES)))
def test_a_node_is_to_the_right_of_all_that_it_uses(graph):
    graph = {name: [x for x in used if x < name and x in graph] for name, used in graph.items()}
    spots = place(graph)
    assert all(spots[x][0] < spots[name][0] for name, used in graph.items() for x in used)


@given(st.text("`#<>*\n~ a\x1b"), st.text("`<b>*\n"))
def test_nothing_said_can_break_out_of_its_markdown_block(text, name):
    def outline(said, by):
        written = Transcript(None, dossier(said, name=f"<b>{by}")).markdown()
        assert "\x1b" not in written
        tokens = MarkdownIt().parse(written)
        return [(token.type, [child.type for child in token.children or []]) for token in tokens]

    assert outline(text, name) == outline("plain", "plain")


def test_a_long_transcript_loses_its_middle_but_keeps_its_ends_and_the_proof():
    whole = dossier("first", *["x" * 5000] * 1000, "last")
    short = abridge(whole, 20_000)
    texts = [entry.text for entry in short.transcript]
    assert short.abridged and sum(map(len, texts)) <= 20_000
    assert (texts[0], texts[-1], short.files) == ("first", "last", whole.files)
    assert any("steps left out" in text for text in texts)


def test_a_transcript_that_fits_is_left_whole():
    whole = dossier("", "x" * 15_000, "y")
    assert abridge(whole, 20_000) == whole


def test_a_blueprint_of_a_later_format_is_mentioned_not_drawn(folder):
    folder.put("attempts/a/blueprint.json", b'{"format": 2}')
    found = read_dossier(folder, "a")
    assert not found.blueprint and "cannot read" in found.transcript[0].text
