"""Finds the student's own lines of createShards."""

import re

from ..earlier_formats import ANSWER_OF_1_0_0
from .text import flat, loosely

LONGEST_FUNCTION = 20_000  # characters
FUNCTION = loosely(r"(?:std::\S{,20} )?\bcreateShards\s?\([^(){};]{0,300}\)\W{0,9}?{")
MARKED = loosely(r"worked answer: begin((?s:(?!answer:).){,20000}?)worked answer: end")
BARE_LINES = re.compile(r"(?im)^(?:.*;.*\n){,9}(?:count|begin)\[[01]\] ?=(?:.*;.*\n?)+")
SIGN_OF_CODE = re.compile(
    r"(?i)\b(?:count|begin) ?\[ ?[01] ?\] ?=.*|<Shard> createShards.*"
)
# How the function names the weight before the exercise is done.
GIVEN = re.compile(r"> weight|weight\.has_value|double w = [^;]*;")
COMMENT = re.compile(r"//.*|/\*(?s:.{,2000}?)\*/")
CALL = re.compile(r"(?i)\bworkedAnswer\s?\(")
WORKED = (  # in small letters
    "count[0] = static_cast<size_t>(w * n);"
    " count[1] = n - count[0]; // by subtraction, so that no element is lost"
    " begin[1] = count[0];"
)


def function_at(text: str, start: int) -> str:
    """From `start` to the brace that closes the first one."""
    text, depth = text[start : start + LONGEST_FUNCTION], 0
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[: brace.end()]
    return ""


def first_function(text: str) -> str:
    found = FUNCTION.search(text)
    return function_at(text, found.start()) if found else ""


def uses_the_weight(code: str) -> bool:
    return bool(re.search(r"\b(w|weight)\b", GIVEN.sub("", code)))


def own_lines(code: str) -> str:
    """The lines between the markers or, if the work is elsewhere, all of them."""
    if CALL.search(COMMENT.sub("", code)):
        return ""
    marked = MARKED.search(code)
    between = re.sub(r"^\W*?[-\u2013\u2014]+\s", "", marked[1]) if marked else ""
    if re.search(r"\w", re.sub("//.*", "", between)):
        code = between.rstrip("-\u2013\u2014/ \n\ufffd")
    # In a function that was pasted as one line, nothing shows where a comment ends.
    elif not uses_the_weight(COMMENT.sub("", code) if "\n" in code else code):
        return ""
    return " ".join(code.split())


def is_worked_answer(answer: str) -> bool:
    """Whether all of its work is ours, comment and all, with the markers or without."""
    whole = flat(answer).lower()
    rest = whole.replace(WORKED, "").replace(ANSWER_OF_1_0_0, "")
    return rest != whole and not uses_the_weight(rest)


def answers_in(text: str) -> list[str]:
    """The own lines of each createShards, which are none for a blank one."""
    starts = [found.start() for found in FUNCTION.finditer(text)][-20:]
    pieces = [code for start in starts if (code := function_at(text, start))]
    pieces = pieces or [found[0] for found in MARKED.finditer(text)]
    pieces = pieces or BARE_LINES.findall(text[:LONGEST_FUNCTION])
    return [own_lines(piece) for piece in pieces]
