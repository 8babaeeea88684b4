"""What shows only across hand-ins: equal timings, and the class's results."""

from collections import Counter, defaultdict
from statistics import median

from ..judging.verdict import TITLES
from ..notes import VERDICTS
from .sheet import BALANCE, BEST, RATIOS, Marked

CLAIMS = {
    1: "the shards meet exactly",
    2: "kernel only, within 10% of 2x",
    3: "with copies, 1.0x to 1.8x",
    4: "the staged route is over 10x slower",
    5: "peer access makes the copy faster",
}
MOVES = {"0.50": "did not move", "": "not shown"}
CAUTION = "mark cannot prove that a transcript is genuine, and it never judges speed."


def by_chart(group: list[Marked]) -> dict[frozenset[int], list[Marked]]:
    """For each chart, the hand-ins whose own chart holds it, or is a part of it."""
    return {
        chart: [each for each in group if chart <= each.chart or each.chart <= chart]
        for chart in {marked.chart for marked in group}
    }


def note_equal_timings(everyone: list[Marked]) -> None:
    """Rows that match by chance are told apart by their charts, if both show one."""
    groups = defaultdict(list)
    for marked in everyone:
        for key in marked.timings.items():
            groups[key].append(marked)
    for (lesson, _), group in groups.items():
        alike = by_chart(group) if lesson == "sweep" else {}
        for marked in group:
            same = alike.get(marked.chart, group)
            others = [each.row["file"] for each in same[:4] if each is not marked][:3]
            more = len(same) - 1 - len(others)
            names = ", ".join(others) + (f" and {more} more" if more else "")
            if others:
                marked.add_doubt(f"same timings in {TITLES[lesson]} as {names}")


def real_runs(everyone: list[Marked], lesson: str) -> list[Marked]:
    """The sound runs on two real GPUs. Copies of one run count once."""
    real = [marked for marked in everyone if lesson in marked.real]
    return list({each.timings.get(lesson): each for each in real}.values())


def tally(words: list[str]) -> str:
    return ", ".join(f"{word}: {count}" for word, count in Counter(words).most_common())


def add_summary(rows: list[dict[str, str]]) -> list[str]:
    lines = [f"  cards: {tally([row['cards'] for row in rows])}"]
    for k, claim in CLAIMS.items():
        said = Counter(row[f"prediction_{k}"] for row in rows)
        held, settled = said["held"], said["held"] + said["did not hold"]
        lines.append(
            f"  prediction {k} ({claim}): held in {held} of {settled}, "
            f"pending in {said['pending']}"
        )
    # A weight, a small n or unequal GPUs would make the ratio mean something else.
    fair = [row for row in rows if row["prediction_2"] != "pending"]
    for column, scope in RATIOS.items():
        ratios = [float(row[column]) for row in fair if row[column]]
        figure = f"{median(ratios):.2f}" if ratios else "none"
        lines.append(f"  median ratio, {scope}: {figure} (fair tests: {len(fair)})")
    return lines


def move_of(marked: Marked, column: str) -> str:
    weight = marked.row[column]
    return marked.caveats[BALANCE[column]] or MOVES.get(weight, f"moved to {weight}")


def sweep_summary(sweeps: list[Marked]) -> list[str]:
    lines = []
    for column, scope in BALANCE.items():
        moves = [move_of(marked, column) for marked in sweeps]
        lines.append(f"  the balance point, {scope}: {tally(moves)}")
    for column, scope in BEST.items():
        weights = [marked.row[column] for marked in sweeps]
        lines.append(f"  the best weight, {scope}: {tally(weights)}")
    return lines


def summary(everyone: list[Marked]) -> list[str]:
    verdicts = Counter(marked.row["verdict"] for marked in everyone)
    counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in VERDICTS)
    adds, sweeps = real_runs(everyone, "add"), real_runs(everyone, "sweep")
    lines = [f"hand-ins: {len(everyone)} ({counts})"]
    done = Counter(marked.row["done"] for marked in everyone)
    lines.append(f"done: {done['yes']} yes, {done['no']} no, {done['check']} to check")
    lines.append(f"with nothing missing: {sum(not m.row['missing'] for m in everyone)}")
    lines.append(f"main runs on two real GPUs: {len(adds)}")
    lines += add_summary([each.row for each in adds]) if adds else []
    lines.append(f"sweeps on two real GPUs: {len(sweeps)}")
    lines += sweep_summary(sweeps) if sweeps else []
    return [*lines, CAUTION]
