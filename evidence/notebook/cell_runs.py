# @title Tools: remember each run
import hashlib
import json
import re
from pathlib import Path
from typing import NamedTuple

from cell_build import (
    build,
    numbered,
    read,
    replace_function,
    shell,
    with_build_line,
)

SAVED = Path("runs.json")  # so that a restart of the notebook loses nothing
LESSON_NAMES = r"\b(sweep|ownership|links|reduce|devices|streams|memory|unified)\b"


class Run(NamedTuple):
    command: str
    text: str  # all that it printed
    made_from: str  # a hash of the source and the build line


def my_program() -> str:
    """multi_gpu.cu, with your createShards in the place of its own."""
    mine = numbered("create_shards.cu")
    return replace_function("multi_gpu.cu", "createShards", mine)


def program_hash() -> str:
    return hashlib.sha256(with_build_line(my_program()).encode()).hexdigest()


def is_old(run: Run) -> bool:
    return run.made_from != program_hash()


def result_of(run: Run) -> str:
    return run.text.rstrip().splitlines()[-1]


def passed(run: Run) -> bool:
    return result_of(run).startswith("RESULT: PASS")


def saved_runs() -> list[Run]:
    saved = json.loads(SAVED.read_text()) if SAVED.exists() else []
    return [Run(*fields) for fields in saved]


def runs_of(lesson: str) -> list[Run]:
    def lesson_of(run: Run) -> str:
        named = re.search(r"\s" + LESSON_NAMES, run.command)
        return named[1] if named else "add"

    return [run for run in saved_runs() if lesson_of(run) == lesson]


def run_that_counts(lesson: str) -> Run | None:
    """The run with no flags, if it passed and is up to date. If not, the last."""
    runs = runs_of(lesson)
    plain = [r for r in runs if "--" not in r.command and passed(r) and not is_old(r)]
    return (plain or runs)[-1] if runs else None


def run_to_the_end(command: str, show: bool, seconds: int = 900) -> str:
    """What a run printed. It always ends on a RESULT line, even after a crash."""
    text, fault = shell(command, seconds, show)
    last = text.rstrip().rpartition("\n")[2]
    if last.startswith("RESULT: FAIL" if fault else "RESULT: PASS"):
        return text
    ending = f"\nRESULT: FAIL | the program {fault or 'ended with no result'}\n"
    print(ending if show else "", end="")
    return text + ending


def record(command: str, show: bool) -> Run:
    fault = build("multi_gpu", my_program())
    if show:
        print("$", command)
    if fault:
        text = f"RESULT: FAIL | {fault}\n"
        print(text if show else "", end="")
    else:
        text = run_to_the_end(command, show)
    run = Run(command, text, program_hash())
    others = [other for other in saved_runs() if other.command != command]
    SAVED.write_text(json.dumps([*others, run]))
    return run


def my_function() -> str:
    return read("create_shards.cu").rstrip() + "\n"
