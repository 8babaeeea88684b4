"""Chooses the run that counts, where a hand-in holds several of one lesson.

The notebook chooses the runs for its hand-in by the same rule.
"""

from itertools import accumulate

from ..reading.runs import NO_TIME, Run
from .gaps import is_whole


def in_order(files: list[list[Run]]) -> list[Run]:
    """Within a file, its own order decides. Between files, the runs' times do."""
    timed: list[tuple[str, Run]] = []
    for runs in files:
        start = min((run.time for run in runs if run.time), default=NO_TIME)
        times = accumulate((run.time or start for run in runs), max)
        timed += zip(times, runs, strict=True)
    return [run for _, run in sorted(timed, key=lambda pair: pair[0])]


def is_quoted(run: Run, other: Run) -> bool:
    """Whether a run is only some rows of another, which shows more of itself."""
    shows_more = other.version or (other.ending and not run.ending)
    if run.version or not (shows_more and run.table and run.ending in other.ending):
        return False
    return run.table[0].shards in [row.shards for row in other.table]


def run_that_counts(every: list[Run], lesson: str) -> Run | None:
    """The last that passed and was not slowed. If there is none, the next best."""
    runs = [run for run in every if run.lesson == lesson]
    runs = [run for run in runs if not any(is_quoted(run, other) for other in runs)]
    runs = [run for run in runs if not run.is_slowed] or runs
    runs = [run for run in runs if is_whole(run)] or runs
    return runs[-1] if runs else None
