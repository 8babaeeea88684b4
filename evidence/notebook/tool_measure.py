"""The cells that run the whole program."""

import shlex
from pathlib import Path

from tool_attempt import WAITING
from tool_build import all_were_run, build, execute, program_in, require_gpu
from tool_cells import (
    as_one_file,
    cells_of,
    digest,
    edited_cells,
    exercise_is_untouched,
    read,
    with_change,
)
from tool_plots import plot, why_not_two_gpus
from tool_runs import BAD_COMMAND, WHOLE, passed_runs, prompt, run_program, save

EXAMPLE = "simulated_reuse.txt"
LESSONS: list[str] = []  # make.py puts the program's lessons here
MACHINE = [
    "nvcc --version",
    "nvidia-smi --query-gpu=name,driver_version,pcie.link.width.current --format=csv",
    "nvidia-smi topo -m",
]


def multi_gpu(arguments: str = "") -> None:
    """Runs the whole program, keeps what it prints, and plots that."""
    require_gpu()
    words, cells = shlex.split(arguments), cells_of(WHOLE)
    if {"sweep", "reuse"} & set(words) and exercise_is_untouched():
        print(WAITING)
        return
    if not build("whole", WHOLE, cells):
        return
    if {"--help", "-h", "--version"} & set(words):
        execute([program_in("whole"), *words], 30)
        return
    run = run_program("whole", cells, words)
    if run.code != BAD_COMMAND and not run.is_slowed:
        save(run)
    if run.passed:
        plot(run.text)


def show_example(always: bool = False) -> None:
    """What `reuse` would show on two GPUs, for a student who has one."""
    require_gpu()
    runs = passed_runs("reuse")
    if not always and exercise_is_untouched():
        print(WAITING)
    elif not always and any(not why_not_two_gpus(run.text) for run in runs):
        print("You ran this on two GPUs. To see the example, run show_example(True).")
    elif all_were_run({EXAMPLE: read(EXAMPLE)}):
        lines = read(EXAMPLE).splitlines()
        plot("\n".join(lines[1:-1]), label="AN EXAMPLE, not your run\n")


def try_a_heavier_kernel(plain: str, heavier: str) -> None:
    """Repeats the last run of `reuse` with a changed kernel, and plots the two."""
    require_gpu()
    runs = passed_runs("reuse")
    if not runs:
        first = "This cell compares with the plain kernel, so run reuse above first."
        print(WAITING if exercise_is_untouched() else first)
        return
    cells = with_change(cells_of(WHOLE), "kernel.cu", plain, heavier.strip())
    if cells and build("heavier", WHOLE, cells):
        run = run_program("heavier", cells, runs[-1].words)
        if run.passed:
            plot(runs[-1].text, heavier=run.text)


def record_every_lesson(arguments: str = "") -> None:
    """A failure is kept too. None of these runs goes into the hand-in."""
    require_gpu()
    cells = cells_of(WHOLE)
    if not build("whole", WHOLE, cells):
        return
    source = as_one_file(cells, WHOLE) + "\n"
    parts = [
        f"every lesson of multi_gpu.cu, sha256 {digest(source)}\n"
        f"edited cells: {', '.join(edited_cells(cells)) or 'none'}\n",
        f"$ cat build.sh\n{cells['build.sh']}\n",
        *(f"$ {line}\n{execute(line.split(), 60, show=False)[0]}" for line in MACHINE),
    ]
    for lesson in LESSONS:
        run = run_program("whole", cells, [lesson, *shlex.split(arguments)], show=False)
        parts.append(f"{prompt(run.words)}\n{run.text}")
        Path("every_lesson.txt").write_text("\n".join(parts), encoding="utf-8")
        print(f"{lesson}:", "passed" if run.passed else "failed")
    print("\nSaved every_lesson.txt.")
