"""Turns a hand-in into a row of the spreadsheet."""

import re
from collections import Counter
from dataclasses import dataclass, field

from ..hand_in import HandIn
from ..judging.findings import Findings, findings_of
from ..judging.gaps import is_whole
from ..judging.verdict import hardware_of, judge
from ..judging.words import words_of
from ..notes import Kind
from ..reading.runs import CHART_ROW, Run
from ..reading.tables import SCOPES
from .brief import done_of, why_of

RATIOS = dict(zip(["ratio_with_copies", "ratio_kernel_only"], SCOPES, strict=True))
BEST = dict(zip(["best_with_copies", "best_kernel_only"], SCOPES, strict=True))
BALANCE = dict(zip(["balance_with_copies", "balance_kernel_only"], SCOPES, strict=True))
COLUMNS = [
    *["file", "verdict", "name", "path", "cards", "hardware", "n", *RATIOS, *BEST],
    *[f"prediction_{k}" for k in range(1, 6)],
    *["peer", "release", "sentence", "notes", "answer", "missing", *BALANCE],
]
BRIEF = ["file", "name", "done", "why", *BALANCE, "sentence", "answer"]
STUDENTS_OWN = ("file", "name", "sentence", "answer")
LONGEST_NOTES = 5000
UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029]"
FORMULA = "=+\\-@\uff1d\uff0b\uff0d\uff20"  # the last four are the wide forms


@dataclass
class Marked:
    """All that is kept of a hand-in. It is small, whatever the size of the files."""

    row: dict[str, str]
    timings: dict[str, int] = field(default_factory=dict)  # a hash, by lesson
    chart: frozenset[int] = frozenset()  # a hash of each line, if the rows are few
    real: list[str] = field(default_factory=list)  # lessons, sound and on two real GPUs
    caveats: dict[str, str] = field(default_factory=dict)  # see Findings, by scope

    def add_doubt(self, note: str) -> None:
        row = self.row
        row["notes"] = "; ".join(filter(None, [row["notes"], note]))
        whys = [row["why"], note] if row["done"] == "no" else [note, row["why"]]
        row["why"] = "; ".join(filter(None, whys))
        row["done"] = "no" if row["done"] == "no" else "check"


def as_text(row: dict[str, str], column: str) -> str:
    """A cell that a spreadsheet shows, and neither runs nor converts."""
    cell = re.sub(UNPRINTABLE, "?", row.get(column, "")).strip()
    # Some spreadsheets begin a new cell at a semicolon.
    cell = re.sub(rf'(^|;)(?=[\s"]{{0,200}}[{FORMULA}])', r"\1'", cell)
    number = re.fullmatch(r"[$(.]?\d[\d .,:/%()eE+-]*|(?i:true|false)", cell)
    return f"'{cell}" if number and column in STUDENTS_OWN else cell


def machine_of(run: Run) -> dict[str, str]:
    row = {key: run.result.get(key, "") for key in ("path", "cards", "n", "peer")}
    if run.lesson == "part":  # it has no RESULT line
        cards = (f"{count} x {name}" for name, count in Counter(run.cards()).items())
        row |= {"path": run.path, "cards": " + ".join(cards), "n": run.checked}
    return row | {"hardware": hardware_of(run), "release": run.version}


def figures_of(runs: dict[str, Run]) -> dict[str, str]:
    add, sweep = runs.get("add") or runs.get("part", Run()), runs.get("sweep", Run())
    row = machine_of(
        add if add.result or not (sweep.result or sweep.version) else sweep
    )
    if add.result or is_whole(add):
        splits = {c: add.rows.get(f"split, {scope}") for c, scope in RATIOS.items()}
        row |= {column: split.ratio for column, split in splits.items() if split}
        for k, said in add.predictions.items():
            row[f"prediction_{k}"] = said.replace("gpu", "GPU")
    if sweep.result or is_whole(sweep):
        row |= {c: Findings(sweep, scope).best for c, scope in BEST.items()}
        row |= {c: Findings(sweep, s).where_times_meet() for c, s in BALANCE.items()}
        # One row must not show figures from two kinds of machine without saying so.
        if hardware_of(sweep) != row["hardware"]:
            row["hardware"] += f" (sweep: {hardware_of(sweep) or 'not shown'})"
    return row


def is_timed_alone(run: Run) -> bool:
    """A sweep on one GPU has rows for its shards, and none for the whole split."""
    return bool(run.table) and all(row.label and not row.ms for row in run.table)


def timings_of(run: Run) -> list[str]:
    """The figures that are in the short block too, so that both forms match."""
    rows = [row for row in run.table if not row.label.startswith("tuned")]
    every = [each for row in rows for each in (row, *row.shards, row.start_to_finish)]
    figures = [f"{row.ms} {row.rate}" for row in every if row and row.ms]
    fewest = 4 if is_timed_alone(run) else 8  # fewer could match by chance
    return figures if len(figures) >= fewest else []


def is_in_class_figures(run: Run) -> bool:
    if run.lesson == "add":  # an excerpt may lack what the summary counts
        has_splits = all(f"split, {scope}" in run.rows for scope in SCOPES)
        return has_splits and len(run.predictions) == 5
    return not run.is_slowed


def mark(hand_in: HandIn) -> Marked:
    runs, has_rows = judge(hand_in)
    row = figures_of(runs) | words_of(hand_in)
    has = {"code": row["answer"], "rows": has_rows, "sentence": row["sentence"]}
    missing = [part for part, there in has.items() if not there]
    unread = [part for part in missing if part != "rows"]  # judge has noted those
    absent = [part for part in unread if not hand_in.signs.get(part)]
    for part in [] if absent else unread:
        text = hand_in.signs[part][:80]
        hand_in.note(f"there is text that may be the {part}: '{text}'", Kind.DOUBT)
    row |= {
        "file": hand_in.file,
        "verdict": hand_in.verdict,
        "missing": ", ".join(missing),
        "notes": "; ".join(hand_in.notes)[:LONGEST_NOTES],
        "done": done_of(hand_in, absent),
        "why": why_of(hand_in, missing)[:LONGEST_NOTES],
    }
    marked = Marked(row)
    for lesson, run in runs.items():
        if timings := timings_of(run):
            marked.timings[lesson] = hash(tuple(timings))
        is_sound = is_whole(run) and hand_in.verdict != "inconsistent"
        if is_sound and hardware_of(run) == "2 GPUs" and is_in_class_figures(run):
            marked.real.append(lesson)
    if sweep := runs.get("sweep"):
        if is_timed_alone(sweep):
            marked.chart = frozenset(
                hash(row[0]) for row in CHART_ROW.finditer(sweep.text)
            )
        marked.caveats = {found.scope: found.caveat for found in findings_of(sweep)}
    return marked
