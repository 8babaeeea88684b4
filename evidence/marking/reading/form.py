"""Finds the hand-ins that the notebook wrote, and the lines at the top of each."""

from collections.abc import Iterator

from .. import earlier_formats
from ..notes import Kind
from .files import Unreadable
from .text import flat, loosely

NEWEST_FORMAT = 7
MOST_FORMS = 50
START = loosely(r"multi_gpu hand.in, format (\d{1,4})(?:, whole|, short|) name:")
END = loosely(r"end of hand.in")
BODY = loosely(r"\$ cat|\$ \./multi_gpu|\n//|\nstd::|end of hand.in|\Z")
MADE = loosely(r"made: \d{4}.\d\d.\d\d \d\d:\d\d UTC(?= \$ cat|\W*\Z)")
# The lines under the sentence, from the last up, and the note that each gives, if any.
LINES = {
    MADE: None,
    loosely("edited cells:"): Kind.DOUBT,
    loosely("other lines:"): Kind.REMARK,
}


class Form:
    def __init__(self, number: str, text: str) -> None:
        """`text` is all that follows `name:`, up to the next form."""
        self.format = int(number)
        self.notes: dict[str, Kind] = {}
        if self.format > NEWEST_FORMAT:
            self.notes[f"format {number} is newer than mark"] = Kind.DOUBT

        lines = earlier_formats.LINES.get(self.format, LINES)
        last_line = next(iter(lines)).search(text)
        end = next(BODY.finditer(text, last_line.end() if last_line else 0)).start()
        top = text[:end]
        self.body, *after = END.split(text[end:], maxsplit=1)
        self.after = "".join(after)

        for label, kind in lines.items():
            for found in list(label.finditer(top))[-1:]:  # a sentence may quote it
                top, line = top[: found.start()], flat(top[found.start() :])[:300]
                is_empty = line.partition(": ")[2] in ("none", "nothing")
                if kind is not None and not is_empty:
                    self.notes[line] = kind
        name, *sentence = loosely("sentence:").split(" ".join(top.split()), maxsplit=1)
        self.name, self.sentence = name.strip(), "".join(sentence).strip()


def forms_in(text: str) -> tuple[str, list[Form]]:
    """The text above the first form, and the forms."""
    before, *pieces = START.split(text)
    if len(pieces) > 2 * MOST_FORMS:
        raise Unreadable(f"it holds over {MOST_FORMS} hand-ins")
    return before, [Form(*pieces[k : k + 2]) for k in range(0, len(pieces), 2)]


def outside_forms(text: str) -> str:
    before, forms = forms_in(text)
    return "\n".join([before, *(form.after for form in forms)])


def sections(text: str) -> Iterator[tuple[str, Form | None]]:
    """The text that counts, in pieces, each with the form that it is in, if any."""
    before, forms = forms_in(text)
    if forms and earlier_formats.is_snapshot(forms[-1]):
        for form in forms[:-1]:  # only their names matter
            yield "", form
        yield forms[-1].body, forms[-1]
        return
    yield before, None
    for form in forms:
        yield form.body, form
        yield form.after, None
