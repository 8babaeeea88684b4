"""Judges the runs of one hand-in."""

import re
from itertools import islice

from .. import earlier_formats
from ..hand_in import HandIn
from ..notes import Kind
from ..reading.runs import Run
from ..reading.text import squeezed
from .by_hand import (
    gap_by_hand,
    may_hide_rows,
    note_by_hand,
    runs_by_hand,
    weights_not_followed,
)
from .checks import faults_in
from .counting import in_order, run_that_counts
from .findings import findings_of
from .gaps import is_whole

TITLES = {"add": "the main run", "sweep": "the sweep", "part": "the last run"}
MOST_FAULTS = 3  # that are noted for one run
# The causes of failure that lie in the machine: a route, a CUDA call, or its memory.
MACHINE = re.compile(r"(?i)cudaMemcpyPeer, access|gave cuda|\(cudaError|MiB free")


def hardware_of(run: Run) -> str:
    """What the run's figures were measured on, if it shows."""
    count, names = len(run.cards()), squeezed("".join(run.listed_cards + run.cards()))
    if "simulated" in names:
        return "simulated"
    if "onecard" in names or "contexts on one card" in run.text:
        return "one card as two"
    if count < 2:
        return "1 GPU" if count else ""
    is_shared = run.result.get("path", run.path) == "rehearsal"
    return f"{count} GPUs" + (", shared" if is_shared else "")


def judge_run(hand_in: HandIn, run: Run, has_rows: bool) -> None:
    title = TITLES[run.lesson]
    if run.is_old:
        hand_in.note(f"{title} is older than the last edit", Kind.INCOMPLETE)
    elif run.outcome == "FAIL" and run.lesson != "sweep" and MACHINE.search(run.cause):
        kind = Kind.DOUBT if has_rows else Kind.UNREAD
        hand_in.note(f"{title} failed, perhaps for its machine: {run.cause}", kind)
    elif run.outcome == "FAIL":
        hand_in.note(f"{title} failed: {run.cause}", Kind.FAILED)
    elif run.used_worked_answer:
        hand_in.note(f"{title} used the worked answer", Kind.INCOMPLETE)
    elif not is_whole(run):
        hand_in.note(f"mark cannot read all the rows of {title}", Kind.UNCLEAR)
    else:
        for fault in islice(faults_in(run), MOST_FAULTS):
            hand_in.note(f"{title}: {fault}", Kind.INCONSISTENT)


def judge_other(hand_in: HandIn, run: Run, counted: dict[str, Run]) -> None:
    """A run that does not count can still show that the hand-in is not sound."""
    is_checked = run.result or (run.lesson == "part" and "part" in counted)
    if run.lesson in TITLES and is_checked and is_whole(run):
        for fault in islice(faults_in(run), 1):
            hand_in.note(f"a run that does not count: {fault}", Kind.INCONSISTENT)
    elif run.used_worked_answer and run.outcome == "PASS":
        hand_in.note("another run used the worked answer, and does not count")


def mends(run: Run, failure: Run) -> bool:
    """Whether a run passed that tries the student's lines as hard as the failure."""
    if run.weight and failure.lesson != "sweep":
        return is_whole(run)
    return is_whole(run) and run.lesson in ("sweep", failure.lesson)


def judge_other_failure(
    hand_in: HandIn, run: Run, later: list[Run], has_rows: bool
) -> None:
    """Unless a pass follows it, the code that failed may be the code handed in."""
    is_excused = run.is_slowed or run.lesson not in ("", *TITLES)
    is_mended = any(mends(each, run) for each in later)
    if not run.lesson and not has_rows:  # it may be the sweep that is missing
        hand_in.note(f"a run failed: {run.cause}", Kind.FAILED)
    elif is_excused or MACHINE.search(run.cause) or is_mended:
        hand_in.note("another run failed, and does not count")
    else:
        hand_in.note(
            f"a run failed, and none like it passed later: {run.cause}", Kind.DOUBT
        )


def note_sweep(hand_in: HandIn, sweep: Run) -> None:
    if sweep.is_slowed:
        hand_in.note("the sweep was slowed on purpose, with --slow", Kind.DOUBT)
    for found in findings_of(sweep):
        if found.caveat:
            hand_in.note(f"the balance point, {found.scope}: {found.caveat}")


def note_machines(hand_in: HandIn, runs: list[Run]) -> None:
    kinds = {hardware_of(run) for run in runs}
    if "simulated" in kinds:
        hand_in.note("simulated cards: these are not measurements")
    if "one card as two" in kinds:
        hand_in.note("two contexts on one card: not a two-GPU run")
    if kinds == {""} and any(map(is_whole, runs)):
        hand_in.note("the hardware is not shown")
    if len({frozenset(r.listed_cards) for r in runs if r.listed_cards}) > 1:
        hand_in.note("the main run and the sweep are from different machines")


def runs_that_count(every: list[Run], is_by_hand: bool) -> dict[str, Run]:
    counted = {}
    for lesson in TITLES:
        if run := run_that_counts(every, lesson):
            # Beside runs by hand that are complete, a worse run is not needed.
            is_sound = is_whole(run) and not run.is_slowed
            if is_sound or lesson == "add" or not is_by_hand:
                counted[lesson] = run
    if "sweep" in counted:
        counted.pop("part", None)
    return counted


def judge(hand_in: HandIn) -> tuple[dict[str, Run], bool]:
    """Gives the verdict and its notes.

    Returns the runs that count, by lesson, and whether the rows to hand in are there.
    """
    every = in_order(hand_in.runs)
    by_hand = runs_by_hand(every)
    gap = gap_by_hand(by_hand)
    counted = runs_that_count(every, is_by_hand=not gap)
    sweep = counted.get("sweep")
    has_rows = is_whole(sweep) if sweep else not gap
    for run in counted.values():
        judge_run(hand_in, run, has_rows)
    for k, run in enumerate(every):
        if run in counted.values():
            continue
        if run.outcome != "FAIL":
            judge_other(hand_in, run, counted)
        elif all(run.ending != each.ending for each in counted.values()):
            judge_other_failure(hand_in, run, every[k + 1 :], bool(sweep) or not gap)

    if sweep:
        note_sweep(hand_in, sweep)
    elif not gap:
        hand_in.note(note_by_hand(by_hand))
        have_waited = any(map(earlier_formats.shards_waited_for_each_other, by_hand))
        if have_waited and hand_in.verdict != "inconsistent":
            hand_in.note(
                "an earlier release ran these shards together on one GPU, "
                "so their times cannot be compared"
            )
        if weights := ", ".join(weights_not_followed(by_hand)):
            hand_in.note(f"the shards do not follow the weight {weights}", Kind.DOUBT)
    elif any(map(may_hide_rows, every)) or "rows" in hand_in.signs:
        hand_in.note("there are rows that mark cannot read whole", Kind.UNCLEAR)
    elif every:
        why = f", and {gap}" if by_hand and not any(run.form for run in every) else ""
        hand_in.note(f"the sweep is missing{why}", Kind.INCOMPLETE)
    elif hand_in.runs or not hand_in.notes:  # or else they say why nothing was read
        hand_in.note("no run of multi_gpu was found", Kind.INCOMPLETE)
    makes_one = hand_in.has_notebook and not earlier_formats.makes_no_block(every)
    if makes_one and not hand_in.has_block:
        hand_in.note(
            "the notebook has no READY block, so its runs may be of older code",
            Kind.DOUBT,
        )
    note_machines(hand_in, list(counted.values()))
    return counted, has_rows
