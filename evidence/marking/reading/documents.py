"""Sorts a text or a saved notebook into what was printed and what a student wrote."""

import json
import re
from dataclasses import dataclass

from ..earlier_formats import PROSE_OF_1_0_0
from .exercise import first_function
from .files import Unreadable
from .labels import with_names_beside_labels
from .prose import without_explanations
from .sentence import LABEL
from .text import plain

EMPTY = "it is empty"
EXERCISE = "%%writefile create_shards.cu"
# The cell that makes the hand-in holds the name and the sentence.
# On a copied page, it ends at its output or, if it has none, at the next heading.
HAND_IN_CELL = re.compile(
    r"(?im)^%%script (?:python3|sh ).*\n+(?=name:|sentence:)((?:.*\n){1,100}?)"
    r"(?=(?-i:(?:NOT )?READY|.{,20}Go.further))"
)
# The last section is a program of the student's own, which may print anything.
STARTER = re.compile(r"\bstarter(?:\.cu|-cu|-run)\b")  # in a cell's id or first line
STARTER_ON_A_PAGE = re.compile(
    r"(?s)%%writefile\sstarter\.cu\s.*?(?=\$\s\./multi_gpu|\Z)"
)


@dataclass
class Document:
    text: str
    prose: str  # the part of it in which a sentence may be
    code: str = ""  # a notebook's exercise cell
    words: str | None = None  # its cell for the name and the sentence, if it has one
    is_notebook: bool = False
    is_ours: bool = False  # the project's notebook, and not one that the student made
    lacks_outputs: bool = False
    is_utf8: bool = True


def tidy(text: str) -> str:
    return with_names_beside_labels(plain(text))


def holds_the_words(source: str, ids: str) -> bool:
    """Whether it is the hand-in's cell, although a host or a student has changed it."""
    signs = [
        "hand-in" in ids.split(),
        source.startswith("%%script"),
        LABEL.search(source),
    ]
    return sum(map(bool, signs)) >= 2


def from_notebook(text: str) -> Document:
    """What the cells printed, the exercise, and the text that the student added."""
    printed, added, exercise, program, words = [], [], [], [], None
    try:
        cells = json.JSONDecoder(strict=False).raw_decode(text)[0]["cells"]
        for cell in sorted(cells, key=lambda c: int(c.get("execution_count") or 0)):
            source = "".join(cell.get("source", ""))
            ids = f"{cell.get('id')} {cell.get('metadata', {}).get('id')}"
            is_text = cell.get("cell_type") in ("markdown", "raw")
            if not is_text and STARTER.search(ids + " " + source.partition("\n")[0]):
                continue
            if source.startswith(EXERCISE):
                exercise = [source]
            elif source.startswith("%%writefile"):
                program.append(source)
            elif holds_the_words(source, ids):
                words = tidy(re.sub(r"\A%%script.*", "", source))
                added += [] if "sentence:" in words.lower() else [words]  # as prose
            elif is_text and "about-" not in ids:
                added.append(PROSE_OF_1_0_0.sub("", source))
            outputs = cell.get("outputs", [])
            printed.append("".join("".join(o.get("text", "")) for o in outputs))
        has_code = any(cell.get("cell_type") == "code" for cell in cells)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable("it is not a notebook, or is damaged or cut short") from None
    parts = (added + printed, map(without_explanations, added), exercise or program)
    text, prose, code = (tidy("\n".join(part)) for part in parts)
    lacks_outputs = has_code and not any(printed)
    return Document(
        text,
        prose,
        code,
        words,
        is_notebook=True,
        is_ours=bool(exercise),
        lacks_outputs=lacks_outputs,
    )


def from_text(text: str, has_prose: bool = True) -> Document:
    top, exercise, rest = text.partition(EXERCISE)
    text = top + exercise + STARTER_ON_A_PAGE.sub("", rest)
    text, prose = tidy(text), tidy(without_explanations(text))
    if not text.strip():
        raise Unreadable(EMPTY)
    if words := HAND_IN_CELL.search(text):
        code = first_function(text.partition(f"{EXERCISE}\n")[2])
        return Document(text, "", code, words[1], is_notebook=True, is_ours=True)
    # A copy of the notebook's page, or of its last cell's output, has its prose too.
    is_page = text.count("%%writefile") > 1
    has_prose = has_prose and not is_page and not re.search(r"(?m)^(NOT )?READY", text)
    is_ours = is_page and EXERCISE in text
    return Document(
        text, prose if has_prose else "", is_notebook=is_page, is_ours=is_ours
    )
