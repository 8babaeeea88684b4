#!/usr/bin/env python3
"""Writes evidence/multi_gpu.ipynb from the two programs and the files beside this."""

import argparse
import html
import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

import cuts
from tool_cells import digest, hidden
from tool_hand_in import ERASED
from tool_measure import EXAMPLE
from tool_starter import STARTER

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
NOTEBOOK = ROOT / "evidence" / "multi_gpu.ipynb"
LARGEST = 1_000_000  # bytes: Kaggle refuses more

BUILD = 'nvcc -std=c++17 -O3 -arch=sm_75 "$@"'
# The modules tool_*.py, in the order in which they are joined into one cell.
MODULES = "cells errors build attempt runs plots measure starter hand_in"
TOOLS = hidden("tools.py")
SECTION = r"(?s)<!-- (text|tools|code|setup|shown|folded) (\S+) -->\n(.*?)(?=<!--|\Z)"
# Some hosts show each line break, so a paragraph must be one line.
WRAPPED = r"(?s)(<pre>.*?</pre>|```.*?```)|(?<=[^\n])\n *(?=[\w*`(\[]|<code>)(?!\d\. )"

# A host deletes the notebook's files overnight, and leaves only the cells.
WITH_THE_TOOLS = """\
import os
if os.path.exists("{tools}"):
    %run {tools}
{lines}else:
    print("The files are not here. Run all makes them, but it erases any hand-in on")
    print("this page. So download a copy of the notebook before you choose Run all.")"""
NO_HAND_IN = f"NOT READY. The files are not here.\n{ERASED}"

Cell = dict[str, Any]

# Kaggle, Colab and Jupyter each have their own way to fold a cell. Colab also
# folds all that is under some headings.
FOLDED = {
    "_kg_hide-input": True,
    "cellView": "form",
    "jupyter": {"source_hidden": True},
}
FOLDED_SECTIONS = ["about-setup", "about-rest"]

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


def read(name: str) -> str:
    return (HERE / name).read_text(encoding="utf-8")


def joined_tools() -> str:
    text = "\n\n".join(read(f"tool_{module}.py") for module in MODULES.split())
    return re.sub(r"(?m)^from tool_\w+ import (?:\([^)]*\)|.*)\n", "", text)


def saved_files(source: str, starter: str) -> dict[str, str]:
    """The text of each cell that begins with %%writefile, by its name."""
    programs = cuts.files(source) | cuts.cut(starter, cuts.PROBLEM, STARTER)
    programs["build.sh"] = BUILD
    shipped = {name: digest(text) for name, text in programs.items()}
    tools = joined_tools().replace(
        "SHIPPED: dict[str, str] = {}", f"SHIPPED = {json.dumps(shipped, indent=4)}"
    )
    tools = tools.replace(
        "LESSONS: list[str] = []", f"LESSONS = {json.dumps(cuts.lessons(source))}"
    )
    # evidence/mark skips all that is between the first line and the last.
    example = f"simulated example begins\n{read(EXAMPLE)}simulated example ends"
    return programs | {
        "attempt_main.cu": read("attempt_main.cu"),
        "tools.py": tools,
        EXAMPLE: example,
    }


def markdown(text: str) -> str:
    """Jupyter makes an anchor for each heading by itself, but Colab does not."""
    text = re.sub(WRAPPED, lambda found: found[1] or " ", text)
    if heading := re.match("##+ (.*)", text):
        return f'<a name="{heading[1].replace(" ", "-")}"></a>\n\n{text}'
    return text


def cell(kind: str, name: str, text: str, folded: bool = False) -> Cell:
    return {
        "cell_type": kind,
        "id": name,
        "metadata": {"id": name} | (FOLDED if folded else {}),
        "source": text.strip("\n").splitlines(True),
    } | ({"execution_count": None, "outputs": []} if kind == "code" else {})


def page_cells(source: str, starter: str) -> list[Cell]:
    files, page, cells = saved_files(source, starter), read("page.md"), []
    for label, text in {
        "answer": html.escape(textwrap.dedent(cuts.answer(source)).rstrip()),
        "hints": cuts.hints(source),
        "first cell": read("first_cell.py"),
        "tools": str(TOOLS),
        "no hand-in": "; ".join(f"echo '{line}'" for line in NO_HAND_IN.splitlines()),
        "place": cuts.place(starter),
        "starter": files[STARTER],
    }.items():
        page = page.replace(f"{{{label}}}", text)
    for kind, name, text in re.findall(SECTION, page):
        if kind == "text":
            cells.append(cell("markdown", f"about-{name}", markdown(text)))
        elif kind == "tools":
            lines = textwrap.indent(text, "    ")
            text = WITH_THE_TOOLS.format(tools=TOOLS, lines=lines)
            cells.append(cell("code", name, text))
        elif kind in ("code", "setup"):
            cells.append(cell("code", name, text, folded=kind == "setup"))
        else:
            is_folded = kind == "folded"
            path = hidden(name) if is_folded else name
            text = f"%%writefile {path}\n{files.pop(name)}"
            cells.append(cell("code", name.replace(".", "-"), text, is_folded))
    if files:
        sys.exit(f"page.md has no cell for {', '.join(files)}")
    return cells


def notebook_text() -> str:
    cells = page_cells(read("../../multi_gpu.cu"), read("../starter.cu"))
    book = {"cells": cells, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 5}
    text = json.dumps(book, indent=1) + "\n"
    if len(text) > LARGEST:
        sys.exit(f"the notebook has {len(text)} bytes, and Kaggle takes {LARGEST}")
    return text


def simulate_example() -> None:
    command = [str(ROOT / "tests/simulate"), "reuse", "--n", "1e6"]
    settings = os.environ | {"SIM_MACHINE": "like=kaggle"}
    (HERE / EXAMPLE).write_bytes(subprocess.check_output(command, env=settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    flag = parser.add_mutually_exclusive_group().add_argument
    flag("--check", action="store_true", help="write nothing, and fail if it is stale")
    flag("--examples", action="store_true", help="first simulate the example again")
    arguments = parser.parse_args()
    if arguments.examples:
        simulate_example()
    if not arguments.check:
        NOTEBOOK.write_text(notebook_text())
    elif not NOTEBOOK.exists() or NOTEBOOK.read_text() != notebook_text():
        sys.exit(f"{NOTEBOOK.name} is stale: run evidence/notebook/make.py")


if __name__ == "__main__":
    main()
