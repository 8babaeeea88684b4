# @title Tools: the small program
import re

from cell_build import NO_GPU, build, numbered, read, replace_function, shell

PARTS = ["kernel.cu", "shards.cu", "open.cu", "queue.cu", "add.cu", "main.cu"]
# An answer that was written for release 1.0.0 may count on any of these.
HEADERS = "chrono cstdarg cstring ctime fstream functional map set stdexcept string"
INCLUDES = "".join(f"#include <{name}>\n" for name in HEADERS.split())
NEEDS_INCLUDES = r"string|map|\bset\b|multiset|function|chrono|stream|throw|str\w+\("


def run_small(program: str, part: str = "", function: str = "", new: str = "") -> str:
    """Joins the cells, with one function replaced, and runs them. Returns a fault."""
    source = "".join(
        replace_function(name, function, new) if name == part else numbered(name)
        for name in PARTS
    )
    if fault := build(program, source):
        return fault
    text, fault = shell(f"./{program}", seconds=60)
    if "cudaGetDeviceCount" in text:
        print("CUDA found no GPU that it can use.", NO_GPU)
    elif fault and "FAIL: " not in text:
        print(f"FAIL: the program {fault}")
    return fault


def run_first_program() -> None:
    run_small("first")


def try_the_mistake() -> None:
    fault = run_small("mistake", "queue.cu", "queueUpload", numbered("mistake.cu"))
    if not fault:
        print("\nNothing is wrong yet. Make the mistake, and run both cells again.")
    elif fault.endswith("exit code 1"):
        print("\nCUDA reported no error. Only the check of the result saw it.")


def check_my_answer() -> None:
    code = re.sub(r"//.*", "", read("create_shards.cu"))
    includes = INCLUDES if re.search(NEEDS_INCLUDES, code) else ""  # they are slow
    new = includes + numbered("create_shards.cu") + numbered("checker.cu")
    run_small("checker", "main.cu", "main", new)
