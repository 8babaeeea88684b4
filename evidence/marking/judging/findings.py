"""What a sweep found in one scope: with copies, or kernel only."""

from .. import earlier_formats
from ..reading.runs import Run
from ..reading.tables import SCOPES

NOISY, APART = "too noisy to tell", "the times do not meet"


class Findings:
    """A weight is kept as text, and is empty if the sweep does not show it."""

    def __init__(self, sweep: Run, scope: str) -> None:
        self.sweep, self.scope = sweep, scope
        own = [row for row in sweep.table if row.label.startswith(scope)]
        own.sort(key=lambda row: row.ratio != "1.00")  # the equal share comes first
        self.rows = {row.label.split()[-1]: row for row in own}  # by weight

        field = "copies" if scope == SCOPES[0] else "kernel"
        self.best = self.weight("best weight", field)
        self.balance = self.weight("balance point", f"balance_{field}")
        if sweep.result and not (self.best or self.balance or sweep.result["more"]):
            self.best = earlier_formats.best_by_its_rows(sweep, list(self.rows))

        _, is_noisy = sweep.findings.get(f"balance point, {scope}", ("", False))
        self.caveat = ""  # why the balance point is not a weight at which times met
        if sweep.result.get(f"noisy_{field}") or is_noisy:
            self.caveat = NOISY
        elif self.balance in ("0.00", "1.00"):
            self.caveat = APART

    def said(self, label: str) -> str:
        """The weight on a line such as `best weight, with copies: 0.41`."""
        return self.sweep.findings.get(f"{label}, {self.scope}", ("", False))[0]

    def weight(self, label: str, field: str) -> str:
        """The RESULT line's, unless that line lacks it or has lost its last digit."""
        said, result = self.said(label), self.sweep.result.get(field, "")
        return said if said.startswith(result) else result

    def where_times_meet(self) -> str:
        return self.balance or earlier_formats.balance_under_its_chart(
            self.sweep, self.scope
        )


def findings_of(sweep: Run) -> list[Findings]:
    return [Findings(sweep, scope) for scope in SCOPES]
