"""Reads the arguments, and writes the rows and the summary."""

import argparse
import csv
import os
import sys
from collections.abc import Iterator
from itertools import groupby

from .hand_in import HandIn
from .notes import Kind
from .reading.files import LIMIT_MIB, find_files, reason, unpacked
from .reading.gather import add_files
from .reading.students import with_students
from .reporting.sheet import BRIEF, COLUMNS, Marked, as_text, mark
from .reporting.whole_class import CAUTION, note_equal_timings, summary

HELP = f"""\
Marks hand-ins of the multi_gpu lesson. It prints CSV, a row for each file, and sums
up a class on standard error. A file over {LIMIT_MIB} MiB is not read. {CAUTION}"""
EXIT_CODES = """\
Exit codes: 0 every file has its row, whatever the verdicts; 1 a PATH does not exist,
or there are no files; 2 bad command line; 3 the output cannot be written.
evidence/MARKING.md explains the verdicts and the columns."""
BY_STUDENT = """\
a row for each student, whose files are read together. PATH is the class: a download
from Moodle, Gradescope or Canvas, or a folder or zip with a folder or zip for each"""
BRIEF_HELP = """\
only what a teacher needs: whether each hand-in is done (yes, no, or check if you should
look at it), why, the balance points, the sentence and the code"""


def find_hand_ins(paths: list[str], by_student: bool) -> Iterator[HandIn]:
    if by_student:
        for student, own in groupby(with_students(paths), key=lambda pair: pair[0]):
            hand_in = HandIn(student.name, may_be_a_class=student.may_be_a_class)
            yield add_files(hand_in, unpacked(file for _, file in own))
    else:
        for file in unpacked(file for path in paths for file in find_files(path)):
            if not file.is_folder:
                yield add_files(HandIn(file.name), [file])


def mark_safely(hand_in: HandIn) -> Marked:
    try:
        return mark(hand_in)
    except Exception as error:  # one hand-in must never cost the class its output
        return mark(
            HandIn(hand_in.file, notes={f"not read: {reason(error)}": Kind.UNREAD})
        )


def main() -> int:
    parser = argparse.ArgumentParser(prog="mark", description=HELP, epilog=EXIT_CODES)
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a file or a folder")
    parser.add_argument("--by-student", action="store_true", help=BY_STUDENT)
    parser.add_argument("--brief", action="store_true", help=BRIEF_HELP)
    options = parser.parse_intermixed_args()
    paths = list(dict.fromkeys(options.paths))
    columns = BRIEF if options.brief else COLUMNS

    everyone = list(map(mark_safely, find_hand_ins(paths, options.by_student)))
    note_equal_timings(everyone)
    try:
        with open(1, "w", encoding="utf-8", newline="", closefd=False) as output:
            rows = [[as_text(each.row, c) for c in columns] for each in everyone]
            csv.writer(output, lineterminator="\n").writerows([columns, *rows])
    except OSError as error:
        print(f"mark: the output cannot be written: {error.strerror}", file=sys.stderr)
        return 3
    if len(everyone) > 1:
        print(*summary(everyone), sep="\n", file=sys.stderr)

    absent = [path for path in paths if not os.path.lexists(path)]
    for path in absent:
        print(f"mark: there is no {path!r}", file=sys.stderr)
    if not everyone:
        print("mark: no files were found", file=sys.stderr)
    return 1 if absent or not everyone else 0
