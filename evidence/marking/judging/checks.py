"""Finds where a run disagrees with itself. No check asks if a time is good.

An excerpt is checked as far as its rows allow. The timeline, the spreads and the
chart's times are not checked.
"""

from collections import Counter
from collections.abc import Iterator

from .. import earlier_formats
from ..reading.runs import Run
from ..reading.tables import Range, Row, overlap, printed, product, size_of, total
from ..reading.text import squeezed
from .findings import Findings, findings_of

Faults = Iterator[str]

ROUTE = (32 << 20) * 1e-6


def check_row(name: str, row: Row, size: Range, *baselines: Row) -> Faults:
    """If it is given baselines, its ratio must fit one of them."""
    if not overlap(row.size, size):
        yield f"'{name}' cannot be {row.rate} GB/s in {row.ms} ms"
    fits = [overlap(product(row.ms, row.ratio), printed(each.ms)) for each in baselines]
    if baselines and not any(fits):
        yield f"'{name}' has the ratio {row.ratio}, which its times do not give"


def check_group(row: Row, baseline: Row | None, size: Range) -> Faults:
    """A row of the add, and the rows under it."""
    # Shards that were each timed alone have no figures together.
    baseline = baseline if baseline and baseline.ms else None
    if row.ms:
        yield from check_row(row.label, row, size, *filter(None, [baseline]))
    if whole := row.start_to_finish:
        walls = earlier_formats.baselines_for_the_host(baseline) if baseline else []
        yield from check_row(f"{row.label}, start to finish", whole, size, *walls)
    if row.shards:
        slowest = max(printed(s.ms) for s in row.shards)
        # Shards that share a GPU run one after another. Up to 1.5.0, they did not.
        is_sum = row.shares_a_gpu and overlap(row.sum_of_shards, printed(row.ms))
        if row.ms and not (is_sum or overlap(slowest, printed(row.ms))):
            due = (
                "the sum of its shards' times"
                if row.shares_a_gpu
                else "the time of its slowest shard"
            )
            yield f"'{row.label}' is not {due}"
        if not overlap(total([s.size for s in row.shards]), size):
            yield f"the times and GB/s under '{row.label}' do not add up to n"


def check_shards(run: Run, n: int) -> Faults:
    end = 0
    for begin, count in sorted((b, c) for _, b, c in run.shards if c):
        end = end + count if begin == end else -1
    if end != n:
        yield "the shards do not cover the array exactly once"
    working = {device for device, _, count in run.shards if count}
    if run.result and len(working) != len(run.cards()):
        yield "the shards are not on the GPUs that the RESULT line names"
    tolerance = n / 100 + 4096 * len(run.shards)  # wider than the program's own
    if run.weight and abs(run.shards[0][2] - float(run.weight) * n) > tolerance:
        yield f"shard 0 does not have the share that the weight {run.weight} gives it"


def check_add(run: Run, n: int) -> Faults:
    if run.checked and int(run.checked) != n:
        yield f"n is both {run.checked} and {n}"
    has_shards = n and len(run.shards) == max(len(row.shards) for row in run.table)
    shards = run.shards if has_shards else []
    if shards:
        yield from check_shards(run, n)

    for row in filter(lambda row: row.label, run.table):
        scope = "kernel only" if "kernel only" in row.label else "with copies"
        kind = "split" if row.label.startswith("tuned") else "whole array"
        baseline = run.rows.get(f"{kind}, {scope}")
        yield from check_group(
            row, baseline, size_of(n) if n else (baseline or row).size
        )
        for own, (_, _, count) in zip(row.shards, shards, strict=False):
            yield from check_row(f"{row.label}, {own.label}", own, size_of(count))

    for row in run.routes.values():
        yield from check_row(row.label, row, (ROUTE, ROUTE))
    legs = [printed(row.ms) for row in run.routes.values() if "leg" in row.label]
    staged = run.routes.get("staged total")
    if staged and len(legs) == 2 and not overlap(total(legs), printed(staged.ms)):
        yield "'staged total' is not the sum of its legs"


def check_findings(found: Findings, n: int) -> Faults:
    rows = list(found.rows.values())
    for row in rows:  # with no n, the sweep's first row gives the size
        yield from check_group(
            row, rows[0], size_of(n) if n else found.sweep.table[0].size
        )
    for label, weight in [
        ("best weight", found.best),
        ("balance point", found.balance),
    ]:
        if found.said(label) not in ("", weight):
            yield f"the {label} is not {weight} throughout ({found.scope})"
    for weight in list(found.rows)[1:] if found.best and found.balance else []:
        if weight not in (found.best, found.balance):
            yield f"{weight} is neither of the weights that it found ({found.scope})"


def check_sweep(run: Run, n: int) -> Faults:
    for found in findings_of(run):
        yield from check_findings(found, n)
    for weight, one, other in run.chart if n and len(run.table[0].shards) == 2 else []:
        if int(one) + int(other) != n:
            yield f"the counts at weight {weight} do not add up to n"


def faults_in(run: Run) -> Faults:
    if run.result and run.path not in ("", run.result["path"].lower()):
        yield f"the path is both {run.path} and {run.result['path']}"
    named = Counter(map(squeezed, run.cards()))
    listed = Counter(map(squeezed, run.listed_cards))
    if listed.total() >= named.total() and named - listed:
        yield "the RESULT line names GPUs that the run does not list"
    check = check_sweep if run.lesson == "sweep" else check_add
    yield from check(run, int(run.result.get("n") or run.checked or 0))
