"""Finds the figures in one run of the program.

It reads labels and figures, and a few of the program's sentences: those of the check,
the predictions, a refused split, and the notices of --slow and of the worked answer.
The patterns bound their repeats, so that no text can make them slow.
"""

import re

from ..earlier_formats import OLD_RUN
from .form import Form
from .stretches import LANDMARK, PASS
from .tables import MS, ROUTE, SCOPE, WEIGHT, WHOLE, Row, overlap, size_of, table_in
from .text import flat, loosely

LONGEST_RUN = 600_000  # characters: twice a sweep of 64 shards
NO_TIME = "9999"  # what shows no time is taken to be the latest
NUMBER = r"(\d{0,9}\.?\d{1,20}(?:e-?\d{1,2})?)"
# These are whole lines of Part I, which has no header and no RESULT line.
PART_ONE_CARD = re.compile(r"(?im)^device \d{1,4}: (.{1,300})$")
PART_ONE_WEIGHT = re.compile(rf"(?im)^weight: {NUMBER}$")
# In the middle of a sentence, or with no verdict, a balance point is being quoted.
FINDING = loosely(
    r"(?=b)(?<![a-z,:]\x20)(?<![\"'`\u2018\u201c])"
    rf"(balance point, {SCOPE}(?=: {WEIGHT} \()|best weight, {SCOPE}): ({WEIGHT})"
    r"(?: \((too noisy))?"
)

# The rest are for a run's text, which is on one line and in small letters.
TIME = re.compile(r"\| (\d{4}-\d\d-\d\d \d\d:\d\d) utc")
CARD = re.compile(r"device \d{1,4}: (.{1,300}?) at [\da-f:]{5,14}, compute")
SHARD = re.compile(
    rf"shard \d+: device ({WHOLE}), begin ({WHOLE}), count ({WHOLE})(?! ?\d)"
)
CHART_ROW = re.compile(rf" ([01]\.\d\d) ({WHOLE}) {MS} ({WHOLE}) {MS} \|")
PREDICTION = re.compile(
    r" ([1-5])\. (?:the shards|kernel only|with copies|the staged|peer access)"
    r".{1,70}? (held \(one gpu\)|held|did not hold|pending)"
)
SLOWED = "(slowed on purpose"
WORKED = re.compile(r"note: this run used the worked answer|\| worked answer")
# However they were pasted, rows keep their heading, two times, or a shard's figure.
SIGN_OF_ROWS = re.compile(
    r"time \(ms\)|\d\.\d{3,4}\b.{1,60}?\d\.\d{3,4}\b"
    r"|\b(?:device|shard|gpu) ?\d\W{1,9}\d+[.,]\d"
)
# The program's source may be pasted beside a run. Its strings are not output.
STRING = re.compile(r'"(?:\\.|[^"\n]){0,80}"')


