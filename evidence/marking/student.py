"""Finds what the student wrote: a name, a sentence, and the exercise."""

import re
from dataclasses import dataclass

NEWEST_FORMAT = 2
LONGEST_SENTENCE = 2000
FORM_START = re.compile(
    r"multi_gpu\shand-in,\sformat\s(\d{1,4}),\s(whole|short)\sname:"
)
FORM_END = re.compile(r"\sstill\smissing:")
EXAMPLE = re.compile(r"simulated\sexample\s(begins|ends)")
MARKER = re.compile(r"worked\sanswer:\s(begin|end)")
NAME_LINE = re.compile(
    r"^\W{0,4}(?:student |full )?name\W{0,3}:\W{0,3}(.+)", re.I | re.M
)
TOPIC = re.compile(
    r"\b(?:balanc|weight|mov[ei]|because|faster|slower|best|0[.,]50?\b)", re.I
)
# The program's own lines, the notebook's, a mail's, and C++.
NOT_A_SENTENCE = re.compile(
    r"^(?:the balance [a-z ]{5,22}: timed|best weight,|every weight is|weight count"
    r"|\(|//|#|\$|%%|Subject:|With n =|PASS:|FAIL:|Rows to hand|The times meet"
    r"|cards share a link|(?:with copies|kernel only),? (?:weight|dev|shard))"
    r"|[;{}]$|; //|std::|size_t|\(weight|\|"
)
# The comments with which the worked answers of 1.0.0 and 1.1.0 were shipped.
SHIPPED = ("a float could round above n", "by subtraction, so that no element is lost")


@dataclass
class Form:
    """The lines with which the notebook begins a hand-in."""

    format: int
    short: bool
    name: str
    sentence: str


def without_example(text: str) -> str:
    """The notebook's simulated sweep is in a copy of the page, and is nobody's run."""
    pieces = EXAMPLE.split(text)
    pairs = zip(pieces[1::2], pieces[2::2], strict=True)
    return pieces[0] + "".join(piece for word, piece in pairs if word == "ends")


def take_forms(text: str) -> tuple[list[Form], str]:
    """The forms, and the text without them: a sentence may quote a RESULT line."""
    pieces = FORM_START.split(text)
    forms, rest = [], [pieces[0]]
    for version, length, piece in zip(*(pieces[k::3] for k in (1, 2, 3)), strict=True):
        end = FORM_END.search(piece)
        cut = end.start() if end else piece.find("$ ")
        cut = len(piece) if cut < 0 else cut
        name, _, sentence = " ".join(piece[:cut].split()).partition("sentence:")
        forms.append(Form(int(version), length == "short", name, sentence))
        rest.append(piece[cut:])
    return forms, "\n".join(rest)


def loose_name(outside: str) -> str:
    found = NAME_LINE.search(outside)
    return found[1] if found else ""


def loose_sentence(outside: str) -> str:
    """A guess, for a hand-in with no form: prose on the question, outside the runs."""
    lines: list[str] = []
    for line in outside[-200_000:].split("\n"):
        if NOT_A_SENTENCE.search(line) or NAME_LINE.match(line):
            continue
        goes_on = bool(lines) and len(lines[-1]) > 50 and lines[-1][-1] not in ".!?"
        if goes_on or (len(line.split()) >= 4 and TOPIC.search(line)):
            lines.append(line)
    return " ".join(lines)


def last_answer(text: str) -> str | None:
    """What stands between the last pair of markers."""
    pieces = MARKER.split(text)
    words = pieces[1::2]
    for k in reversed(range(len(words) - 1)):
        if words[k : k + 2] == ["begin", "end"]:
            return " ".join(pieces[2 * k + 2].split())
    return None


def exercise_note(text: str, sweep_passed: bool) -> str:
    answer = last_answer(text)
    if answer is None:
        has_code = re.search(r"createShards\s?\(", text)
        return "" if has_code else "no createShards in the hand-in"
    if any(comment in answer for comment in SHIPPED):
        return (
            "untouched exercise: the shipped worked answer is there, with its comment"
        )
    if not sweep_passed and not re.search(r"\w", answer):
        return "untouched exercise: nothing is written between its markers"
    return ""
