# @title Tools: the whole program
import shlex

from cell_build import build, shell
from cell_hand_in import write_transcript
from cell_runs import is_old, my_program, passed, record, result_of, run_that_counts


def multi_gpu(arguments: str = "") -> None:
    """Runs the whole program with your createShards, and keeps what it prints."""
    words = shlex.split(arguments)
    command = shlex.join(["./multi_gpu", *words])
    if {"--help", "-h", "--version"} & set(words):
        if not build("multi_gpu", my_program()):
            shell(command)
        return
    run = record(command, show=True)
    main_run = run_that_counts("add")
    if passed(run) and main_run and is_old(main_run):
        outcome = "passed" if passed(record(main_run.command, False)) else "failed"
        print(f"\n(The program changed, so the main run was repeated. It {outcome}.)")
    elif "the weight was ignored" in result_of(run):
        print("\n(Do the exercise in part 2. Then run this cell again.)")
    write_transcript()
