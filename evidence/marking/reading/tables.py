"""Finds the rows of the program's tables of times, and works with their figures."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

WHOLE, REAL = r"\d{1,15}", r"\d{1,15}\.\d{1,4}"
MS = rf"(?:{REAL}|-)"
SCOPES = ("with copies", "kernel only")
SCOPE = "(?:with copies|kernel only)"
WEIGHT = r"[01]\.\d{2,3}"

# These are for text that is on one line and in small letters.
GROUP = rf"(?:whole array|split), {SCOPE}|{SCOPE}, weight {WEIGHT}"
# Shards that were each timed alone have their figures on the lines under their group.
FIGURES_FOLLOW = rf"(?=(?: \S{{1,40}}){{,6}}? {MS} {MS})"
ROW = re.compile(
    rf" ({GROUP}|tuned, (?:kernel only|overlapped copies|zero copy)"
    r"|(?<! to )(?:device|shard) \d{1,4}|start to finish)"
    rf"(?: ({MS}) ({MS})(?: ({REAL}))?(?: \d{{1,9}}%|(?<=-))"
    rf"|(?:(?<=\.\d\d)|(?<=\.\d\d\d)){FIGURES_FOLLOW})"
)
ROUTE = re.compile(
    r" (leg 1|leg 2|staged total|cudamemcpypeer, access (?:off|on))"
    rf"(?:: [a-z \d]{{20,30}}?)? ({REAL}) ({REAL})"
)
ELEMENT = 12e-6  # MB that the add moves for each element

Range = tuple[float, float]


@lru_cache  # the checks ask for each figure several times
def printed(figure: str) -> Range:
    """The least and the most that would be rounded to this. A dash is zero."""
    if figure in ("-", ""):
        return 0, 0
    error = 0.5001 * 10.0 ** -len(figure.partition(".")[2])
    return max(0, float(figure) - error), float(figure) + error


def product(one: str, other: str) -> Range:
    (a, b), (c, d) = printed(one), printed(other)
    return a * c, b * d


def total(parts: list[Range]) -> Range:
    return sum(least for least, _ in parts), sum(most for _, most in parts)


def overlap(one: Range, other: Range) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def size_of(count: int) -> Range:
    return ELEMENT * count, ELEMENT * count


def is_equal_share(weight: Range, shards: int) -> bool:
    """The course asks for 0.50 however many GPUs there are, so that counts too."""
    return any(weight[0] <= share <= weight[1] for share in (0.5, 1 / shards))


@dataclass
class Row:
    """A row of a table. Its figures stay as text, which shows how they were rounded."""

    label: str
    ms: str
    rate: str
    ratio: str = ""
    shards: list["Row"] = field(default_factory=list)
    start_to_finish: "Row | None" = None

    @property
    def size(self) -> Range:
        """In MB, because that is a time in ms multiplied by a rate in GB/s."""
        if not self.ms:
            return total([shard.size for shard in self.shards])
        return product(self.ms, self.rate)

    @property
    def shares_a_gpu(self) -> bool:
        """Otherwise the program names each shard by its device."""
        return any(shard.label.startswith("shard") for shard in self.shards)

    @property
    def sum_of_shards(self) -> Range:
        return total([printed(shard.ms) for shard in self.shards])

    def can_hold(self, shard: "Row") -> bool:
        """Only a split has rows for its shards, and it has one for each."""
        is_split = not self.label.startswith(("whole array", "tuned"))
        return is_split and all(shard.label != each.label for each in self.shards)


def table_in(text: str) -> list[Row]:
    """Per-device rows with no row above them go under one whose label is empty."""
    rows: list[Row] = []
    for figures in ROW.findall(f" {text}"):
        row = Row(*figures)
        last = rows[-1] if rows and rows[-1].start_to_finish is None else None
        if "," in row.label:
            rows.append(row)
        elif row.label == "start to finish":
            if last:
                last.start_to_finish = row
        elif last and last.can_hold(row):
            last.shards.append(row)
        else:
            rows.append(Row("", "", "", shards=[row]))
    return [row for row in rows if row.label or len(row.shards) > 1]
