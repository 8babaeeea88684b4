"""Takes the words under each `Sentence:` out of a text, before the rest is read.

They run up to the next label, the student's code or our output. No reader of code or
of output ever sees them, so they may quote anything.
"""

import re
from dataclasses import dataclass

from .labels import LABEL, NAME_LABEL, NUMBERED
from .not_prose import CARD_LINES, MARGIN, RULE, TOOLS, is_greeting_or_title
from .stretches import START_OF_A_RUN
from .tables import GROUP, MS, SCOPE, WEIGHT, WHOLE
from .text import flat, loosely

SIGN_OF_A_SENTENCE = re.compile(r"(?i)\bsentence[:\uff1a] ?(\S.*)")
FULL_STOP = re.compile(r"[.!?\u3002\uff01\uff1f\u061f\u0964]\W{0,4}$")

# These lines belong to a run only if more of that run follows them.
ABOVE_OUTPUT = (
    r"(?:\S{,80}\s?\$ \./multi_gpu(?: (?:sweep|add|--\S+|[\d.]\S*)){,9}\n+)?"
    r"(?:weight: [\d.]+\n+)?"
)
START_OF_CODE = (
    r"(?:%%writefile|#include|// (?:multi_gpu\.cu:|#+ PART|One shard for each device))"
    r"|(?:std::\S{,20} )?createShards\s?\([^(){};]{,300}\)\W{,9}?{"
    r"|worked answer: begin"
)
START_OF_OUTPUT = (
    rf"multi_gpu \d+\.\d+\.\d+ \||{START_OF_A_RUN}|{SCOPE} \w+ \d+ \(o\)"
    r"|rows to hand in(?:\W{1,40}time\W{1,3}ms|\W{,4}$)|path\W{1,40}time\W{1,3}ms"
)
# What a student may hand in with no heading, and may as well quote in their words.
EXCERPT = (
    r"(?:(?=.*;).*\n+){,3}(?:(?:count|begin)\[[01]\]\s?=(?=.*;).*$\n*){2}"
    rf"|(?:{GROUP})(?: (?:device|shard) \d+)? {MS} {MS}"
    rf"|(?:device|shard) \d+ {MS} {MS} \d+%|{WEIGHT} {WHOLE} {MS} {WHOLE} {MS} \|"
    rf"|RESULT: (?:PASS|FAIL) \||{CARD_LINES}(?:{TOOLS})"
)
END_OF_WORDS = loosely(
    rf"(?m)^(?:{NAME_LABEL}|{ABOVE_OUTPUT}{MARGIN}"
    rf"(?:{START_OF_CODE}|{START_OF_OUTPUT}|(?P<excerpt>{EXCERPT})))"
)


@dataclass
class Sentence:
    text: str
    may_be_a_heading: bool  # that of the next part, under a label that was left empty
    cut_at: str  # the excerpt that follows it, which the student may have quoted


def end_of_words(label: str, under: str) -> tuple[int, bool]:
    """Where the words under a label end, and whether an excerpt begins there."""
    found = END_OF_WORDS.search(under, 1)
    end = found.start() if found else len(under)
    # In a numbered list, the next item's number is the next label.
    if NUMBERED.match(label) and (item := NUMBERED.search(under, 1, end)):
        return item.start(), False
    return end, bool(found and found["excerpt"])


def take_words(text: str) -> tuple[list[Sentence], list[str]]:
    """The sentences, and the pieces of the text that lie between them."""
    first, *pieces = LABEL.split(text)
    sentences, rest = [], [first]
    for label, under in zip(LABEL.findall(text), pieces, strict=True):
        end, is_cut = end_of_words(label, under)
        rest.append(under[end:])
        words = " ".join(re.sub(f"(?m)^{RULE}", "", under[:end]).split())
        if not is_greeting_or_title(words):
            lines = under[:end].split("\n")
            is_sure = lines[0].strip() or any(map(FULL_STOP.search, lines))
            cut_at = flat(under[end : end + 500].partition("\n\n")[0]) if is_cut else ""
            sentences.append(Sentence(words, not is_sure, cut_at))
    return sentences, list(filter(None, rest))
