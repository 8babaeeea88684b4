"""Says what is missing from a run that ends on PASS, or does not end at all."""

import math
from collections import Counter
from itertools import pairwise

from .runs import SCOPES, Run

TUNED = ["tuned, kernel only", "tuned, overlapped copies", "tuned, zero copy"]
ROUTES = {"leg 1", "leg 2", "staged total", "cudaMemcpyPeer, access off"}
TENTHS = [f"{tenth / 10:.2f}" for tenth in range(11)]


def has_whole_ending(run: Run) -> bool:
    if run.lesson == "add":
        return "peer" in run.result and "shares" in run.result
    if run.version != "1.0.0":
        return "kernel" in run.result or (not run.version and "n" in run.result)
    # That release ended the line on n, and a cut may fall between its digits.
    rows = [row for chart in run.charts.values() for row in chart if row[0] == "1.00"]
    n = run.result.get("n", "")
    cut = any(row[1].startswith(n) and row[1] != n for row in rows)
    return bool(n) and not cut


def add_gap(run: Run, short: bool) -> str:
    if not run.shards or run.checked is None:
        return "its shards or its check"
    if any(f"whole array, {scope}" not in run.rows for scope in SCOPES):
        return "part of its first table"
    for scope in SCOPES:
        row = run.rows.get(f"split, {scope}")
        if not row or not row.start_to_finish or len(row.shards) < len(run.shards):
            return "part of its first table"
    if len(run.shards) < len(run.rows["split, with copies"].shards):
        return "some of its shards"
    if not short and any(label not in run.rows for label in TUNED):
        return "its tuned rows"
    has_routes = len(run.shards) == 1 or run.routes.keys() >= ROUTES
    if not short and not (has_routes and "cudaMemcpyPeer, access on" in run.text):
        return "its routes"
    return "" if len(run.predictions) == 5 else "its predictions"


def crossings(chart: list[tuple[str, ...]]) -> list[str]:
    """The tenths after which shard 0 becomes the slowest."""
    lead = dict.fromkeys(TENTHS, math.inf)
    for weight, _, first_ms, _, other_ms in chart:
        if weight in lead:
            ahead = float(first_ms.replace("-", "0")) - float(
                other_ms.replace("-", "0")
            )
            lead[weight] = min(lead[weight], ahead)
    return [low for low, high in pairwise(TENTHS) if lead[low] <= 0 <= lead[high]]


def has_whole_chart(run: Run, scope: str) -> bool:
    rows = Counter(row[0] for row in run.charts.get(scope, []))
    if not rows.keys() >= set(TENTHS) or len(set(rows.values())) > 1:
        return False
    if scope not in run.balances:
        return True
    # A split also tries its best rival, and every hundredth at the crossing.
    in_each_tenth = Counter(f"{weight[:3]}0" for weight in rows)
    sizes = [in_each_tenth[tenth] for tenth in crossings(run.charts[scope])]
    return run.balances[scope].rival in rows and (10 in sizes or not sizes)


def sweep_gap(run: Run, short: bool) -> str:
    for scope in SCOPES:
        if not short and not has_whole_chart(run, scope):
            return f"part of its chart ({scope})"
        balance = run.balances.get(scope)
        if run.result["path"] == "split" and not (
            balance or "no best weight" in run.text
        ):
            return f"its best weight ({scope})"
        rows = run.rows_for(scope)
        wanted = 2 if balance and balance.finding == "moved" else 1
        whole = [r for r in rows if r.start_to_finish and len(r.shards) >= 2]
        if len(whole) < max(wanted, len(rows)):
            return "part of its rows to hand in"
    sizes = {len(row.shards) for row in run.table}
    return "" if len(sizes) == 1 else "part of its rows to hand in"


def gap_in(run: Run, short: bool) -> str:
    """`short` allows for what the notebook's short block leaves out."""
    if not run.outcome or not has_whole_ending(run):
        return "its end"
    if not (run.version and run.listed_cards and run.path_line):
        return "its start"
    return add_gap(run, short) if run.lesson == "add" else sweep_gap(run, short)
