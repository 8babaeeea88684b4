"""Finds the program's runs in a text, and the figures in each.

A paste may be wrapped anywhere, so the patterns treat a line's end as a space.
Every repeat in them has a bound, so that no text can make them slow.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .files import Unreadable

MOST_RUNS = 200
LONGEST_RUN = 600_000  # characters: twice a sweep of 64 shards
WHOLE, REAL = r"\d{1,15}", r"\d{1,15}\.\d{1,4}"
MS = rf"(?:{REAL}|-)"
SCOPES = ("with copies", "kernel only")
SCOPE = "(?:with copies|kernel only)"
WEIGHT = r"[01]\.\d{2,3}"
LESSONS = "sweep|ownership|links|reduce|devices|streams|memory|unified"

COMMAND = r"\$ \./multi_gpu(?!\S)"
HEADER = r"multi_gpu (\d{1,3}\.\d{1,3}\.\d{1,3}) \| \d{4}-"
RESULT = r"RESULT: (PASS|FAIL) \|"
LANDMARK = re.compile(rf"(?=[$mR])(?<![\"\w])(?:{COMMAND}|{HEADER}|{RESULT})")
PASS = re.compile(
    r"RESULT: PASS \| (?P<lesson>\w{1,20}) \| (?P<path>\w{1,20}) \| "
    r"(?P<cards>[^|]{1,2000}?)"
    rf" \| n (?P<n>{WHOLE})"
    r"(?: \| (?P<shares>equal shares|uneven shares|weight \d[\d.e+-]{0,20}))?"
    r"(?: \| peer (?P<peer>not run|no(?!t)|disabled|failed|one way|yes|mixed))?"
    rf"(?: \| best with copies (?P<copies>{WEIGHT}|none)"
    rf" \| best kernel only (?P<kernel>{WEIGHT}|none))?"
)
ROW = re.compile(
    rf" ((?:whole array|split), {SCOPE}|{SCOPE}, weight {WEIGHT}"
    r"|tuned, (?:kernel only|overlapped copies|zero copy)"
    r"|(?<! to )(?:device|shard) \d{1,4}|start to finish)"
    rf" ({MS}) ({MS})(?: ({REAL}))?(?: \d{{1,9}}%|(?<=-))"
)
ROUTE = re.compile(
    r" (leg 1|leg 2|staged total|cudaMemcpyPeer, access (?:off|on))"
    rf"(?:: [a-z \d]{{20,30}}?)? ({REAL}) ({REAL})"
)
CHART_HEADING = re.compile(rf"({SCOPE}) \w{{1,6}} \d{{1,4}} \(o\)")
CHART_ROW = re.compile(rf" ([01]\.\d\d) ({WHOLE}) ({MS}) ({WHOLE}) ({MS}) ")
BALANCE = re.compile(
    r"the balance (moved|did not move|is too noisy to tell): timed again, "
    rf"({WEIGHT}) is ({REAL})x as fast as ({WEIGHT}) .{{0,900}}?"
    rf"best weight, ({SCOPE}): ({WEIGHT})"
)
PREDICTION = re.compile(
    r" ([1-5])\. (?:the shards|kernel only|with copies|the staged|peer access)"
    r".{1,70}? (held \(one GPU\)|held|did not hold|pending)"
)


class Shard(NamedTuple):
    number: int
    device: int
    begin: int
    size: int


@dataclass
class Row:
    """A row of a table. Its figures stay as text, which shows how they were rounded."""

    label: str
    ms: str
    rate: str
    ratio: str = ""
    shards: list["Row"] = field(default_factory=list)
    start_to_finish: "Row | None" = None


class Balance(NamedTuple):
    finding: str
    rival: str
    gain: str
    equal: str
    best: str


@dataclass
class Run:
    command: str = ""
    version: str = ""  # from its first line
    text: str = ""  # on one line, from its first line to its RESULT
    outcome: str = ""  # PASS, FAIL, or nothing if it was cut short
    ending: str = ""  # the RESULT line
    result: dict[str, str] = field(default_factory=dict)  # that line's fields

    @cached_property
    def lesson(self) -> str:
        """Empty if the run ended before it showed which."""
        if named := re.match(r"RESULT: PASS \| (\w{1,20}) \|", self.ending):
            return named[1]
        if self.command:
            named = re.search(rf" ({LESSONS})\b", self.command)
            return named[1] if named else "add"
        if self.charts or "the weight was ignored" in self.ending:
            return "sweep"
        # Both lessons list the shards when they refuse them.
        return "add" if self.shards and "was given n" not in self.text else ""

    @property
    def is_old(self) -> bool:
        return "(this run is older than the last edit)" in self.text

    @property
    def n(self) -> int:
        return int(self.result["n"])

    @cached_property
    def listed_cards(self) -> dict[int, str]:
        line = r"device (\d{1,4}): (.{1,300}?) at [\da-f:]{5,14}, compute"
        return {int(k): name for k, name in re.findall(line, self.text[:20_000])}

    @cached_property
    def cards(self) -> list[str]:
        """The name of each card that had work, by the RESULT line."""
        names = []
        for group in self.result.get("cards", "").split(" + "):
            if found := re.fullmatch(r"(\d{1,2}) x (.+)", group):
                names += [found[2]] * int(found[1])
        return names

    @cached_property
    def path_line(self) -> tuple[str, int | None] | None:
        """The path, and how many GPUs the line claims, if it says."""
        found = re.search(r"path: (\w{1,20}), (?:(\d{1,4}) (?:GPUs|cont))?", self.text)
        return (found[1], int(found[2]) if found[2] else None) if found else None

    @cached_property
    def shards(self) -> list[Shard]:
        line = rf"shard ({WHOLE}): device ({WHOLE}), begin ({WHOLE}), count ({WHOLE})"
        return [Shard(*map(int, each)) for each in re.findall(line, self.text)]

    @cached_property
    def checked(self) -> int | None:
        found = re.search(rf"check: all ({WHOLE}) elements match exactly", self.text)
        return int(found[1]) if found else None

    @cached_property
    def table(self) -> list[Row]:
        rows: list[Row] = []
        for figures in ROW.findall(self.text):
            row = Row(*figures)
            if "," in row.label:
                rows.append(row)
            elif rows and row.label == "start to finish":
                rows[-1].start_to_finish = row
            elif rows and rows[-1].start_to_finish is None:
                rows[-1].shards.append(row)
        return rows

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {row.label: row for row in self.table}

    @cached_property
    def routes(self) -> dict[str, Row]:
        return {each[0]: Row(*each) for each in ROUTE.findall(self.text)}

    @cached_property
    def predictions(self) -> dict[int, str]:
        return {int(k): verdict for k, verdict in PREDICTION.findall(self.text)}

    @cached_property
    def charts(self) -> dict[str, list[tuple[str, ...]]]:
        """For each scope: weight, count and ms of shard 0, count and ms of another."""
        pieces = CHART_HEADING.split(self.text)
        pairs = zip(pieces[1::2], pieces[2::2], strict=True)
        return {scope: CHART_ROW.findall(chart) for scope, chart in pairs}

    @cached_property
    def balances(self) -> dict[str, Balance]:
        return {
            scope: Balance(finding, rival, gain, equal, best)
            for finding, rival, gain, equal, scope, best in BALANCE.findall(self.text)
        }

    def rows_for(self, scope: str) -> list[Row]:
        """A sweep's rows to hand in, the equal share first."""
        rows = [row for row in self.table if row.label.startswith(scope)]
        if self.version == "1.0.0":  # it printed them in order of weight
            rows.sort(key=lambda row: not row.label.endswith("0.50"))
        return rows


