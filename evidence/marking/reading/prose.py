"""Finds what may be a sentence, where no label shows one.

Prose is what is left when code and the program's output are taken away. It is found
by its place, and never by its subject or its language.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from .labels import NAME, NUMBERED, SENTENCE
from .not_prose import APART, BEST, CODE, DEVICE, FINDING, OUTPUT, is_greeting_or_title
from .sentence import HEADING, LABEL
from .text import flat

LONGEST_PROSE = 2000  # characters. More than this is a report, not a sentence
# The program indents what it says under a finding. A student's text is not indented.
UNDER_A_FINDING = re.compile(
    rf"(?im)^(([> ]{{,40}})(?:{FINDING}).*)(?:\n\2  (?! *{SENTENCE}).*\S.*)+"
)
CONTINUES = re.compile("[a-z(]")  # as the program's remarks and wrapped lines begin
REMARK = re.compile(r"(?m)^\([^()]{,400}\)$")  # in brackets, maybe over several lines
CUT = "---"


@dataclass
class Prose:
    unlabelled: str = ""  # reads like a sentence
    stray: str = ""  # does not, but mark cannot rule it out


def without_explanations(text: str) -> str:
    """For text that still has its indentation."""
    return UNDER_A_FINDING.sub(r"\1", "\n".join(text.splitlines()).replace("\xa0", " "))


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
    is_under_prose = re.match(BEST, lines[start])
    while (
        start
        and lines[start - 1]
        and (is_under_prose or DEVICE.match(lines[start - 1]))
    ):
        start -= 1
    among = [lines[k] for k in range(at[0], last) if not is_output[k]]
    among = [line for line in among if not CONTINUES.match(line)]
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
            if passage and HEADING.fullmatch(passage[-1]):
                passage.pop()
            yield " ".join(passage)
            passage = []
        if is_heading:
            yield line.lstrip("# ")
        elif not is_apart:
            passage.append(line)


def reads_like_a_sentence(passage: str) -> bool:
    words = re.findall(r"[^\W\d_]+", passage)
    return len(words) >= 5 or bool(re.search(r"\w.{7}[.!?\u3002]$", passage[-9:]))


def could_be_own(passage: str) -> bool:
    """A remark in brackets is the program's or the notebook's."""
    return not (re.fullmatch(r"\(.*\)", passage) or is_greeting_or_title(passage))


def prose_in(stretches: list[str]) -> Prose:
    loose: list[str] = []
    unsure: list[str] = []
    for piece in (each for text in stretches for each in LABEL.split(text)):
        lines = REMARK.sub(lambda found: " ".join(found[0].split()), piece).split("\n")
        around, doubtful = without_output(without_code(lines))
        unsure += passages(doubtful)
        for passage in passages(around):
            (loose if reads_like_a_sentence(passage) else unsure).append(passage)
    unlabelled, stray = (" ".join(filter(could_be_own, x)) for x in (loose, unsure))
    if len(unlabelled) > LONGEST_PROSE:
        return Prose(stray=unlabelled)
    return Prose(unlabelled, stray)
