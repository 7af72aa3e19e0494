"""`theorymill mcp`, driven by the SDK's own client."""

from mcp import Client, StdioServerParameters

from tests import forks

SOURCE = "import Defs\n\ntheorem twice_eq (n : Nat) : twice n = 2 * n := by\n  sorry\n"
PROOF = SOURCE.replace("sorry", "unfold twice; omega")


def client(cli, folder, *arguments):
    python, *argv = *forks.python(), "-m", "flows.cli", "mcp", *arguments
    return Client(StdioServerParameters(command=python, args=argv, env=cli.env, cwd=folder))


async def said(session, tool, /, failed=False, **arguments):
    result = await session.call_tool(tool, arguments)
    assert result.is_error == failed, result
    return result.content[0].text


async def test_an_agent_proves_a_file_and_is_judged_against_its_first_state(cli, tmp_path):
    (tmp_path / "Defs.lean").write_text("def twice (n : Nat) := n + n\naxiom given : False\n")
    file = tmp_path / "My Problem.lean"
    other = "theorem other : False := sorry\n"
    file.write_bytes(b"\xef\xbb\xbf" + (SOURCE + other).replace("\n", "\r\n").encode())
    options = "--axiom=given", "--target=twice_eq", "--assume=other"
    async with client(cli, tmp_path, file.name, *options) as session:
        names = {tool.name for tool in (await session.list_tools()).tools}
        assert {"check", "goals", "try_tactics", "search", "refute", "judge"} <= names
        assert "write_file" not in names
        assert "⊢ twice n = 2 * n" in await said(session, "goals")
        assert "closes" in await said(session, "try_tactics", tactics=["unfold twice; omega"])
        assert "Nat.two_mul" in await said(session, "search", patterns=["2 * ?n = ?n + ?n"])
        assert "n + n" in await said(session, "read_source", name="twice")
        assert "Wrong arguments" in await said(session, "goals", line="first", failed=True)

        file.write_text("import Defs\ntheorem twice_eq (n : Nat) : twice n = n + n := rfl\n")
        assert "No errors and no sorry" in await said(session, "check")
        assert "statement_mismatch" in await said(session, "judge")
        file.write_text(PROOF)
        assert await said(session, "judge") == "Accepted as a proof."
        file.write_text(SOURCE.replace("sorry", "exact given.elim"))
        assert await said(session, "judge") == "Accepted as a proof."
        file.write_text(SOURCE.replace("sorry", "exact other.elim").replace("\n\n", f"\n{other}"))
        assert await said(session, "judge") == "Accepted as a proof."


async def test_without_a_file_there_is_no_judge_and_tools_take_a_path(cli, tmp_path):
    (tmp_path / "A.lean").write_text("example : 1 = 2 := rfl\n")
    async with client(cli, tmp_path) as session:
        assert "judge" not in {tool.name for tool in (await session.list_tools()).tools}
        assert "`path` must name" in await said(session, "check", failed=True)
        assert "Errors: " in await said(session, "check", path="A.lean")
        assert "Nat.add_comm" in await said(session, "search", name="nat.add_comm")


async def test_a_challenge_can_be_named_apart_from_the_file(cli, tmp_path):
    (tmp_path / "Challenge.lean").write_text("theorem t : 1 < 2 := sorry\n")
    (tmp_path / "A.lean").write_text("theorem t : 1 < 3 := by decide\n")
    async with client(cli, tmp_path, "A.lean") as session:
        assert "no named theorem" in await said(session, "judge", failed=True)
    async with client(cli, tmp_path, "A.lean", "--challenge", "Challenge.lean") as session:
        assert "statement_mismatch" in await said(session, "judge")


async def test_a_missing_file_is_one_line(cli, tmp_path):
    assert "Cannot read" in (await cli("mcp", tmp_path / "Absent.lean", expect=2)).stderr
