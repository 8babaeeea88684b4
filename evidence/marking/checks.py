"""Finds where a whole run disagrees with itself. No check asks if a time is good."""

import math
from collections import Counter
from collections.abc import Iterator

from .rounding import Range, around, exactly, printed
from .runs import SCOPES, Row, Run

Faults = Iterator[str]

ADD_BYTES = 12  # for each element
ROUTE_BYTES = 32 << 20
DEFAULT_N = 16777827


def tolerance(n: int, shards: int) -> float:
    """How far from the weight the program lets a share be."""
    return max(1 + n / 1000, 4096 * (shards - 1))


def check_row(name: str, row: Row, size: Range, baseline: Row | None) -> Faults:
    """`size` is the bytes that the row moved."""
    ms = printed(row.ms)
    if row.ms == "-":
        if size.low > 0:
            yield f"'{name}' has work and no time"
        return
    if not size.times(1e-6).over(ms).meets(printed(row.rate)):
        yield f"'{name}' cannot be {row.rate} GB/s in {row.ms} ms"
    if baseline and not printed(baseline.ms).over(ms).meets(printed(row.ratio)):
        yield f"'{name}' has the ratio {row.ratio}, which its times do not give"


def check_group(run: Run, row: Row, baseline: Row, counts: list[Range]) -> Faults:
    """A row of the add, and the rows under it."""
    size = exactly(ADD_BYTES * run.n)
    yield from check_row(row.label, row, size, baseline)
    if row.start_to_finish:
        name = f"{row.label}, start to finish"
        yield from check_row(name, row.start_to_finish, size, baseline)
    for shard, count in zip(row.shards, counts, strict=False):
        name = f"{row.label}, {shard.label}"
        yield from check_row(name, shard, count.times(ADD_BYTES), None)
    slowest = max((printed(shard.ms) for shard in row.shards), default=None)
    if slowest and not slowest.meets(printed(row.ms)):
        yield f"'{row.label}' is not the time of its slowest shard"


def check_machine(run: Run) -> Faults:
    path, cards = run.result["path"], run.cards
    if run.path_line and run.path_line[0] != path:
        yield f"the path is both {run.path_line[0]} and {path}"
    if run.path_line and run.path_line[1] not in (None, len(cards)):
        yield "the path line and the RESULT line count the cards differently"
    fits = {"split": len(cards) > 1, "fallback": len(cards) == 1, "rehearsal": cards}
    if not fits.get(path):
        yield f"the path {path} does not fit {run.result['cards']}"
    if Counter(cards) - Counter(run.listed_cards.values()):
        yield "the RESULT line names cards that the run does not list"


def check_shards(run: Run) -> Faults:
    shards, n = run.shards, run.n
    if run.checked != n:
        yield f"n is both {run.checked} and {n}"
    end = 0
    for shard in sorted((s for s in shards if s.size), key=lambda s: s.begin):
        end = end + shard.size if shard.begin == end else -1
    if end != n or [s.number for s in shards] != list(range(len(shards))):
        yield "the shards do not cover the array exactly once"

    devices = [s.device for s in shards]
    working = {s.device for s in shards if s.size}
    path = "split" if len(working) > 1 else "fallback"
    path = "rehearsal" if len(set(devices)) < len(devices) else path
    if path != run.result["path"]:
        yield f"the shards make a {path}, and the path is {run.result['path']}"
    if sorted(run.listed_cards.get(d, "") for d in working) != sorted(run.cards):
        yield "the shards are not on the cards that the RESULT line names"
    if (len(set(devices)) == 1) != (run.result["peer"] == "not run"):
        yield f"'peer {run.result['peer']}' does not fit the cards"

    shares = run.result["shares"]
    if shares.startswith("weight"):
        want = float(shares.split()[1]) * n
        fits = abs(shards[0].size - want) <= tolerance(n, len(shards)) + n * 1e-6
    else:
        fits = has_equal_shares(run) == (shares == "equal shares")
    if not fits:
        yield f"the shards do not fit '{shares}'"


