"""Arithmetic on printed figures, each of which stands for a range of true values."""

import math
from typing import NamedTuple


class Range(NamedTuple):
    low: float
    high: float

    def over(self, other: "Range") -> "Range":
        high = self.high / other.low if other.low > 0 else math.inf
        return Range(self.low / other.high if other.high > 0 else 0, high)

    def plus(self, other: "Range") -> "Range":
        return Range(self.low + other.low, self.high + other.high)

    def times(self, factor: float) -> "Range":
        return Range(self.low * factor, self.high * factor)

    def meets(self, other: "Range") -> bool:
        return self.low <= other.high and other.low <= self.high


def exactly(value: float) -> Range:
    return Range(value, value)


def around(value: float, tolerance: float) -> Range:
    return Range(max(0.0, value - tolerance), value + tolerance)


def printed(figure: str) -> Range:
    """The values that would be printed so. A dash is zero."""
    if figure in ("-", ""):
        return exactly(0)
    decimals = len(figure.partition(".")[2])
    return around(float(figure), 0.5001 * 10.0**-decimals)
