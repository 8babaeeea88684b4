"""Sorts a text or a saved notebook into what was printed and what a student wrote."""

import json
import re
from dataclasses import dataclass

from ..earlier_formats import PROSE_OF_1_0_0
from .exercise import first_function
from .files import Unreadable
from .labels import LABEL, with_plain_labels
from .text import loosely, plain

EMPTY = "it is empty"
EXERCISE = "%%writefile create_shards.cu"
# The cell that makes the hand-in holds the name and the sentence.
# On a copied page, it ends at its output or, if it has none, at the next heading.
HAND_IN_CELL = re.compile(
    r"(?im)^%%script (?:python3|sh ).*\n+(?=name:|sentence:)((?:.*\n){1,100}?)"
    r"(?=(?-i:(?:NOT )?READY|.{,20}Go.further))"
)
# What that cell prints, up to its block if it has one.
ADVICE = loosely(r"(?ms)^(?-i:(?:NOT )?READY).*?(?=multi_gpu hand.in, format|\Z)")
# The last section is a program of the student's own, which may print anything.
STARTER = re.compile(r"\b(?:starter|your_problem)(?:\.cu|-cu|-run)\b")
STARTER_ON_A_PAGE = re.compile(
    r"(?s)%%writefile\s(?:starter|your_problem)\.cu\s.*?(?=\$\s\./multi_gpu|\Z)"
)
# The notebook's simulated examples are in a copy of its page, and are nobody's runs.
EXAMPLE = loosely(r"example begins \W*multi_gpu(?s:(?!example).){,30000}example ends")
# As Markdown shows one. The readers of other kinds of file write a picture so too.
PICTURE = re.compile(
    r"!\[[^\]\n]{,300}\](?:\([^()\n]*\)|\[\w{,40}\]|\])|(?i:<img\s[^<>]*>)"
    r"|\[\w{1,40}\]: <?data:image/\S*"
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
    has_picture: bool = False  # other than those that our notebook drew


def tidy(text: str) -> str:
    return with_plain_labels(EXAMPLE.sub("", plain(PICTURE.sub("", text))))


def holds_the_words(source: str, ids: str) -> bool:
    """Whether it is the hand-in's cell, although a host or a student has changed it."""
    signs = [
        "hand-in" in ids.split(),
        source.startswith("%%script"),
        LABEL.search(source),
    ]
    return sum(map(bool, signs)) >= 2


def is_the_starters(source: str, ids: str) -> bool:
    first_line = source.partition("\n")[0]
    return bool(STARTER.search(f"{ids} {first_line}")) or "run_starter(" in source


def from_notebook(text: str) -> Document:
    """What the cells printed, the exercise, and the text that the student added."""
    printed, added, exercise, program, words = [], [], [], [], None
    has_drawn = False
    try:
        cells = json.JSONDecoder(strict=False).raw_decode(text)[0]["cells"]
        for cell in sorted(cells, key=lambda c: int(c.get("execution_count") or 0)):
            source = "".join(cell.get("source", ""))
            ids = f"{cell.get('id')} {cell.get('metadata', {}).get('id')}"
            is_text = cell.get("cell_type") in ("markdown", "raw")
            if not is_text and is_the_starters(source, ids):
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
            has_drawn |= any("image/" in k for o in outputs for k in o.get("data", ()))
        has_code = any(cell.get("cell_type") == "code" for cell in cells)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable("it is not a notebook, or is damaged or cut short") from None
    parts = (added + printed, added, exercise or program)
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
        has_picture=any(map(PICTURE.search, added)) or (has_drawn and not exercise),
    )


def from_text(typed: str, has_prose: bool = True) -> Document:
    top, exercise, rest = typed.partition(EXERCISE)
    typed = top + exercise + STARTER_ON_A_PAGE.sub("", rest)
    text = tidy(typed)
    document = Document(text, "", has_picture=bool(PICTURE.search(typed)))
    if not (text.strip() or document.has_picture):
        raise Unreadable(EMPTY)
    if words := HAND_IN_CELL.search(text):
        document.code = first_function(text.partition(f"{EXERCISE}\n")[2])
        document.words = words[1]
        document.is_notebook = document.is_ours = True
    # On a copy of the notebook's page, our prose cannot be told from a student's.
    elif text.count("%%writefile") > 1:
        document.is_notebook, document.is_ours = True, EXERCISE in text
    elif has_prose:
        document.prose = ADVICE.sub("", text)
    return document
