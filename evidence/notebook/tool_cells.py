"""Reads the files that the notebook's cells have saved."""

import hashlib
import re
from pathlib import Path

EXERCISE = "create_shards.cu"
INCLUDE = re.compile(r'^#include "(\w+\.cu)"$', re.M)
SHIPPED: dict[str, str] = {}  # make.py puts each cell's digest here
# It follows each message that says to run a cell which saves a file.
IF_SYNTAX_ERROR = "If that gives a SyntaxError, delete all lines above its %%writefile."

Cells = dict[str, str]  # each file's text, by its name


def hidden(name: str) -> Path:
    """A file of the notebook's own. It is in no folder: %%writefile cannot make one."""
    return Path(f".multi_gpu-{name}")


def read(name: str) -> str:
    """What a cell saved, without spaces at line ends. Empty if it has not been run."""
    for file in (hidden(name), Path(name)):
        if file.exists():
            lines = file.read_text(encoding="utf-8").split("\n")
            return "\n".join(map(str.rstrip, lines)).rstrip()
    return ""


def as_in_the_cell(text: str) -> str:
    """A blank line stands for %%writefile, so that the line numbers are the cell's."""
    return f"\n{text}\n"


def answer_in(exercise: str) -> dict[int, str]:
    """The lines between the markers, by their numbers. With no markers, every line."""
    lines = as_in_the_cell(exercise).split("\n")
    markers = [k for k, line in enumerate(lines) if "- worked answer:" in line]
    first, end = (markers[0] + 1, markers[1]) if len(markers) == 2 else (0, len(lines))
    return {k + 1: lines[k] for k in range(first, end) if lines[k]}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def cells_of(main: str) -> Cells:
    """A program's main file, every file that it includes, and the nvcc line."""
    cells, names = {}, ["build.sh", main]
    for name in names:
        cells[name] = read(name)
        names += [each for each in INCLUDE.findall(cells[name]) if each not in names]
    return cells


def as_one_file(cells: Cells, name: str) -> str:
    return INCLUDE.sub(lambda found: as_one_file(cells, found[1]), cells[name])


def fingerprint(cells: Cells) -> str:
    return digest(repr(cells))


def edited_cells(cells: Cells) -> list[str]:
    """Those that differ from the notebook as it came, apart from the exercise."""
    known = [name for name in cells if name in SHIPPED and name != EXERCISE]
    return [name for name in known if digest(cells[name]) != SHIPPED[name]]


def exercise_is_untouched() -> bool:
    """A call of our own answer, pasted from multi_gpu.cu, is no answer either."""
    calls_ours = re.search(r"(?m)^ *workedAnswer\(", read(EXERCISE))
    return bool(calls_ours) or digest(read(EXERCISE)) == SHIPPED[EXERCISE]


def with_change(cells: Cells, cell: str, before: str, after: str) -> Cells | None:
    """The cells with one substitution, which is never saved. None if it cannot be."""
    if before not in cells.get(cell, ""):
        print(f"First run a cell {cell} that has {before!r} in it.")
        print(IF_SYNTAX_ERROR)
        return None
    return cells | {cell: cells[cell].replace(before, after)}
