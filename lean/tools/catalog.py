"""The tools, by who needs them."""

from lean.tools.files import EditFile, ReadFile, WriteFile
from lean.tools.proving import CheckFile, Goals, RunLean, Submit, TryTactics
from lean.tools.refuting import Refute
from lean.tools.searching import ExactSearch, ReadSource, Search
from lean.tools.tool import Tool

#: For an agent that has no editor of its own.
FILE_TOOLS: tuple[type[Tool], ...] = (ReadFile, WriteFile, EditFile)
#: These only look, so several calls of them may leave the work where it was.
SEARCH_TOOLS: tuple[type[Tool], ...] = (Search, ExactSearch, ReadSource)
LEAN_TOOLS: tuple[type[Tool], ...] = (CheckFile, Goals, TryTactics, RunLean, *SEARCH_TOOLS, Refute)
#: These need a challenge.
JUDGE_TOOLS: tuple[type[Tool], ...] = (Submit,)
