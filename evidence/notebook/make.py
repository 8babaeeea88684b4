#!/usr/bin/env python3
"""Writes evidence/multi_gpu.ipynb from multi_gpu.cu and the files beside this one.

With --check it writes nothing, and fails if the notebook is stale.
"""

import argparse
import json
import re
import sys
import textwrap
from pathlib import Path
from typing import Any

import chapter

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
NOTEBOOK = ROOT / "evidence" / "multi_gpu.ipynb"
LARGEST = 1_000_000  # bytes: Kaggle refuses more

Cell = dict[str, Any]

# Kaggle, Colab and Jupyter each have their own way to fold a cell. Colab also
# folds all that is under these headings.
FOLDED = {
    "_kg_hide-input": True,
    "cellView": "form",
    "jupyter": {"source_hidden": True},
}
FOLDED_SECTIONS = ["about-tools", "about-answer", "about-whole-file"]

METADATA = {
    "accelerator": "GPU",
    "colab": {"collapsed_sections": FOLDED_SECTIONS, "gpuType": "T4"},
    "kaggle": {
        "accelerator": "nvidiaTeslaT4",
        "isGpuEnabled": True,
        "isInternetEnabled": False,
    },
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}

HAND_IN = '''\
NAME = ""
SENTENCE = """

"""
hand_in(NAME, SENTENCE)'''

EVERY_LESSON = """\
RUN_EVERY_LESSON = False

LESSONS = "{lessons}".split()
if RUN_EVERY_LESSON:
    record_every_lesson(LESSONS)"""

# evidence/mark skips all that is between the first line and the last.
EXAMPLE = '''\
# @title Tools: the output of a simulated sweep
EXAMPLE = """simulated example begins
{text}simulated example ends"""'''


def read(name: str) -> str:
    return (HERE / name).read_text(encoding="utf-8")


def cell(kind: str, name: str, text: str) -> Cell:
    lines = text.strip("\n").splitlines(True)
    return {"cell_type": kind, "id": name, "metadata": {"id": name}, "source": lines}


def prose(name: str, answer: str = "") -> Cell:
    text = read("prose.md").split(f"<!-- {name} -->\n")[1].split("<!--")[0]
    # Some hosts show each line break, so a paragraph must be one line.
    text = re.sub(r"(?<=[^\n])\n *(?=[\w*`])(?!\d\. |```)", " ", text)
    text = text.replace("```cpp\n{answer}", "```cpp\n" + answer)
    return cell("markdown", f"about-{name}", text)


def code(name: str, text: str) -> Cell:
    return cell("code", name, text) | {"execution_count": None, "outputs": []}


def file(name: str, text: str) -> Cell:
    return code(name.replace(".", "-"), f"%%writefile {name}\n{text}")


def folded(shown: Cell) -> Cell:
    return shown | {"metadata": shown["metadata"] | FOLDED}


def tool(name: str) -> Cell:
    """Cells share their names, so the imports between their sources are dropped."""
    imports = r"\n?^from cell_\w+ import (\([^)]*\)|.*)$"
    text = re.sub(imports, "", read(f"cell_{name}.py"), flags=re.M)
    return folded(code(f"tool-{name}", text))


def idea_cells(source: str) -> list[Cell]:
    cells = []
    for name, text in (chapter.parts(source) | {"main.cu": read("main.cu")}).items():
        cells += [prose(name.removesuffix(".cu")), file(name, text)]
    upload = chapter.without_comment(chapter.function(source, "queueUpload"))
    if upload.count("+ s.begin") != 2:
        sys.exit("queueUpload no longer fits the mistake that prose.md describes")
    return [
        *cells,
        prose("tools"),
        *map(tool, ["build", "small"]),
        folded(file("checker.cu", read("checker.cu"))),
        prose("first-program"),
        code("build-line", read("cell_build_line.py")),
        code("first-program", "run_first_program()"),
        prose("first-output"),
        prose("mistake"),
        file("mistake.cu", upload),
        code("mistake", "try_the_mistake()"),
    ]


def exercise_cells(source: str) -> list[Cell]:
    return [
        prose("exercise"),
        file("create_shards.cu", chapter.exercise(source)),
        code("check", "check_my_answer()"),
        prose("answer", textwrap.dedent(chapter.answer(source))),
    ]


def measuring_cells(source: str) -> list[Cell]:
    example = EXAMPLE.format(text=read("simulated_sweep.txt"))
    return [
        prose("measure"),
        prose("whole-file"),
        folded(file("multi_gpu.cu", source)),
        folded(code("tool-example", example)),
        *map(tool, ["runs", "plot", "hand_in", "whole", "every_lesson"]),
        prose("main-run"),
        code("main-run", "multi_gpu()"),
        code("timeline", "plot_timeline()"),
        prose("timeline"),
        prose("sweep"),
        code("sweep", 'multi_gpu("sweep")\nplot_sweep()'),
        prose("sweep-plot"),
        prose("example"),
        code("example", "plot_example()"),
    ]


def notebook_text(source: str) -> str:
    lessons = " ".join(chapter.lessons(source))
    cells = [
        prose("start"),
        *idea_cells(source),
        *exercise_cells(source),
        *measuring_cells(source),
        prose("hand-in"),
        code("hand-in", HAND_IN),
        prose("every-lesson"),
        code("every-lesson", EVERY_LESSON.format(lessons=lessons)),
    ]
    book = {"cells": cells, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 5}
    text = json.dumps(book, indent=1) + "\n"
    if len(text) > LARGEST:
        sys.exit(f"the notebook has {len(text)} bytes, and Kaggle takes {LARGEST}")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    text = notebook_text((ROOT / "multi_gpu.cu").read_text(encoding="utf-8"))
    if not check:
        NOTEBOOK.write_text(text)
    elif not NOTEBOOK.exists() or NOTEBOOK.read_text() != text:
        sys.exit(f"{NOTEBOOK.name} is stale: run evidence/notebook/make.py")


if __name__ == "__main__":
    main()
