"""Says whether mark has read all the rows that a run needs."""

from ..reading.runs import Run
from ..reading.tables import Row, is_equal_share, printed, total
from .findings import Findings, findings_of


def has_every_shard(row: Row, shards: int) -> bool:
    """If nothing shows where the rows under it end, their sizes must add up."""
    is_closed = row.start_to_finish is not None and shards > 1
    adds_up = total([each.size for each in row.shards])[1] >= row.size[0]
    return len(row.shards) == shards and (is_closed or adds_up)


def has_its_splits(run: Run) -> bool:
    """Of a main run or of Part I, a split and its shards are enough."""
    splits = [row for row in run.table if row.shards or row.label.startswith("split")]
    shards = max([1, *(len(row.shards) for row in splits)])
    return bool(splits) and all(has_every_shard(row, shards) for row in splits)


def has_weights(found: Findings, shards: int) -> bool:
    """Whether there are rows at the equal share, and at the best weight."""
    equal, row = next(iter(found.rows.items()))
    is_baseline = row.ratio in ("1.00", "") and is_equal_share(printed(equal), shards)
    return is_baseline and found.best in ("", "none", *found.rows)


def has_rows_to_hand_in(sweep: Run) -> bool:
    """The rows of one scope are enough."""
    shards = max([2, *(len(row.shards) for row in sweep.table)])
    scopes = [found for found in findings_of(sweep) if found.rows]
    return (
        bool(scopes)
        and all(has_weights(found, shards) for found in scopes)
        and all(has_every_shard(row, shards) for row in sweep.table)
    )


def is_whole(run: Run) -> bool:
    """Whether it is a run of the student's own that passed, and has its rows.

    No row is printed before its check has passed, so a RESULT line is not needed.
    """
    if run.outcome == "FAIL" or run.is_old or run.used_worked_answer:
        return False
    return has_rows_to_hand_in(run) if run.lesson == "sweep" else has_its_splits(run)
