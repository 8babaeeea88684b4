"""Finds the text that follows the label `Sentence:`, in a text that has no form."""

import re
from dataclasses import dataclass

from .labels import NAME, NUMBERED, SENTENCE
from .not_prose import APART, CODE, DEVICE, OUTPUT, is_greeting_or_title
from .text import flat

LABEL = re.compile(f"(?im)^{SENTENCE}")
SIGN_OF_A_SENTENCE = re.compile(r"(?i)\bsentence[:\uff1a] ?(\S.*)")
FULL_STOP = re.compile(r"[.!?\u3002\uff01\uff1f\u061f\u0964]\W{0,4}$")
HEADING = re.compile(".{,35}:")  # such as "My rows:"


@dataclass
class Sentence:
    text: str
    cut_at: str = ""  # the line of code or output that it ran into, with no full stop


def is_code_or_output(line: str) -> bool:
    is_output = OUTPUT.match(flat(line).lower()) or DEVICE.match(line)
    return bool(is_output or CODE.match(flat(line)) or line.startswith("$ ./multi_gpu"))


def sentence_under(label: str, lines: list[str]) -> Sentence:
    """Its first paragraph is kept whole, even a line that looks like a command."""
    own, following, is_first_paragraph = lines[:1], "", True
    for line in lines[1:]:
        if NAME.match(line) or (NUMBERED.match(label) and NUMBERED.match(line)):
            break
        if is_code_or_output(line):
            following = line if is_first_paragraph else ""
            break
        ends_it = FULL_STOP.search(line) and not FULL_STOP.search(own[-1])
        is_apart = APART.match(line) or re.match("#+ ", line)
        if is_apart and not (is_first_paragraph or ends_it):
            break
        is_first_paragraph = is_first_paragraph and bool(line or not any(own))
        own += [line] if line else []

    is_title = HEADING.fullmatch(own[-1]) or is_greeting_or_title(own[-1])
    if is_title and len(own) > 1 and FULL_STOP.search(own[-2]):
        own.pop()
    text = " ".join(own).strip()
    is_finished = any(map(FULL_STOP.search, own))
    # What stands under an empty label may be the heading of the next part.
    if is_greeting_or_title(text) or not (own[0] or is_finished):
        return Sentence("")
    return Sentence(text, "" if FULL_STOP.search(text) else following)


def labelled_sentences(text: str) -> list[Sentence]:
    labels, pieces = LABEL.findall(text), LABEL.split(text)[1:]
    found = [
        sentence_under(label, piece.lstrip(" ").split("\n"))
        for label, piece in zip(labels, pieces, strict=True)
    ]
    return [sentence for sentence in found if sentence.text]
