"""Reads a prompt: the user's override if there is one, or else the shipped file.

A prompt is plain Markdown without placeholders. What it speaks of follows it in tagged sections,
so no text of a user or a model is ever read as a template.
"""

import hashlib
from pathlib import Path

SHIPPED = Path(__file__).parent
MAX_PROMPT_BYTES = 200_000


class BadPrompt(Exception):
    """An override that the user must mend."""


def load(name: str, overrides: Path | None = None) -> str:
    """A folder of overrides is refused whole if any file in it is wrong, used now or not."""
    return _overrides(overrides).get(name) or _read(SHIPPED / name)


def fingerprint(*prompts: str) -> str:
    return hashlib.sha256("\0".join(prompts).encode()).hexdigest()[:16]


def sections(**parts: str) -> str:
    """Each part that is not empty, between tags of its name."""
    return "\n\n".join(
        f"<{tag}>\n{text.rstrip()}\n</{tag}>" for tag, text in parts.items() if text.strip()
    )


def _overrides(folder: Path | None) -> dict[str, str]:
    if folder is None or not (folder.exists() or folder.is_symlink()):
        return {}
    if not folder.is_dir():
        raise BadPrompt(f"{folder} is not a folder. Make it a folder of prompts, or remove it.")
    known = sorted(path.name for path in SHIPPED.glob("*.md"))
    files = [path for path in sorted(folder.iterdir()) if ".md" in path.name.lower()]
    files = [path for path in files if path.name[0] not in ".#" and path.name[-1] != "~"]
    for path in files:
        if path.name not in (*known, "README.md"):
            raise BadPrompt(f"{path} overrides no prompt. Name it one of: {', '.join(known)}.")
    return {path.name: _read(path) for path in files if path.name in known}


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_PROMPT_BYTES:
            raise BadPrompt(f"{path} is over the limit of {MAX_PROMPT_BYTES} bytes. Shorten it.")
        text = path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise BadPrompt(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise BadPrompt(f"Cannot read the prompt {path}: {error.strerror}.") from None
    if not text:
        raise BadPrompt(f"{path} is empty. Write the prompt, or remove the file.")
    return text
