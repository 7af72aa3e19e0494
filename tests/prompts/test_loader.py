"""Prompts, and a user's overrides of them."""

import pytest

from prompts.loader import MAX_PROMPT_BYTES, BadPrompt, load


def test_an_override_replaces_only_its_own_prompt_however_it_was_saved(tmp_path):
    (tmp_path / "seeder.md").write_bytes("\ufeffOnly rings.\r\nNo fields.\r\n".encode())
    for stray in ("README.md", ".seeder.md.swp", "seeder.md~", "notes.txt"):
        (tmp_path / stray).write_text("")
    assert load("seeder.md", tmp_path) == "Only rings.\nNo fields."
    assert (
        load("agents.md", tmp_path) == load("agents.md", tmp_path / "absent") == load("agents.md")
    )


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("seeder.md", b" \n", "is empty"),
        ("seeder.md", "Rings".encode("utf-16"), "not UTF-8"),
        ("seeder.md", b"x" * (MAX_PROMPT_BYTES + 1), "over the limit"),
        ("skill.md", b"Text", "overrides no prompt.*SKILL.md"),
        ("seeder.md.txt", b"Text", "overrides no prompt"),
    ],
    ids=["empty", "encoding", "size", "misnamed", "extension"],
)
def test_a_wrong_override_is_refused_before_it_is_needed(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(BadPrompt, match=cause):
        load("agents.md", tmp_path)


def test_a_link_to_a_missing_override_is_refused(tmp_path):
    (tmp_path / "seeder.md").symlink_to("moved.md")
    with pytest.raises(BadPrompt, match="Cannot read"):
        load("seeder.md", tmp_path)
