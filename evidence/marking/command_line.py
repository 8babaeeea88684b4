"""Reads the arguments, and writes the rows and the summary."""

import argparse
import csv
import io
import os
import sys

from .files import LIMIT_MIB, find_files
from .sheet import COLUMNS, row_for
from .verdict import HandIn, mark
from .whole_class import CAUTION, note_equal_timings, summary

HELP = f"""\
Marks hand-ins of the multi_gpu lesson. It prints CSV, a row for each file, and sums
up the class on standard error. A file over {LIMIT_MIB} MiB is not read. {CAUTION}"""
EXIT_CODES = """\
Exit codes: 0 every file has its row, whatever the verdicts; 1 a PATH does not exist,
or there are no files; 2 bad command line; 3 the output cannot be written.
evidence/README.md explains the verdicts and the columns."""


def write_rows(hand_ins: list[HandIn]) -> None:
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(map(row_for, hand_ins))
    with open(1, "wb", closefd=False) as output:  # UTF-8, whatever the locale
        output.write(sheet.getvalue().encode())


def main() -> int:
    parser = argparse.ArgumentParser(prog="mark", description=HELP, epilog=EXIT_CODES)
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a file or a folder")
    paths = parser.parse_args().paths

    hand_ins = [mark(file) for file in find_files(paths)]
    note_equal_timings(hand_ins)
    try:
        write_rows(hand_ins)
    except OSError as error:
        print(f"mark: the output cannot be written: {error.strerror}", file=sys.stderr)
        return 3
    print(*summary(hand_ins), sep="\n", file=sys.stderr)

    absent = [path for path in paths if not os.path.lexists(path)]
    for path in absent:
        print(f"mark: there is no {path!r}", file=sys.stderr)
    if not hand_ins:
        print("mark: no files were found", file=sys.stderr)
    return 1 if absent or not hand_ins else 0
