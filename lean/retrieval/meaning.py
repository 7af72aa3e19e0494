"""Finds declarations from a description in words, with a small embedding model.

To embed each declaration of a large library would take too long. So only its vocabulary is embedded
and kept: words near the description's pick some candidates, which the model then reads.
"""

import functools
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

from lean.errors import BadInput
from lean.syntax.challenge import digest

MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_CANDIDATES = 120
_LEAST_LIKENESS = 0.6
_DOC_CHARS = 160
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FILLERS = re.compile("a|an|the|is|are|be|of|to|it|its|that|in|on|with|by|for|as|s")
#: What the names of Lean's and Mathlib's theorems abbreviate.
_SPELT_OUT = {
    "abs": "absolute value",
    "add": "addition plus",
    "assoc": "associative",
    "comm": "commutative",
    "div": "division",
    "dvd": "divides",
    "eq": "equals",
    "gcd": "greatest common divisor",
    "idx": "index",
    "inj": "injective",
    "int": "integer",
    "inv": "inverse",
    "lcm": "least common multiple",
    "le": "at most",
    "lt": "less than",
    "max": "maximum",
    "mem": "member",
    "min": "minimum",
    "mod": "remainder",
    "mono": "monotone",
    "mul": "multiplication times",
    "nat": "natural number",
    "ne": "not equal",
    "neg": "negation",
    "nil": "empty",
    "nodup": "no duplicates",
    "perm": "permutation",
    "pos": "positive",
    "pow": "power",
    "refl": "reflexive",
    "sub": "subtraction minus",
    "succ": "successor",
    "symm": "symmetric",
    "trans": "transitive",
}

Floats = NDArray[np.float32]


class _Model:
    def __init__(self, name: str) -> None:
        try:
            words, weights = (_fetched(name, file) for file in _FILES)
            self._tokenizer = Tokenizer.from_file(words).compile()
            onnxruntime.disable_telemetry_events()
            self._session = onnxruntime.InferenceSession(weights)
        except Exception as error:  # The three libraries' errors share no base class.
            raise BadInput(
                f"Cannot load the embedding model {name} ({str(error).strip()[:200]}). Check the "
                f"network, or name a folder with {' and '.join(_FILES)} in THEORYMILL_EMBEDDING."
            ) from error

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        vectors = []
        for start in range(0, len(texts), 256):
            batch = self._tokenizer.encode_batch(
                texts[start : start + 256], padding=Padding(), truncation=Truncation(64)
            )
            ids = np.array([it.ids for it in batch], np.int64)
            mask = np.array([it.attention_mask for it in batch], np.int64)
            given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            inputs = {it.name: given[it.name] for it in self._session.get_inputs()}
            summed = (self._session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
            vectors.append(summed / np.linalg.norm(summed, axis=1, keepdims=True))
        return np.concatenate(vectors).astype(np.float32)


def _fetched(model: str, file: str) -> str:
    if Path(model).is_dir():
        return str(Path(model, file))
    try:
        return hf_hub_download(model, file, local_files_only=True)
    except OSError:
        return hf_hub_download(model, file)


_model = functools.cache(_Model)


def _words(text: str) -> list[str]:
    spelt = " ".join(_SPELT_OUT.get(it, it) for it in map(str.lower, _WORD.findall(text)))
    return [word for word in spelt.split() if not _FILLERS.fullmatch(word)]


def _text(line: str) -> tuple[str, str]:
    """A declaration's name, and the words of that and of the beginning of its docstring."""
    name, doc = json.loads(line)
    return name, " ".join(_words(f"{name} {doc.strip().partition('. ')[0][:_DOC_CHARS]}")) or "it"


@dataclass(frozen=True)
class _Library:
    lines: list[str]
    #: A row for each word of the vocabulary.
    vectors: Floats
    #: The words of all declarations in a row, and where each declaration's begin.
    words: NDArray[np.int32]
    starts: NDArray[np.int64]

    def likeness(self, word: Floats) -> Floats:
        """For each declaration, how near its nearest word is, from 0 to 1."""
        near = np.maximum(self.vectors @ word - _LEAST_LIKENESS, 0) / (1 - _LEAST_LIKENESS)
        return np.asarray(np.maximum.reduceat(near[self.words], self.starts), np.float32)


@functools.lru_cache(maxsize=32)
def _library(docs: Path, model: str) -> _Library | None:
    if not (lines := docs.read_text(encoding="utf-8").split("\n")[:-1]):
        return None
    kept = docs.with_suffix(f".{digest(model + Path(__file__).read_text('utf-8'))[:8]}.npz")
    if kept.exists():
        with np.load(kept) as stored:
            return _Library(lines, *(stored[part] for part in stored.files))
    texts = [list(dict.fromkeys(_text(line)[1].split())) for line in lines]
    vocabulary = sorted({word for text in texts for word in text}, key=lambda it: (len(it), it))
    number = {word: index for index, word in enumerate(vocabulary)}
    vectors = _model(model).embed(vocabulary)
    words = np.array([number[word] for text in texts for word in text], np.int32)
    starts = np.cumsum([0, *map(len, texts[:-1])])
    if os.access(docs.parent, os.W_OK):
        staged = kept.with_suffix(f".{os.getpid()}.npz")
        np.savez(staged, vectors, words, starts)
        staged.replace(kept)
    return _Library(lines, vectors, words, starts)


def nearest(description: str, docs: Sequence[Path]) -> list[str]:
    """The names in the files `docs` that fit the description, the best first."""
    model = os.environ.get("THEORYMILL_EMBEDDING") or MODEL
    asked = list(dict.fromkeys(_words(description)))[:30]
    libraries = [library for file in docs if (library := _library(file, model))]
    if not (asked and libraries):
        return []
    lines = [line for library in libraries for line in library.lines]
    sizes = np.concatenate([np.diff(it.starts, append=len(it.words)) for it in libraries])
    scores = np.zeros(len(lines))
    for word in _model(model).embed(asked):
        near = np.concatenate([library.likeness(word) for library in libraries])
        scores += near * np.log(1 + len(lines) / (1 + near.sum()))
    scores /= (sizes + 4) ** 0.35
    chosen = [index for index in np.argsort(-scores)[:_CANDIDATES] if scores[index] > 0]
    if not chosen:
        return []
    names, texts = zip(*(_text(lines[index]) for index in chosen), strict=True)
    vectors = _model(model).embed([" ".join(_words(description)), *texts])
    fit = vectors[1:] @ vectors[0] + 0.5 * scores[chosen] / scores.max()
    return [names[index] for index in np.argsort(-fit)]
