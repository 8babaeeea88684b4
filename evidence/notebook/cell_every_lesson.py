# @title Tools: record every lesson
import hashlib
from pathlib import Path

from cell_build import build, numbered, read, shell
from cell_build_line import BUILD
from cell_runs import run_to_the_end

MACHINE = [
    "nvcc --version",
    "nvidia-smi --query-gpu=name,driver_version,pcie.link.width.current --format=csv",
    "nvidia-smi topo -m",
]


def record_every_lesson(lessons: list[str]) -> None:
    """Runs multi_gpu.cu without your createShards. A failure is kept too."""
    if build("every_lesson", numbered("multi_gpu.cu")):
        return
    source = hashlib.sha256(read("multi_gpu.cu").encode()).hexdigest()
    parts = [f"every lesson of multi_gpu.cu, sha256 {source}\nbuilt by: {BUILD}\n"]
    parts += [f"$ {command}\n{shell(command, 60, False)[0]}" for command in MACHINE]
    for lesson in lessons:
        text = run_to_the_end(f"./every_lesson {lesson}", show=False, seconds=300)
        parts.append(f"$ ./multi_gpu {lesson}\n{text}")
        Path("every_lesson.txt").write_text("\n".join(parts), encoding="utf-8")
        print(f"{lesson}:", "failed" if "RESULT: FAIL" in text else "passed")
        if text.endswith("was stopped by hand\n"):
            break
    print("\nSaved every_lesson.txt.")
    print("Please attach it to an issue or a pull request on the project.")
