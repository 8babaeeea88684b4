"""Judges what the student wrote: their name, their sentence and their code."""

from itertools import chain

from .. import earlier_formats
from ..hand_in import HandIn
from ..notes import Kind
from ..reading.exercise import is_worked_answer
from ..reading.text import LOST

LONGEST = {"name": 200, "sentence": 5000, "answer": 5000}  # characters
LONGEST_QUOTE = 2000


def own_answers(hand_in: HandIn) -> list[str]:
    """Today's createShards comes without the answer, so a student copied it there."""
    answers = list(filter(None, hand_in.answers))
    if answers or earlier_formats.came_with_the_answer(list(chain(*hand_in.runs))):
        return answers
    return list(filter(None, [hand_in.copied_answer]))


def sentence_of(hand_in: HandIn) -> str:
    """Whatever else the student wrote is quoted in a note."""
    labelled, prose = (
        list(dict.fromkeys(x)) for x in (hand_in.sentences, hand_in.prose)
    )
    for other in labelled[1:]:
        note = f"it holds different sentences, and another is '{other}'"
        hand_in.note(note, Kind.DOUBT)
    if prose and not labelled:
        hand_in.note("the sentence has no label, so all the prose is shown", Kind.DOUBT)
    shown = labelled[0] if labelled else " ".join(prose)
    left_out = (prose if labelled else []) + hand_in.other_text
    left_out = [text for text in left_out if text not in shown[: LONGEST["sentence"]]]
    if shown and left_out:
        quoted = " ".join(left_out)
        quoted = quoted[:LONGEST_QUOTE] + (" [...]" if quoted[LONGEST_QUOTE:] else "")
        hand_in.note(f"text outside the sentence: '{quoted}'")
    return shown


def words_of(hand_in: HandIn) -> dict[str, str]:
    """What the student wrote, with a note wherever the teacher should look."""
    names, answers = {name.casefold() for name in hand_in.names}, own_answers(hand_in)
    row = {
        "name": next(iter(hand_in.names), hand_in.sender),
        "sentence": sentence_of(hand_in),
        "answer": answers[-1] if answers else "",
    }
    if LOST in row["name"] + row["sentence"] + row["answer"]:
        hand_in.note(f"{LOST} stands for a letter that could not be read")
    if len(names) > 1:
        hand_in.note(
            f"its Name lines give {len(names)} names: are they one student's?",
            Kind.DOUBT,
        )
    texts = {*hand_in.sentences, *hand_in.prose}
    if hand_in.may_be_a_class and len(hand_in.runs) > 1 and len(texts) > 1:
        hand_in.note(
            "it holds different sentences: if this is a class, mark it alone",
            Kind.DOUBT,
        )
    if len({answer.replace(" ", "") for answer in answers}) > 1:
        hand_in.note("it holds different answers, and the last is shown", Kind.DOUBT)
    if hand_in.answers and not answers:
        hand_in.note(
            "untouched exercise: it is empty, or is the shipped worked answer",
            Kind.DOUBT,
        )
    if is_worked_answer(row["answer"]):
        hand_in.note(
            "the answer is a copy of the worked answer, with its comment", Kind.DOUBT
        )
    for column, longest in LONGEST.items():
        if len(row[column]) > longest:
            row[column] = row[column][:longest]
            hand_in.note(f"the {column} is cut at {longest} characters")
    return row