def has_equal_shares(run: Run) -> bool:
    judged = run.shards[:1] if run.version == "1.0.0" else run.shards
    return all(s.size - run.n // len(run.shards) in (0, 1) for s in judged)


def check_tables(run: Run) -> Faults:
    counts = [exactly(s.size) for s in run.shards]
    rehearsal = run.result["path"] == "rehearsal"
    labels = [
        f"shard {s.number}" if rehearsal else f"device {s.device}" for s in run.shards
    ]
    for row in run.table:
        kind, how = row.label.split(", ", 1)
        scope = "kernel only" if how == "kernel only" else "with copies"
        baseline = run.rows[f"{'split' if kind == 'tuned' else 'whole array'}, {scope}"]
        yield from check_group(run, row, baseline, counts)
        if kind == "split" and [shard.label for shard in row.shards] != labels:
            yield f"the rows under '{row.label}' are not the shards"


def check_routes(run: Run) -> Faults:
    for row in run.routes.values():
        yield from check_row(row.label, row, exactly(ROUTE_BYTES), None)
    staged = [run.routes.get(name) for name in ("leg 1", "leg 2", "staged total")]
    times = [printed(row.ms) for row in staged if row]
    if len(times) == 3 and not times[0].plus(times[1]).meets(times[2]):
        yield "'staged total' is not the sum of its legs"
    was_on = run.result["peer"] in ("yes", "one way")
    if run.routes and was_on != ("cudaMemcpyPeer, access on" in run.routes):
        yield f"'peer {run.result['peer']}' does not fit the routes"


def possible_predictions(run: Run) -> dict[int, set[str]]:
    """The verdicts that the figures allow. They do not show every cause of a miss."""

    def allowed(could_hold: bool) -> set[str]:
        return {"held", "did not hold"} if could_hold else {"did not hold"}

    path, peer = run.result["path"], run.result["peer"]
    copies, kernel = (printed(run.rows[f"split, {s}"].ratio) for s in SCOPES)
    possible = {k: {"pending"} for k in range(2, 6)}
    possible[1] = {"held (one GPU)" if path == "fallback" else "held"}
    if path == "fallback" and copies.meets(Range(0.95, 1.05)):
        possible[3].add("held (one GPU)")
    twins = path == "split" and len(run.shards) == 2 and len(set(run.cards)) == 1
    if twins and run.n >= DEFAULT_N and has_equal_shares(run):
        possible[2] = allowed(kernel.meets(Range(1.8, 2.2)))
        least = 1.0 if run.version == "1.0.0" else 0  # later, the spreads decide
        possible[3] = allowed(copies.meets(Range(least, 1.8)))
    if peer != "not run":
        staged = run.routes.get("staged total")
        memory = printed(run.rows["whole array, kernel only"].rate)
        gain = memory.over(printed(staged.rate)) if staged else Range(0, math.inf)
        missed = "did not hold" if run.n >= DEFAULT_N else "pending"
        possible[4] = {"held"} if gain.high > 10 else set()
        possible[4] |= {missed} if gain.low <= 10 else set()
    if peer == "yes":
        off, on = (run.routes.get(f"cudaMemcpyPeer, access {x}") for x in ("off", "on"))
        gain = (
            printed(off.ms).over(printed(on.ms)) if off and on else Range(0, math.inf)
        )
        possible[5] = allowed(gain.high > 1.02)
    return possible


def check_add(run: Run) -> Faults:
    yield from check_shards(run)
    yield from check_tables(run)
    yield from check_routes(run)
    for k, possible in possible_predictions(run).items():
        if run.predictions[k] not in possible:
            yield f"prediction {k} cannot be '{run.predictions[k]}' in this run"


def check_chart(run: Run, scope: str, shards: int) -> Faults:
    totals: dict[str, list[int]] = {}
    for weight, first, first_ms, other, other_ms in run.charts.get(scope, []):
        totals.setdefault(weight, [int(first)]).append(int(other))
        if abs(int(first) - float(weight) * run.n) > tolerance(run.n, shards) + 1:
            yield f"shard 0's count does not fit weight {weight} ({scope})"
        if (first == "0", other == "0") != (first_ms == "-", other_ms == "-"):
            yield f"the counts and times do not fit at weight {weight} ({scope})"
    for weight, counts in totals.items():
        if len(counts) == shards and sum(counts) != run.n:
            yield f"the counts at weight {weight} do not add up to n ({scope})"


def check_balance(run: Run, scope: str) -> Faults:
    balance, rows = run.balances.get(scope), run.rows_for(scope)
    claimed = run.result.get("copies" if scope == "with copies" else "kernel")
    split = run.result["path"] == "split"
    took_turns = split and "because the devices took" in run.text
    if (balance is None) == split and not took_turns:
        yield f"only a split has a best weight, and every split has ({scope})"
    if claimed not in (None, balance.best if balance else "none"):
        yield f"the best weight is not the RESULT line's {claimed} ({scope})"
    if balance is None:
        return
    moved = balance.finding == "moved"
    weights = [balance.equal, balance.rival] if moved else [balance.equal]
    in_rows = [row.label.split()[-1] for row in rows]
    if in_rows != weights or weights[-1] != balance.best:
        yield f"the balance, the best weight and the rows disagree ({scope})"
    elif moved and not printed(rows[1].ratio).meets(printed(balance.gain)):
        yield f"the gain is both {balance.gain} and {rows[1].ratio} ({scope})"
    elif moved and printed(balance.gain).high < 1.02:
        yield f"the balance moved, with no gain ({scope})"


def check_sweep(run: Run) -> Faults:
    shards = len(run.table[0].shards)
    labels = [shard.label for shard in run.table[0].shards]
    on_devices = {f"device {k}" for k in run.listed_cards}.issuperset(labels)
    if on_devices == (run.result["path"] == "rehearsal") or shards < len(run.cards):
        yield "the rows to hand in do not fit the path and the cards"
    if any([shard.label for shard in row.shards] != labels for row in run.table):
        yield "the rows to hand in are not all of the same shards"
    for scope in SCOPES:
        yield from check_chart(run, scope, shards)
        yield from check_balance(run, scope)
        rows = run.rows_for(scope)
        for row in rows:
            weight = float(row.label.split()[-1])
            # The label of an equal share, such as a third, is rounded.
            slack = tolerance(run.n, shards) + (run.n * 0.004 if shards > 2 else 1)
            counts = [around(weight * run.n, slack)]
            if shards == 2:
                counts.append(around((1 - weight) * run.n, slack))
            yield from check_group(run, row, rows[0], counts)


def faults_in(run: Run) -> list[str]:
    own = check_add(run) if run.lesson == "add" else check_sweep(run)
    return [*check_machine(run), *own]
