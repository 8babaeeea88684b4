"""Finds what a student wrote that no label shows.

Prose is what is left when code and the program's output are taken away. It is found
by its place, and never by its subject or its language.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from .labels import NAME, NUMBERED
from .not_prose import (
    APART,
    BEST,
    CARDS,
    CODE,
    EXPLANATION,
    OUTPUT,
    is_greeting_or_title,
)
from .sentence import FULL_STOP
from .text import flat

LONGEST_PROSE = 2000  # characters. More than this is a report, not a sentence
CONTINUES = re.compile("[a-z(]")  # as the program's remarks and wrapped lines begin
REMARK = re.compile(r"(?m)^\([^()]{,400}\)$")  # in brackets, maybe over several lines
HEADING = re.compile(".{,35}:")  # such as "My rows:"
CUT = "---"


@dataclass
class Prose:
    """Passages, each of which is in one list."""

    unlabelled: list[str] = field(default_factory=list)  # these read like a sentence
    other: list[str] = field(default_factory=list)  # these do not
    doubtful: list[str] = field(default_factory=list)  # these may be our own output


def without_code(lines: list[str]) -> list[str]:
    at = [k for k, line in enumerate(lines) if CODE.match(flat(line))]
    return [*lines[: at[0]], CUT, *lines[at[-1] + 1 :]] if at else lines


def without_output(lines: list[str]) -> tuple[list[str], list[str]]:
    """The lines around the output, and those by it that may not be part of it."""
    is_output = [bool(OUTPUT.match(flat(line).lower())) for line in lines]
    at = [k for k in range(len(lines)) if is_output[k]]
    if not at:
        return lines, []
    start, last = at[0], at[-1]
    while start and lines[start - 1] and re.match(BEST, lines[at[0]]):
        start -= 1
    among = [
        CUT if is_output[k] or CONTINUES.match(lines[k]) else lines[k]
        for k in range(at[0], last)
    ]
    if lines[last].upper().startswith(("RESULT:", "FAIL:")):  # the rest belongs to it
        return lines[:start], among
    after = list(takewhile(CONTINUES.match, lines[last + 1 :]))
    rest = lines[last + 1 + len(after) :]
    return [*lines[:start], CUT, *rest], [*among, CUT, *after]


def passages(lines: list[str]) -> Iterator[str]:
    """Each series of lines that could be prose. A heading stands alone."""
    passage: list[str] = []
    for line in [*filter(None, lines), CUT]:
        is_apart = APART.match(line) or NAME.match(line)
        is_heading = re.match("#+ ", line)
        is_next_item = passage and NUMBERED.match(passage[0]) and NUMBERED.match(line)
        if is_apart or is_heading or is_next_item:
            has_heading = passage and HEADING.fullmatch(passage[-1])
            heading = [passage.pop()] if has_heading else []
            yield from [" ".join(passage), *heading]
            passage = []
        if is_heading:
            yield line.lstrip("# ")
        elif not is_apart:
            passage.append(line)


def reads_like_a_sentence(passage: str) -> bool:
    words = re.findall(r"[^\W\d_]+", passage)
    is_long = len(words) >= 5 and not HEADING.fullmatch(passage)
    return is_long or bool(re.search(r"\w.{7}[.!?\u3002]$", passage[-9:]))


def could_be_own(passage: str) -> bool:
    """A remark in brackets is the program's or the notebook's."""
    return not (re.fullmatch(r"\(.*\)", passage) or is_greeting_or_title(passage))


def prose_in(stretches: list[str]) -> Prose:
    prose = Prose()
    for text in stretches:
        text = REMARK.sub(lambda found: " ".join(found[0].split()), text)
        lines = EXPLANATION.sub(CUT, CARDS.sub("", text)).split("\n")
        around, doubtful = without_output(without_code(lines))
        for passage in filter(could_be_own, passages(around)):
            is_sentence = reads_like_a_sentence(passage)
            (prose.unlabelled if is_sentence else prose.other).append(passage)
        for passage in filter(could_be_own, passages(doubtful)):
            is_own = reads_like_a_sentence(passage) and FULL_STOP.search(passage)
            (prose.other if is_own else prose.doubtful).append(passage)
    if sum(map(len, prose.unlabelled)) > LONGEST_PROSE:
        prose.unlabelled, prose.other = [], prose.unlabelled + prose.other
    return prose
