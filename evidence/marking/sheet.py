"""Turns a marked hand-in into a row of the spreadsheet."""

import re

from .runs import SCOPES, Run
from .verdict import HandIn, hardware_of

RATIOS = {
    "ratio_with_copies": "split, with copies",
    "ratio_kernel_only": "split, kernel only",
}
BEST = dict(zip(["best_with_copies", "best_kernel_only"], SCOPES, strict=True))
PREDICTIONS = {f"prediction_{k}": k for k in range(1, 6)}
COLUMNS = [
    *["file", "verdict", "name", "path", "cards", "hardware", "n"],
    *RATIOS,
    *BEST,
    *PREDICTIONS,
    *["peer", "release", "sentence", "notes"],
]
STUDENTS_OWN = ("file", "name", "sentence")
FORMULA = "=+\\-@\uff1d\uff0b\uff0d\uff20"  # the last four are the wide forms


def as_text(cell: str, may_be_number: bool) -> str:
    """A cell that a spreadsheet shows, and neither runs nor converts."""
    cell = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029]", "?", cell).strip()
    # Some spreadsheets begin a new cell at a semicolon.
    cell = re.sub(rf'(^|;)(?=[\s"]{{0,200}}[{FORMULA}])', r"\1'", cell)
    number = re.fullmatch(r"[$(.]?\d[\d .,:/%()eE+-]*|(?i:true|false)", cell)
    return f"'{cell}" if number and not may_be_number else cell


def row_for(hand_in: HandIn) -> dict[str, str]:
    add, sweep = (hand_in.runs.get(lesson, Run()) for lesson in ("add", "sweep"))
    shown = add if add.result or not (sweep.result or sweep.version) else sweep
    row = {
        "file": hand_in.file,
        "verdict": hand_in.verdict,
        "name": hand_in.name,
        "hardware": hardware_of(shown),
        "release": shown.version,
        "sentence": hand_in.sentence,
        "notes": "; ".join(hand_in.notes),
    }
    row |= {key: shown.result.get(key, "") for key in ("path", "cards", "n", "peer")}
    # One row must not show figures from two kinds of machine without saying so.
    if sweep.result and hardware_of(sweep) != row["hardware"]:
        row["hardware"] += f" (sweep: {hardware_of(sweep)})"
    if add.result:
        row |= {c: add.rows[r].ratio for c, r in RATIOS.items() if r in add.rows}
        row |= {c: add.predictions.get(k, "") for c, k in PREDICTIONS.items()}
    if sweep.result:
        has_none = sweep.result["path"] != "split" or "no best weight" in sweep.text
        unmeasured = "none" if has_none else ""
        for column, scope in BEST.items():
            balance = sweep.balances.get(scope)
            row[column] = balance.best if balance else unmeasured
    return {c: as_text(row.get(c, ""), c not in STUDENTS_OWN) for c in COLUMNS}
