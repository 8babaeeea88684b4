"""Decides whether a hand-in is done, and says why, for the short spreadsheet."""

from ..hand_in import HandIn
from ..notes import Kind


def done_of(hand_in: HandIn, absent: list[str]) -> str:
    """It is `no` only if mark is sure. `absent` has the words that left no sign."""
    kinds = set(hand_in.notes.values())
    if absent or max(kinds, default=Kind.REMARK) >= Kind.INCOMPLETE:
        return "check" if Kind.UNREAD in kinds else "no"
    return (
        "yes" if hand_in.verdict == "complete" and Kind.DOUBT not in kinds else "check"
    )


def why_of(hand_in: HandIn, missing: list[str]) -> str:
    """What is missing, and then the notes, with the weightiest first."""
    notes = sorted(hand_in.notes, key=lambda note: -hand_in.notes[note])
    if missing:
        notes.insert(0, f"missing: {', '.join(missing)}")
    return "; ".join(notes)
