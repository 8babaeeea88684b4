"""What shows only across hand-ins: equal timings, and the class's results."""

from collections import Counter, defaultdict
from statistics import median

from .runs import SCOPES, Run
from .verdict import TITLES, VERDICTS, HandIn, hardware_of

CLAIMS = {
    1: "the shards meet exactly",
    2: "kernel only, within 10% of 2x",
    3: "with copies, 1.0x to 1.8x",
    4: "the staged route is over 10x slower",
    5: "peer access makes the copy faster",
}
CAUTION = "mark cannot prove that a transcript is genuine, and it never judges speed."


def timings_of(run: Run) -> tuple[str, ...]:
    """The figures that are in the short block too, so that both forms match."""
    rows = [row for row in run.table if not row.label.startswith("tuned")]
    every = [each for row in rows for each in (row, *row.shards, row.start_to_finish)]
    return tuple(f"{row.ms} {row.rate}" for row in every if row)


def note_equal_timings(hand_ins: list[HandIn]) -> None:
    groups = defaultdict(list)
    for hand_in in hand_ins:
        for lesson, run in hand_in.runs.items():
            if len(timings := timings_of(run)) >= 8:  # fewer could match by chance
                groups[lesson, timings].append(hand_in)
    for (lesson, _), group in groups.items():
        for hand_in in group if len(group) > 1 else []:
            others = [other.file for other in group[:4] if other is not hand_in][:3]
            more = len(group) - 1 - len(others)
            names = ", ".join(others) + (f" and {more} more" if more else "")
            hand_in.note(f"same timings in {TITLES[lesson]} as {names}")


def real_runs(hand_ins: list[HandIn], lesson: str) -> list[Run]:
    """The sound runs on two real GPUs. Copies of one run count once."""
    runs = [
        hand_in.runs[lesson]
        for hand_in in hand_ins
        if lesson in hand_in.sound and hand_in.verdict != "inconsistent"
    ]
    return list({timings_of(r): r for r in runs if hardware_of(r) == "2 GPUs"}.values())


def tally(words: list[str]) -> str:
    return ", ".join(f"{word}: {count}" for word, count in Counter(words).most_common())


def add_summary(runs: list[Run]) -> list[str]:
    lines = [f"  cards: {tally([run.result['cards'] for run in runs])}"]
    for k, claim in CLAIMS.items():
        said = Counter(run.predictions[k] for run in runs)
        held, settled = said["held"], said["held"] + said["did not hold"]
        lines.append(
            f"  prediction {k} ({claim}): held in {held} of {settled}, "
            f"pending in {said['pending']}"
        )
    # A weight, a small n or unequal cards would make the ratio mean something else.
    fair = [run for run in runs if run.predictions[2] != "pending"]
    for scope in SCOPES:
        ratios = [float(run.rows[f"split, {scope}"].ratio) for run in fair]
        figure = f"{median(ratios):.2f}" if ratios else "none"
        lines.append(f"  median ratio, {scope}: {figure} (fair tests: {len(fair)})")
    return lines


def summary(hand_ins: list[HandIn]) -> list[str]:
    verdicts = Counter(hand_in.verdict for hand_in in hand_ins)
    counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in VERDICTS)
    adds, sweeps = real_runs(hand_ins, "add"), real_runs(hand_ins, "sweep")
    lines = [f"hand-ins: {len(hand_ins)} ({counts})"]
    lines.append(f"main runs on two real GPUs: {len(adds)}")
    lines += add_summary(adds) if adds else []
    lines.append(f"sweeps on two real GPUs: {len(sweeps)}")
    for scope in SCOPES if sweeps else []:
        findings = [run.balances[scope].finding for run in sweeps]
        lines.append(f"  the balance, {scope}: {tally(findings)}")
    return [*lines, CAUTION]
