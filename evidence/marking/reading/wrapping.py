"""Mends the lines that a terminal broke at its width, even in the middle of a word."""

import re

from .stretches import PASS
from .tables import ROW
from .text import flat

# The program's longest lines. A terminal that broke any of them shows its width so.
LONG_LINE = re.compile(
    r"(?m)^(?:RESULT: |with copies, |kernel only, |split, |whole array, ).*"
)
ENDS_A_ROW = ("%", "spread")  # a whole row fills 80 columns, as a broken line may
BEGINS_A_PART = re.compile(r"(?i)\W*(?:\d\W+)?(?:sentence|name)\b|\$ ")


def how_much_is_read(text: str) -> int:
    """The rows that can be read, and the fields of the RESULT lines."""
    results = [found.groupdict() | {"more": None} for found in PASS.finditer(text)]
    fields = sum(value is not None for each in results for value in each.values())
    return fields + len(ROW.findall(flat(text).lower()))


def joined_at(width: int, lines: list[str]) -> str:
    pieces = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_full = len(line) == width and not line.endswith(ENDS_A_ROW)
        goes_on = is_full and following and not BEGINS_A_PART.match(following)
        pieces.append(line if goes_on else f"{line}\n")
    return "".join(pieces)


def unwrapped(text: str) -> str:
    """An editor breaks lines between words, so this joins them only if that helps."""
    lines = text.splitlines()
    width = max(map(len, LONG_LINE.findall("\n".join(lines))), default=0)
    if not width:
        return text
    # The longest of those may have lost a space at its end.
    ways = list(dict.fromkeys(joined_at(w, lines) for w in (-1, width, width + 1)))
    return max(ways, key=how_much_is_read) if len(ways) > 1 else text
