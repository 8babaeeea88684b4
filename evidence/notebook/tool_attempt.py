"""The cells that run the small program: the first add, the check and the mistake."""

import re

from tool_build import build, execute, fault, require_nvcc
from tool_cells import (
    EXERCISE,
    Cells,
    answer_in,
    cells_of,
    exercise_is_untouched,
    read,
    with_change,
)
from tool_errors import name_the_failed_call

SMALL = "attempt_main.cu"
WAITING = "This cell waits for the exercise: write your answer, and run its cell."
# For the runs that must work whatever is in the exercise's cell.
STAND_IN = """std::vector<Shard> createShards(size_t n, const std::vector<int>& devices,
    std::optional<double>) { return equalShards(0, n, devices); }"""


def run_small(folder: str, cells: Cells, *flags: str) -> None:
    if not build(folder, SMALL, cells, "-O0", *flags):
        return
    text, code = execute(["./program"], 30, folder)
    if re.search("^FAIL" if code else "^PASS", text, re.M):
        name_the_failed_call(text, cells)
    else:
        print("\nFAIL: the program", fault(code))


def cells_without_the_exercise() -> Cells:
    return cells_of(SMALL) | {EXERCISE: STAND_IN}


def add_equal_shards() -> None:
    require_nvcc()
    run_small("first", cells_without_the_exercise(), "-DEQUAL_SHARDS")


def check_my_answer() -> None:
    require_nvcc()
    if exercise_is_untouched():
        print(WAITING)
        return
    print("This checks the lines that the exercise's cell last saved:")
    for number, line in answer_in(read(EXERCISE)).items():
        print(f"{number:4} {line}")
    print("If those are not your latest lines, run that cell, and then this one.\n")
    run_small("attempt", cells_of(SMALL))


def try_a_mistake(cell: str, right: str, wrong: str) -> None:
    """Adds equal shards, with one change that no other run will have."""
    require_nvcc()
    if right == wrong:
        print("Nothing is wrong yet. Make the mistake, and run this cell again.")
    elif cells := with_change(cells_without_the_exercise(), cell, right, wrong):
        run_small("mistake", cells, "-DEQUAL_SHARDS")
