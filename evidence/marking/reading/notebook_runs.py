"""Finds the student's runs in a notebook whose block does not settle them."""

from .runs import NO_TIME, Run


def is_a_students(run: Run, has_prose: bool) -> bool:
    """Whether a run in a notebook is the student's, and not part of its teaching."""
    if run.result or run.command or run.version:
        return True
    if run.outcome == "FAIL":  # one of the cells makes Part I fail on purpose
        return bool(run.weight)
    return bool(run.outcome) or has_prose  # a copied page may quote rows, to teach


def students_runs(runs: list[Run], has_prose: bool) -> list[Run]:
    """A saved notebook's runs come in the order of its execution counts.

    Those begin again after a restart, so the headers' times come first. Within one
    minute, a failure that a cell still shows goes last.
    """
    runs = [run for run in runs if is_a_students(run, has_prose)]
    return sorted(runs, key=lambda run: (run.time or NO_TIME, run.outcome == "FAIL"))