def first(pattern: str | re.Pattern[str], text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""


class Run:
    """What a stretch of text shows of a run. Whatever it does not show is empty."""

    def __init__(self, stretch: str = "", form: Form | None = None) -> None:
        self.form = form  # if the notebook put the run in a hand-in
        self.command = self.version = self.outcome = self.ending = self.cause = ""
        self.result: dict[str, str] = {}  # the fields of a RESULT: PASS
        self.is_part_one = False  # by its last line
        self.read_landmarks(stretch)

        stretch = STRING.sub("", stretch[-LONGEST_RUN:])
        text = self.text = flat(stretch).lower()
        self.time = first(TIME, text)
        self.path = first(r"path: (\w{1,20}),", text)
        self.listed_cards: list[str] = CARD.findall(text[:20_000])
        self.part_one_cards = PART_ONE_CARD.findall(stretch) if self.is_part_one else []
        self.shards = [tuple(map(int, shard)) for shard in SHARD.findall(text)]
        self.checked = first(rf"check: all ({WHOLE}) elements match exactly", text)
        self.routes = {each[0]: Row(*each) for each in ROUTE.findall(text)}
        self.predictions: dict[str, str] = dict(PREDICTION.findall(text))
        self.chart: list[tuple[str, str, str]] = CHART_ROW.findall(text)
        self.findings: dict[str, tuple[str, bool]] = {}  # a weight, and if it is noisy
        for label, weight, noisy in FINDING.findall(stretch):
            self.findings.setdefault(flat(label).lower(), (weight, bool(noisy)))
        self.weight = (
            first(NUMBER, self.result.get("weight", ""))
            or first(rf"--weight[ =]{NUMBER}", self.command)
            or first(PART_ONE_WEIGHT, stretch)
        )
        slow = self.result.get("slow") or first(r"--slow[ =](\d)", self.command)
        self.is_slowed = slow > "1" or SLOWED in text
        table = table_in(text)
        self.lesson = self.find_lesson(table)
        self.table = [row for row in table if self.is_own(row)]
        self.rows = {row.label: row for row in self.table}
        self.has_signs_of_rows = bool(SIGN_OF_ROWS.search(text))
        if self.has_lost_digits():
            self.result = {}
        self.is_old = OLD_RUN in text
        self.used_worked_answer = bool(WORKED.search(text))

    def read_landmarks(self, stretch: str) -> None:
        for mark in LANDMARK.finditer(stretch):
            rest = stretch[mark.start() :]
            if mark["command"]:
                self.command = flat(re.split(r"[\n(|>&#]", rest[:300])[0]).lower()
            elif mark["version"]:
                self.version = mark["version"]
            elif mark["outcome"]:
                self.outcome, self.ending = mark["outcome"].upper(), flat(rest)
                self.cause = self.ending.partition("| ")[2][:250]
                fields = found.groupdict("") if (found := PASS.match(rest)) else {}
                self.result = {key: flat(value) for key, value in fields.items()}
            elif not self.version:
                self.is_part_one = True
                self.outcome = rest[:4].upper()
                self.ending = flat(rest.partition("\n")[0])
                self.cause = self.ending.partition(": ")[2][:250]

    def find_lesson(self, table: list[Row]) -> str:
        """Empty if the run ended before it showed which. A typo is its own lesson.

        `part` is Part I, or rows of the main run's table with no RESULT line.
        """
        if named := first(r"^result: pass \| (\w{1,20}) \|", self.ending.lower()):
            return named
        if self.outcome != "FAIL" and any("weight" in row.label for row in table):
            return "sweep"
        is_transcript = self.form or (self.version and self.command)
        if not is_transcript and (self.is_part_one or not self.outcome):
            has_failed = self.outcome == "FAIL" and (self.part_one_cards or self.shards)
            if has_failed or any(row.shards for row in table):
                return "part"
            if not self.version:  # such as a command that Part I refused
                return ""
        if self.command:
            return first(r" (?:-+(?=help|vers))?([a-z]+)(?!\S)", self.command) or "add"
        if self.chart:
            return "sweep"
        # Part I prints shards with no header. Both lessons list those that they refuse.
        is_add = self.version and self.shards and "createshards" not in self.text
        return "add" if is_add else ""

    def has_lost_digits(self) -> bool:
        """A RESULT line that ends on its n may have been cut between two digits."""
        n = self.result.get("n")
        if not n or not self.ending.endswith(f" n {n}"):
            return False
        return not any(overlap(row.size, size_of(int(n))) for row in self.table)

    def is_own(self, row: Row) -> bool:
        """Part of another lesson's run may have been pasted above this one."""
        if not row.label:
            return self.lesson == "part"
        return ("weight" in row.label) == (self.lesson == "sweep")

    def is_a_run(self) -> bool:
        has_result_line = self.outcome and not self.is_part_one
        return any((self.version, self.lesson, has_result_line, self.has_signs_of_rows))

    def cards(self) -> list[str]:
        """The name of each GPU that had work."""
        if self.lesson == "part":
            names = self.listed_cards or self.part_one_cards
            working = {device for device, _, count in self.shards if count}
            return [name for k, name in enumerate(names) if k in working]
        groups = re.findall(r"(\d\d?) x (.+?)(?: \+ |$)", self.result.get("cards", ""))
        return [name for count, name in groups for _ in range(int(count))]
