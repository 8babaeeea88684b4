"""Builds a program from the cells and runs it."""

import os
import signal
import subprocess
from pathlib import Path

from tool_cells import IF_SYNTAX_ERROR, Cells, as_in_the_cell, fingerprint, hidden, read
from tool_errors import first_error

MOST_PRINTED = 300_000  # characters. Kaggle refuses a notebook of over 1 MB
LONGEST_LINE = 300  # a longer one counts as several
FIRST_LINES, FLOOD, LAST_LINES = 60, 200, 40


class Stopped(Exception):
    """Ends this cell, and the cells that wait their turn, without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def advice_if_no_gpu() -> str:
    """What the first cell advised, or nothing if it found a GPU."""
    return read("no_gpu.txt")


def require_gpu() -> None:
    if advice := advice_if_no_gpu():
        raise Stopped(advice)


def all_were_run(cells: Cells) -> bool:
    """Names those that have saved no file."""
    if absent := [name for name, text in cells.items() if not text]:
        print(f"First run each of these cells: {', '.join(absent)}")
        print(IF_SYNTAX_ERROR)
    return not absent


def program_in(folder: str) -> str:
    return str(hidden(folder) / "program")


def show_the_rest(lines: list[str]) -> None:
    """What follows the first lines. Of a flood, that is only its end."""
    if len(lines) > FLOOD:
        print(f"\n... {len(lines) - LAST_LINES} lines are left out here ...\n")
        lines = lines[-LAST_LINES:]
    print("".join(lines), end="")


def execute(
    words: list[str], seconds: int, cwd: Path = Path(), show: bool = True
) -> tuple[str, int]:
    """What a command printed, and its exit code. A signal's number is negative."""
    lines: list[str] = []
    printed = 0
    with subprocess.Popen(
        ["timeout", str(seconds), *words],
        cwd=cwd,
        env=os.environ | {"PATH": os.environ["PATH"] + ":/usr/local/cuda/bin"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        try:
            while process.stdout and (line := process.stdout.readline(LONGEST_LINE)):
                lines.append(line)
                if show and len(lines) <= FIRST_LINES:
                    print(line, end="")
                printed += len(line)
                if printed > MOST_PRINTED:
                    process.terminate()
                    return "".join(lines), -signal.SIGPIPE
        except KeyboardInterrupt:
            process.terminate()
            raise Stopped("Stopped by hand. Your earlier runs are kept.") from None
        finally:
            if show:
                show_the_rest(lines[FIRST_LINES:])
    return "".join(lines), process.returncode


def fault(code: int) -> str:
    """Why a program ended without its last line."""
    known = {
        124: "took too long, and was stopped. Look for a loop that never ends",
        -signal.SIGPIPE: "printed too much, and was stopped. Look for a printf in a "
        "loop or in a kernel",
        -signal.SIGFPE: "crashed (Floating point exception). In spite of its name, "
        "that means an integer division by zero",
    }
    if code < 0 and code not in known:
        return f"crashed ({signal.strsignal(-code)})"
    return known.get(code, f"ended early, with exit code {code}")


def build(folder: str, main: str, cells: Cells, *flags: str) -> bool:
    """Builds `program` in a hidden folder, unless it is there and up to date."""
    if not all_were_run(cells):
        return False
    place = hidden(folder)
    stamp = place / "built_from"
    is_current = stamp.exists() and stamp.read_text() == fingerprint(cells)
    if is_current and os.access(program_in(folder), os.X_OK):
        return True

    place.mkdir(exist_ok=True)
    for old in (stamp, place / "program"):
        old.unlink(missing_ok=True)
    for name, text in cells.items():
        (place / name).write_text(as_in_the_cell(text), encoding="utf-8")
    print("Building...", flush=True)
    words = ["bash", "build.sh", *flags, "-o", "program", main]
    output, code = execute(words, 600, place, show=False)
    log = place / "build.log"
    log.write_text(output, encoding="utf-8")
    if code == 0:
        stamp.write_text(fingerprint(cells))
    else:
        print(first_error(output, cells) or f"The compiler {fault(code)}.")
        print(f"FAIL: the build failed. To see all its errors, run: !cat {log}")
    return code == 0
