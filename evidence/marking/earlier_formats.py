"""All that only the hand-ins of earlier releases need.

| release | format | what differs from today |
| 1.0.0 | 1 | no block; a sweep's RESULT line ends on n |
| 1.1.0 | 2 | a block, whole or short, which marks the runs that are old |
| 1.2.0 | 3 | a block, and a READY that a later cell can take back |
| 1.3.0 | 4 | the answer in createShards; start to finish against an event's time |
| up to 1.5.0 | 6 | in a run by hand, shards that share a GPU run at the same time |
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .notes import Kind
from .reading.tables import WEIGHT, Row, printed
from .reading.text import loosely

if TYPE_CHECKING:
    from .reading.form import Form
    from .reading.runs import Run

# ---- Reading ----

# Later notebooks mark their own text cells, with ids that begin `about-`.
PROSE_OF_1_0_0 = re.compile(
    r"(?s)# One vector add.{,500}after them\.|## The exercise\s+The cell.{,500}once\."
    r"|## Hand in\s+`transcript.{,500}in a new cell\."
)
ANSWER_OF_1_0_0 = (  # in small letters
    "if (weight && shards.empty() && shardsleft > 1)"
    " count = size_t(*weight * double(n)); // a float could round above n"
)
# The lines under the sentence in formats 2 and 3, as in form.LINES.
LINES: dict[int, dict[re.Pattern[str], Kind | None]] = {
    2: {loosely("still missing:"): None},
    3: {loosely("still missing:"): Kind.REMARK, loosely("edited cells:"): Kind.DOUBT},
}
OLD_RUN = "(this run is older than the last edit)"  # in format 2
EXPLANATIONS_OF_1_3_0 = (  # as in not_prose.EXPLANATION
    r"at that weight, \w+ \d+ took \S+ ms and \w+ \d+ took \S+ ms"
    r"|(?:it is the fastest|no weight was clearly faster): timed again, (?s:.{,40}\d)"
    r"|the fastest weight can differ from the balance point (?s:.{,100}?)the host"
    r"|the balance point differs, but is not clearly slower"
)
# All that release 1.2.0 said of a balance point, under the last row of a chart.
TIMES_MEET = re.compile(rf"\|[ox* ]{{1,40}}the times meet nearest to ({WEIGHT})")


def is_snapshot(form: Form | None) -> bool:
    """From format 3, a block is the hand-in, and the exercise came with no answer."""
    return form is not None and form.format >= 3


def is_taken_back(page: str) -> bool:
    """Release 1.2.0 names the time of its READY under any cell that makes it untrue."""
    ready = re.search(r"(?m)^READY at ([\d:.]{12} UTC)", page)
    return ready is not None and f"The hand-in of {ready[1]} is out of date" in page


# ---- Judging ----


def makes_no_block(runs: list[Run]) -> bool:
    return all(run.version == "1.0.0" for run in runs if run.version)


def came_with_the_answer(runs: list[Run]) -> bool:
    """Before release 1.4.0, an unedited createShards held the worked answer."""
    return not any(
        re.search("it lies between|timed alone at", run.text)
        or any(row.start_to_finish for row in run.table if "whole" in row.label)
        for run in runs
    )


def shards_waited_for_each_other(run: Run) -> bool:
    """Shards on one GPU ran together if the split took less than their times' sum."""
    return any(
        printed(whole.ms)[1] < row.sum_of_shards[0]
        for row in run.table
        if row.shares_a_gpu and (whole := row if row.ms else row.start_to_finish)
    )


def best_by_its_rows(sweep: Run, weights: list[str]) -> str:
    """In release 1.0.0, only a sweep's last rows show its best weight."""
    return next(reversed(weights), "") if sweep.result["path"] == "split" else "none"


def balance_under_its_chart(sweep: Run, scope: str) -> str:
    chart = re.search(rf"{scope} \w+ \d+ \(o\)", sweep.text)
    found = chart and TIMES_MEET.search(sweep.text, chart.end())
    return found[1] if found else ""


def baselines_for_the_host(baseline: Row) -> list[Row]:
    """Before release 1.4.0, start to finish was compared with the row itself."""
    return [baseline.start_to_finish, baseline] if baseline.start_to_finish else []
