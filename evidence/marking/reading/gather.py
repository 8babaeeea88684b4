"""Reads the files of one hand-in, and gathers what they hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath

from .. import earlier_formats
from ..hand_in import HandIn
from ..notes import Kind
from .documents import EMPTY, Document
from .exercise import SIGN_OF_CODE, answers_in, is_worked_answer
from .files import File, Unreadable, reason
from .form import Form, outside_forms, sections
from .kinds import read_document
from .labels import NAME, sentence_in_cell
from .mail import mail_in, open_mail
from .notebook_runs import students_runs
from .prose import prose_in
from .runs import LONGEST_RUN, SIGN_OF_ROWS, Run, first
from .sentence import SIGN_OF_A_SENTENCE, Sentence, take_words
from .stretches import MOST_RUNS, stretches
from .text import flat


@dataclass
class Parts:
    """A text, taken apart. Nothing is both a sentence and a part of anything else."""

    forms: list[Form] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)  # outside the forms
    runs: list[Run] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)  # all but the sentences
    loose: list[str] = field(default_factory=list)  # in no form and no whole run


def take_apart(text: str) -> Parts:
    parts = Parts()
    for section, form in sections(text):
        sentences, pieces = ([], [section]) if form else take_words(section)
        parts.forms += [form] if form else []
        parts.sentences += sentences
        parts.rest += pieces
        for stretch in stretches(pieces):
            run = Run(stretch, form)
            has_start = run.command or run.version
            parts.runs += [run] if run.is_a_run() else []
            parts.loose += [] if form or (has_start and run.outcome) else [stretch]
    return parts


def add_runs(
    hand_in: HandIn, document: Document, form: Form | None, runs: list[Run]
) -> None:
    if len(runs) + sum(map(len, hand_in.runs)) > MOST_RUNS:
        raise Unreadable(f"it makes over {MOST_RUNS} runs in one hand-in")
    if document.is_notebook and not earlier_formats.is_snapshot(form):
        runs = students_runs(runs, bool(document.prose))
    hand_in.runs.append(runs)
    if document.lacks_outputs:
        hand_in.note("the notebook was saved without its outputs")


def add_prose(hand_in: HandIn, document: Document, parts: Parts) -> None:
    """All that the student wrote outside a form and the hand-in's cell."""
    if parts.forms or document.prose != document.text:
        parts = take_apart(outside_forms(document.prose))
    for sentence in parts.sentences:
        hand_in.sentences.append(sentence.text)
        if sentence.may_be_a_heading:
            hand_in.note("the text under Sentence: may be a heading", Kind.DOUBT)
        if sentence.cut_at:
            hand_in.note(f"the sentence stops before '{sentence.cut_at}'")
        if SIGN_OF_ROWS.search(sentence.text.lower()):
            hand_in.signs.setdefault("rows", sentence.text)

    prose = prose_in([text[-LONGEST_RUN:] for text in parts.loose])
    hand_in.prose += [" ".join(prose.unlabelled)] if prose.unlabelled else []
    hand_in.other_text += prose.other
    sign = "" if document.is_ours else first(SIGN_OF_A_SENTENCE, document.text)
    if sign := sign or " ".join(prose.other + prose.doubtful):
        hand_in.signs.setdefault("sentence", sign)


def newest_words(hand_in: HandIn, part: str, in_block: str, in_cell: str) -> str:
    """A student may mend the words in the hand-in's cell, and not run it again."""
    if in_block and not in_cell:
        note = f"the hand-in's cell has no {part}, so that of its block is shown"
        hand_in.note(note, Kind.DOUBT)
    elif in_block and in_cell != in_block:
        hand_in.note(f"the {part} is that of the hand-in's cell, and not of its block")
    return in_cell or in_block


def add_words(hand_in: HandIn, document: Document, forms: list[Form]) -> None:
    """The name and sentence of the hand-in's cell, or else those of the form."""
    names = [form.name for form in forms if form.name]
    sentence = forms[-1].sentence if forms else ""
    if (cell := document.words) is not None:
        name = newest_words(hand_in, "name", "".join(names[-1:]), first(NAME, cell))
        names = [*names[:-1], name] if name else NAME.findall(document.prose)
        sentence = newest_words(hand_in, "sentence", sentence, sentence_in_cell(cell))
    elif not names:
        is_page = document.is_notebook and not document.prose
        names = NAME.findall(document.text)
        names = names[:1] if is_page else names  # its code may say `name:`
    hand_in.names += [name for name in reversed(names) if flat(name)]
    if flat(sentence):
        # A student who edits their words on a later day does so in the cell.
        hand_in.sentences.insert(0 if cell else len(hand_in.sentences), sentence)


def add_answers(
    hand_in: HandIn, document: Document, form: Form | None, text: str
) -> None:
    in_cell = answers_in(document.code)
    is_snapshot = earlier_formats.is_snapshot(form)
    shown = answers_in(form.body if form and is_snapshot else text)
    answers = shown if is_snapshot else in_cell or shown
    if is_snapshot and in_cell and shown and in_cell[-1] != shown[-1]:
        hand_in.note("the exercise's cell differs from the hand-in", Kind.DOUBT)
    if not answers and (sign := SIGN_OF_CODE.search(document.text)):
        hand_in.signs.setdefault("code", sign[0])

    began_blank = is_snapshot or document.words is not None
    for answer in answers:
        if is_worked_answer(answer) and not began_blank:
            hand_in.copied_answer, answer = answer, ""
        hand_in.answers.append(answer)


def add_document(hand_in: HandIn, document: Document) -> None:
    parts = take_apart(document.text)
    form = parts.forms[-1] if parts.forms else None
    add_runs(hand_in, document, form, parts.runs)
    hand_in.notes |= form.notes if form else {}
    if earlier_formats.is_taken_back(document.text):
        hand_in.note("the hand-in is older than the last edit or run", Kind.DOUBT)
    hand_in.has_block |= bool(form)
    hand_in.has_notebook |= document.is_ours
    add_words(hand_in, document, parts.forms)
    add_prose(hand_in, document, parts)
    add_answers(hand_in, document, form, "".join(parts.rest))


def add_files(hand_in: HandIn, files: Iterable[File], in_mail: bool = False) -> HandIn:
    for file in files:
        own = f"{PurePath(file.name).name[-60:]} was "
        which = "" if file.name == hand_in.file else own
        try:
            if mail := mail_in(file):
                if in_mail:
                    raise Unreadable("it is a mail in a mail: save it first")
                sender, parts = open_mail(mail)
                hand_in.sender = hand_in.sender or sender
                add_files(hand_in, parts, in_mail=True)
                continue
            add_document(hand_in, document := read_document(file))
            if document.has_picture:
                hand_in.note(f"{which}not read whole: it holds a picture", Kind.UNREAD)
            if not document.is_utf8:
                hand_in.note(f"{which}not all UTF-8: letters beyond ASCII are not read")
        except Exception as error:  # one bad file must never stop the rest
            if (why := reason(error)) != EMPTY:
                hand_in.note(f"{which}not read: {why}", Kind.UNREAD)
            # An empty file among others, such as a mail's body, needs no note.
            elif not which:
                hand_in.note(f"not read: {why}")
    return hand_in
