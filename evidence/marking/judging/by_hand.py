"""Judges a sweep made by hand: main runs, or runs of Part I, at several weights."""

from ..reading.runs import Run
from ..reading.tables import Range, Row, is_equal_share, total
from .gaps import is_whole

TOLERANCE = 0.005  # an answer may round a share, for example to whole blocks


def share_in(split: Row) -> Range:
    """Shard 0's share, by the bytes that each shard moved."""
    own, rest = split.shards[0].size, total([s.size for s in split.shards[1:]])
    least, most = own[0] / (own[0] + rest[1] or 1), own[1] / (own[1] + rest[0] or 1)
    return least - TOLERANCE, most + TOLERANCE


def is_at_equal_share(run: Run, split: Row) -> bool:
    """By the run's weight or, if it shows none, by its rows."""
    weight = float(run.weight or 0)
    share = (weight - TOLERANCE, weight + TOLERANCE) if run.weight else share_in(split)
    return is_equal_share(share, len(split.shards))


def weights_not_followed(runs: list[Run]) -> list[str]:
    """At a small n, the program could take a wrong share for rounding."""
    weights = set()
    for run in filter(lambda run: run.weight, runs):
        for least, most in (share_in(r) for r in run.table if len(r.shards) > 1):
            if not least <= float(run.weight) <= most:
                weights.add(run.weight)
    return sorted(weights, key=float)


def runs_by_hand(runs: list[Run]) -> list[Run]:
    """The notebook's own hand-in needs its sweep, so its main run is left out."""
    return [
        r for r in runs if r.lesson in ("add", "part") and not r.form and is_whole(r)
    ]


def may_hide_rows(run: Run) -> bool:
    """Whether it may be a run by hand, of which mark has not read rows or weight."""
    is_ruled_out = run.outcome == "FAIL" or run.used_worked_answer
    if is_ruled_out or run.lesson not in ("", "add", "part"):
        return False
    has_no_weight = run.result.get("peer") or (run.is_part_one and run.path)
    is_read = is_whole(run) and (run.weight or has_no_weight)
    return run.has_signs_of_rows and not is_read


def gap_by_hand(runs: list[Run]) -> str:
    """One run at the weight 0.50 is enough, since that may be the best weight too."""
    splits = [(run, row) for run in runs for row in run.table if len(row.shards) > 1]
    are_equal = [is_at_equal_share(run, row) for run, row in splits]
    if all(are_equal) and not any(run.weight for run, _ in splits):
        return "no run used a weight"
    return "" if any(are_equal) else "no run is at the weight 0.50"


def note_by_hand(runs: list[Run]) -> str:
    weights = sorted({run.weight for run in runs if run.weight}, key=float)
    return "swept by hand" + (
        f", with the weight at {', '.join(weights)}" if weights else ""
    )
