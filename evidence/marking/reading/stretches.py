"""Cuts a text into stretches, each of which holds at most one run of the program."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from .files import Unreadable
from .not_prose import CARD_LINES
from .tables import FIGURES_FOLLOW, GROUP, WEIGHT, WHOLE
from .text import flat, loosely

MOST_RUNS = 200
MOST_STRETCHES = 2 * MOST_RUNS + 1  # there may be other text around each run

# A quotation mark or a comment shows that the words are in the program's source.
LANDMARK = loosely(
    r'(?=[$mrpf])(?<!["\w])(?<!//\s)(?:(?P<command>\$ \./multi_gpu\b(?!\.))'
    r"|multi_gpu (?P<version>\d{1,3}\.\d{1,3}\.\d{1,3}) \|(?= \d{4})"
    r"|RESULT: (?P<outcome>PASS|FAIL) \|"
    r"|(?P<part_one>PASS: every row was checked|(?m:^)(?-i:FAIL):))"
)
PASS = loosely(
    r"RESULT: PASS \| (?P<lesson>\w{1,20}) \| (?P<path>\w{1,20}) \| "
    rf"(?P<cards>[^|]{{1,2000}}?) \| n (?P<n>{WHOLE})"
    r"(?: \| (?:equal shares|uneven shares"
    r"|weight (?P<weight>\d[\d.e+-]{0,20})(?= \|)))?"  # or else it may have lost digits
    r"(?: \| peer (?P<peer>not run|no(?!t)|disabled|failed|one way|yes|mixed))?"
    rf"(?: \| best with copies (?P<copies>{WEIGHT}|none)"
    rf" \| best kernel only (?P<kernel>{WEIGHT}|none))?"
    rf"(?: \| balance with copies (?P<balance_copies>{WEIGHT})"
    rf" \| balance kernel only (?P<balance_kernel>{WEIGHT}))?"
    r"(?: \| slow (?P<slow>\d))?"
    r"(?P<noisy_copies> \| too noisy with copies)?"
    r"(?P<noisy_kernel> \| too noisy kernel only)?"
    r"(?P<more>(?!\n+\|.*\|(?m:$)) \|.{0,300})?"  # but not a table under it
)
# A long cause is wrapped, and goes on in small letters.
OTHER_ENDING = re.compile(r".{55,80}(?:\n[a-z\d(].{0,300}){1,2}|.{0,2000}")
# Part I's cause has a few lines of advice under it.
FAIL_AND_ADVICE = re.compile(
    r"(?i)FAIL:.{0,300}(?:\n(?!device \d|\$|\W*(?:sentence|name):).{1,300}){0,4}"
)
START_OF_A_RUN = rf"{CARD_LINES}(?:path: \w+,|shard 0: device \d)"
# Where rows have no header and no ending, only their labels tell two runs apart.
START_OR_GROUP = loosely(
    rf"(?m)^(?:{START_OF_A_RUN}|weight:\s[\d.]+$)|Rows to hand in Time \(ms\)"
    rf"|(?P<group>{GROUP}){FIGURES_FOLLOW}"
)


def at_landmarks(text: str) -> Iterator[int]:
    """The places before each run's first line, and after its last."""
    after_command = False
    for mark in LANDMARK.finditer(text):
        if mark["outcome"] or mark["part_one"]:
            following = LANDMARK.search(text, mark.end())
            span = (mark.start(), following.start() if following else len(text))
            patterns = (PASS, OTHER_ENDING) if mark["outcome"] else (FAIL_AND_ADVICE,)
            endings = filter(None, (pattern.match(text, *span) for pattern in patterns))
            yield next(endings, mark).end()
        elif not (mark["version"] and after_command):
            yield mark.start()
        after_command = bool(mark["command"])


def at_new_tables(stretch: str) -> Iterator[int]:
    """The places where a row comes again, or where a run begins under some rows."""
    seen: set[str] = set()
    for found in START_OR_GROUP.finditer(stretch):
        label = flat(found["group"] or "").lower()
        if label in seen or (seen and not label):
            seen.clear()
            yield found.start()
        if label:
            seen.add(label)


def cut(text: str, places: Iterator[int]) -> list[str]:
    ends = [0, *islice(places, MOST_STRETCHES), len(text)]
    return [text[start:end] for start, end in pairwise(ends)]


def stretches(texts: list[str]) -> list[str]:
    pieces = [piece for text in texts for piece in cut(text, at_landmarks(text))]
    found = [each for piece in pieces for each in cut(piece, at_new_tables(piece))]
    if len(found) > MOST_STRETCHES:
        raise Unreadable(f"it holds over {MOST_RUNS} runs")
    return found
