"""The cells that run the small program: the first add, the check and the mistake."""

import re

from tool_build import all_were_run, build, execute, fault, program_in, require_gpu
from tool_cells import (
    EXERCISE,
    IF_SYNTAX_ERROR,
    Cells,
    answer_in,
    cells_of,
    exercise_is_untouched,
    read,
    with_change,
)
from tool_errors import explain_cuda_error

SMALL = "attempt_main.cu"
WAITING = (
    "This cell waits for the exercise: write your answer, and run its cell.\n"
    + IF_SYNTAX_ERROR
)
# For the runs that must work whatever is in the exercise's cell.
STAND_IN = """std::vector<Shard> createShards(size_t n, const std::vector<int>& devices,
    std::optional<double>) { return equalShards(0, n, devices); }"""


def run_to_a_verdict(folder: str, cells: Cells, words: list[str], seconds: int) -> bool:
    """Whether the program passed. If it gives no verdict itself, this says why."""
    text, code = execute([program_in(folder), *words], seconds)
    if not re.search("^FAIL" if code else "^PASS", text, re.M):
        print("\nFAIL: the program", fault(code))
        return False
    explain_cuda_error(text, cells)
    return code == 0


def run_small(folder: str, cells: Cells, *flags: str) -> None:
    if build(folder, SMALL, cells, "-O0", *flags):
        run_to_a_verdict(folder, cells, [], 30)


def cells_without_the_exercise() -> Cells:
    return cells_of(SMALL) | {EXERCISE: STAND_IN}


def add_equal_shards() -> None:
    require_gpu()
    run_small("first", cells_without_the_exercise(), "-DEQUAL_SHARDS")


def check_my_answer() -> None:
    require_gpu()
    if exercise_is_untouched():
        print(WAITING)
        return
    cells = cells_of(SMALL)
    if not all_were_run(cells):
        return
    print("This checks the lines that the exercise's cell last saved:")
    for number, line in answer_in(read(EXERCISE)).items():
        print(f"{number:4} {line}")
    print("If those are not your latest lines, run that cell, and then this one.")
    print(IF_SYNTAX_ERROR, end="\n\n")
    run_small("attempt", cells)


def try_a_mistake(cell: str, right: str, wrong: str) -> None:
    """Adds equal shards, with one change that no other run will have."""
    require_gpu()
    if right == wrong:
        print("Nothing is wrong yet. Make the mistake, and run this cell again.")
    elif cells := with_change(cells_without_the_exercise(), cell, right, wrong):
        run_small("mistake", cells, "-DEQUAL_SHARDS")
