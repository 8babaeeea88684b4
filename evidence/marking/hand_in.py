"""What one hand-in holds, and the notes on it."""

from dataclasses import dataclass, field

from .notes import Kind
from .reading.runs import Run


@dataclass
class HandIn:
    file: str
    runs: list[list[Run]] = field(default_factory=list)  # of each file that was read
    names: list[str] = field(default_factory=list)
    sender: str = ""
    sentences: list[str] = field(default_factory=list)  # with a label, the best first
    prose: list[str] = field(default_factory=list)  # with none, for each file
    other_text: list[str] = field(default_factory=list)  # too short or long for one
    signs: dict[str, str] = field(default_factory=dict)  # of code, rows and a sentence
    answers: list[str] = field(default_factory=list)  # empty for an untouched one
    copied_answer: str = ""  # the worked answer, where it may have come with the file
    has_block: bool = False
    has_notebook: bool = False  # the project's own, which makes a block
    may_be_a_class: bool = False  # its layout fits a class as well as a student
    notes: dict[str, Kind] = field(default_factory=dict)

    def note(self, text: str, kind: Kind = Kind.REMARK) -> None:
        self.notes.setdefault(text, kind)

    @property
    def verdict(self) -> str:
        worst = max(self.notes.values(), default=Kind.REMARK)
        if worst >= Kind.FAILED:
            return worst.name.lower()
        return "complete" if self.runs and worst < Kind.UNCLEAR else "incomplete"
