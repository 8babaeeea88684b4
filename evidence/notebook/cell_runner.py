import os
import re
import shutil
import subprocess
from pathlib import Path

os.environ["PATH"] += ":/usr/local/cuda/bin"
BUILD = "nvcc -std=c++17 -O3 -arch=sm_75 -o multi_gpu exercise.cu"
runs: dict[str, str] = {}  # what each command printed, since the last build


def stream(command: str) -> tuple[int, str]:
    """Runs a command, and shows its output as it comes."""
    print("$", command)
    text = ""
    with subprocess.Popen(
        command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            text += line
    return process.returncode, text


def build() -> None:
    """Builds multi_gpu.cu with your createShards in it, if either has changed."""
    lesson = Path("multi_gpu.cu").read_text()
    found = re.search(r"^std::vector<Shard> createShards.*?^}\n", lesson, re.M | re.S)
    if found is None:
        raise RuntimeError("multi_gpu.cu has lost its createShards.")
    resume = lesson.count("\n", 0, found.end()) + 1
    source = (
        f'#line 1 "multi_gpu.cu"\n{lesson[: found.start()]}'
        f'#line 1 "create_shards.cu"\n{Path("create_shards.cu").read_text()}\n'
        f'#line {resume} "multi_gpu.cu"\n{lesson[found.end() :]}'
    )
    program, exercise = Path("multi_gpu"), Path("exercise.cu")
    if program.exists() and exercise.exists() and exercise.read_text() == source:
        return
    # Nothing from the old source may outlive it, even if this build fails.
    program.unlink(missing_ok=True)
    Path("transcript.txt").unlink(missing_ok=True)
    runs.clear()
    exercise.write_text(source)
    if shutil.which("nvcc") is None:
        raise RuntimeError("There is no nvcc. Switch on the GPU accelerator.")
    if stream(BUILD)[0] != 0:
        raise RuntimeError("The build failed: see the compiler's message above.")


def multi_gpu(arguments: str = "") -> None:
    """Runs an up-to-date build, and adds what it prints to transcript.txt."""
    build()
    command = f"./multi_gpu {arguments}".strip()
    runs.pop(command, None)
    code, runs[command] = stream(command)
    parts = ["$ cat create_shards.cu\n" + Path("create_shards.cu").read_text()]
    parts += [f"$ {each}\n{text}" for each, text in runs.items()]
    Path("transcript.txt").write_text("\n".join(parts))
    if code != 0:
        raise RuntimeError(f"{command} failed with exit code {code}: see above.")
