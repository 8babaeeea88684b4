"""Reads the files of one hand-in, and gathers what they hold."""

from collections.abc import Iterable
from pathlib import PurePath

from .. import earlier_formats
from ..hand_in import HandIn
from ..notes import Kind
from .documents import EMPTY, Document
from .exercise import SIGN_OF_CODE, answers_in, is_worked_answer
from .files import File, Unreadable, reason
from .form import Form, sections
from .kinds import read_document
from .labels import NAME, sentence_in_cell
from .mail import mail_in, open_mail
from .notebook_runs import students_runs
from .prose import prose_in
from .runs import LONGEST_RUN, Run, first
from .sentence import SIGN_OF_A_SENTENCE, labelled_sentences
from .stretches import MOST_RUNS, stretches
from .text import flat


def take_apart(text: str) -> tuple[list[Form], list[Run], list[str]]:
    """The forms, the runs, and the text that is in no form and no whole run."""
    forms, runs, outside = [], [], []
    for section, under in sections(text):
        forms += [under] if under else []
        for stretch in stretches(section):
            run = Run(stretch, under)
            has_start = run.command or run.version
            runs += [run] if run.is_a_run() else []
            outside += [] if under or (has_start and run.outcome) else [stretch]
    return forms, runs, outside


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


def add_typed_sentence(hand_in: HandIn, document: Document, outside: list[str]) -> None:
    """For a document in which neither a form nor the hand-in's cell gives one."""
    text = document.prose[-LONGEST_RUN:]
    no_forms = "\n".join(section for section, form in sections(text) if not form)
    labelled = labelled_sentences(no_forms)
    for sentence in labelled:
        hand_in.sentences.append(sentence.text)
        if sentence.cut_at:
            hand_in.note(f"the sentence is shown up to '{sentence.cut_at[:80]}'")

    prose = prose_in(outside if text == document.text else take_apart(text)[2])
    if prose.unlabelled and not labelled:
        hand_in.prose.append(prose.unlabelled)
    sign = "" if document.is_ours else first(SIGN_OF_A_SENTENCE, document.text)
    if prose.stray or sign:
        hand_in.signs.setdefault("sentence", sign or prose.stray)


def newest_words(hand_in: HandIn, part: str, in_block: str, in_cell: str) -> str:
    """A student may mend the words in the hand-in's cell, and not run it again."""
    if in_block and not in_cell:
        note = f"the hand-in's cell has no {part}, so that of its block is shown"
        hand_in.note(note, Kind.DOUBT)
    elif in_block and in_cell != in_block:
        hand_in.note(f"the {part} is that of the hand-in's cell, and not of its block")
    return in_cell or in_block


def add_words(
    hand_in: HandIn, document: Document, forms: list[Form], outside: list[str]
) -> None:
    """The name and sentence: the hand-in cell's, or else the form's, or the text's."""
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
        hand_in.sentences.append(sentence)
    else:
        add_typed_sentence(hand_in, document, outside)


def add_answers(hand_in: HandIn, document: Document, form: Form | None) -> None:
    in_cell = answers_in(document.code)
    is_snapshot = earlier_formats.is_snapshot(form)
    shown = answers_in(form.body if form and is_snapshot else document.text)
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
    forms, runs, outside = take_apart(document.text)
    form = forms[-1] if forms else None
    add_runs(hand_in, document, form, runs)
    hand_in.notes |= form.notes if form else {}
    if earlier_formats.is_taken_back(document.text):
        hand_in.note("the hand-in is older than the last edit or run", Kind.DOUBT)
    hand_in.has_block |= bool(forms)
    hand_in.has_notebook |= document.is_ours
    add_words(hand_in, document, forms, outside)
    add_answers(hand_in, document, form)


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
            if not document.is_utf8:
                hand_in.note(f"{which}not all UTF-8: letters beyond ASCII are not read")
        except Exception as error:  # one bad file must never stop the rest
            if (why := reason(error)) != EMPTY:
                hand_in.note(f"{which}not read: {why}", Kind.UNREAD)
            # An empty file among others, such as a mail's body, needs no note.
            elif not which:
                hand_in.note(f"not read: {why}")
    return hand_in
