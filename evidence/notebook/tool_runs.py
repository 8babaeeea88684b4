"""Remembers each run of the whole program, with the source that it came from."""

import json
import shlex
import signal
from typing import NamedTuple

from tool_build import execute, fault, program_in
from tool_cells import Cells, cells_of, fingerprint, hidden, read
from tool_errors import explain_cuda_error

WHOLE = "multi_gpu.cu"
SAVED = "runs.json"  # so that a restart of the notebook loses nothing
BAD_COMMAND = 2  # the program's exit code
# The program's own exit code for that, and how the system kills for lack of memory.
MACHINE_FAILED = (3, -signal.SIGKILL, 128 + signal.SIGKILL)


class Run(NamedTuple):
    words: list[str]
    text: str  # all that it printed, with a RESULT line even after a crash
    code: int
    source: str

    @property
    def lesson(self) -> str:
        return next((word for word in self.words if word.isalpha()), "add")

    @property
    def passed(self) -> bool:
        return self.text.rpartition("RESULT: ")[2].startswith("PASS")

    @property
    def is_slowed(self) -> bool:
        return "\n(slowed on purpose" in self.text


def prompt(words: list[str]) -> str:
    return "$ " + shlex.join(["./multi_gpu", *words])


def run_program(folder: str, cells: Cells, words: list[str], show: bool = True) -> Run:
    if show:
        print(prompt(words))
    text, code = execute([program_in(folder), *words], 900, show=show)
    if ("RESULT: FAIL" if code else "RESULT: PASS") not in text:
        ending = f"\nRESULT: FAIL | the program {fault(code)}\n"
        print(ending if show else "", end="")
        text += ending
    explain_cuda_error(text, cells)
    return Run(words, text, code, fingerprint(cells))


def saved_runs() -> list[Run]:
    return [Run(*fields) for fields in json.loads(read(SAVED) or "[]")]


def save(run: Run) -> None:
    """Runs of other sources stay, so that they count again if an edit is undone."""
    runs = saved_runs()
    same = [r for r in runs if (r.words, r.source) == (run.words, run.source)]
    if run.code in MACHINE_FAILED and any(r.passed for r in same):
        print("Your earlier run of this code passed, and that one is kept.")
    else:
        kept = [r for r in runs if r not in same]
        hidden(SAVED).write_text(json.dumps([*kept, run]))


def present_runs(lesson: str) -> list[Run]:
    """This lesson's runs from the cells as they are now, oldest first."""
    source = fingerprint(cells_of(WHOLE))
    return [r for r in saved_runs() if r.lesson == lesson and r.source == source]


def passed_runs(lesson: str) -> list[Run]:
    return [run for run in present_runs(lesson) if run.passed]


def run_that_counts(lesson: str) -> Run | None:
    """The last that passed. A slowed sweep is never saved."""
    passed = passed_runs(lesson)
    return passed[-1] if passed else None
