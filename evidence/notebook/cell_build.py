# @title Tools: build and run a program
import contextlib
import os
import re
import signal
import subprocess
import threading
from pathlib import Path

from cell_build_line import BUILD

os.environ["PATH"] += ":/usr/local/cuda/bin"
NO_GPU = (
    "Switch on the GPU: see the top of this notebook. With no GPU at all, run "
    "tests/simulate in the project's folder."
)


def shell(command: str, seconds: int = 900, show: bool = True) -> tuple[str, str]:
    """Runs a command. Returns what it printed, and how it failed, if it did."""
    process = subprocess.Popen(
        ["bash", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    )
    text, fault = "", ""

    def stop(why: str) -> None:
        nonlocal fault
        fault = why
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(seconds, stop, [f"did not end in {seconds} seconds"])
    timer.start()
    with process:
        try:
            for line in process.stdout or ():
                text += line
                if show:
                    print(line, end="")
                if len(text) > 1_000_000:
                    stop("printed too much")
                    break
            process.wait()
        except KeyboardInterrupt:
            stop("was stopped by hand")
    timer.cancel()
    code = process.returncode
    if not fault and code != 0:
        crashed = f"crashed ({signal.strsignal(-code)})" if code < 0 else ""
        fault = crashed or f"ended with exit code {code}"
    return text, fault


def read(name: str) -> str:
    if not Path(name).exists():
        raise RuntimeError(f"Run the cell that begins with %%writefile {name}")
    return Path(name).read_text(encoding="utf-8")


def numbered(name: str) -> str:
    """A cell's text, marked so that the compiler's errors name that cell."""
    return f'#line 1 "{name}"\n{read(name)}\n'


def replace_function(name: str, function: str, new: str) -> str:
    """The same, with `new` in the place of one function."""
    text = read(name)
    found = re.search(rf"^\w[^\n(]* {function}\(.*?^}}\n", text, re.M | re.S)
    if found is None:
        raise RuntimeError(f"{name} has lost {function}. Undo your edit there.")
    line = text.count("\n", 0, found.end()) + 1
    before, after = text[: found.start()], text[found.end() :]
    return f'#line 1 "{name}"\n{before}{new}#line {line} "{name}"\n{after}\n'


def with_build_line(source: str) -> str:
    return f"// {' '.join(BUILD.split())}\n{source}"


def build(program: str, source: str) -> str:
    """Builds if the source or BUILD has changed. Returns what went wrong."""
    binary, file = Path(program), Path(f"{program}.built.cu")
    source = with_build_line(source)
    if binary.exists() and file.exists() and read(file.name) == source:
        return ""
    binary.unlink(missing_ok=True)  # if this build fails, the old one must not run
    file.write_text(source, encoding="utf-8")
    command = f"{BUILD} -o {program} {file}"
    print("Building:", command, flush=True)
    fault = shell(command)[1]
    if not fault:
        return ""
    binary.unlink(missing_ok=True)
    if fault.endswith("exit code 127"):
        print("There is no CUDA compiler here.", NO_GPU)
        return "there is no CUDA compiler"
    print("The build failed. Read the first error above.")
    return "the build failed"