def read_ending(run: Run, rest: str) -> int:
    """Reads a RESULT line from the start of `rest`, and returns its length."""
    found = PASS.match(rest.replace("\n", " "))
    if found and "RESULT" not in found["cards"] and "multi_gpu" not in found["cards"]:
        run.ending = found[0]
        run.result = {key: value for key, value in found.groupdict().items() if value}
    else:
        run.ending = rest.split("\n")[0]
        if run.outcome == "FAIL":  # a wrapped cause goes on in small letters
            cause = re.match(r".{55,80}(\n[a-z\d(].*){1,2}", rest)
            run.ending = cause[0].replace("\n", " ") if cause else run.ending
    return len(run.ending)


def find_runs(text: str) -> tuple[list[Run], str]:
    """The runs, in order, and all the text that is in none of them."""
    flat = text.replace("\n", " ")
    marks = []
    for mark in LANDMARK.finditer(flat):
        marks.append(mark)
        if len(marks) > 3 * MOST_RUNS:
            raise Unreadable(f"it holds over {MOST_RUNS} runs")
    runs: list[Run] = []
    outside, done = [], 0
    for k, mark in enumerate(marks):
        version, outcome = mark.groups()
        is_open = bool(runs) and not runs[-1].outcome
        before = slice(done, mark.start())
        # A header belongs to the command above it, and a RESULT to any open run.
        goes_on = is_open and bool(outcome or (version and not runs[-1].version))
        if is_open:
            runs[-1].text += flat[before][:LONGEST_RUN]
        else:
            outside.append(text[before])
        if not goes_on:
            runs.append(Run())
        run, done = runs[-1], mark.start()
        limit = marks[k + 1].start() if k + 1 < len(marks) else len(text)
        rest = text[done : min(limit, done + 3000)]
        if outcome:
            if not goes_on:  # its start is missing, so what came before may be its own
                run.text = flat[before][-LONGEST_RUN:]
            run.outcome = outcome
            done += read_ending(run, rest)
        elif version:
            run.version = version
        else:
            run.command = rest.split("\n")[0][:300]
    if runs and not runs[-1].outcome:
        runs[-1].text += flat[done:][:LONGEST_RUN]
    else:
        outside.append(text[done:])
    return runs, "\n".join(outside)
