#!/usr/bin/env python3
"""Writes evidence/multi_gpu.ipynb from multi_gpu.cu and the files beside this one."""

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
from tool_cells import HIDDEN, digest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
NOTEBOOK = ROOT / "evidence" / "multi_gpu.ipynb"
EXAMPLE = "simulated_reuse.txt"
LARGEST = 1_000_000  # bytes: Kaggle refuses more

BUILD = 'nvcc -std=c++17 -O3 -arch=sm_75 "$@"'
# The modules that are joined into each of the two cells of tools.
FIRST_TOOLS = ["tool_cells", "tool_errors", "tool_build", "tool_attempt"]
TOOLS = ["tool_runs", "tool_plots", "tool_measure", "tool_hand_in"]
SECTION = r"(?s)<!-- (text|code|setup|shown|folded) (\S+) -->\n(.*?)(?=<!--|\Z)"
# Some hosts show each line break, so a paragraph must be one line.
WRAPPED = r"(?s)(<pre>.*?</pre>|```.*?```)|(?<=[^\n])\n *(?=[\w*`(\[]|<code>)(?!\d\. )"

# A host deletes the notebook's files overnight, and leaves only the cells.
IF_THE_TOOLS_ARE_HERE = """\
import os
if os.path.exists("{tools}"):
{lines}else:
    print("{gone}")"""
GONE = "The files are not here. Choose Run all, which measures everything again."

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


def joined(modules: list[str]) -> str:
    """The modules as one file. What they need of the others is in first_tools."""
    text = "\n\n".join(read(f"{module}.py") for module in modules)
    own_imports = rf"(?m)^from (?:{'|'.join(modules)}) import (?:\([^)]*\)|.*)\n"
    text = re.sub(own_imports, "", text)
    return re.sub(r"(?m)^from tool_\w+ import", "from first_tools import", text)


def saved_files(source: str) -> dict[str, str]:
    """The text of each cell that begins with %%writefile, by the path that it saves."""
    program = cuts.files(source) | {"build.sh": BUILD}
    shipped = {name: digest(text) for name, text in program.items()}
    first_tools = joined(FIRST_TOOLS).replace(
        "SHIPPED: dict[str, str] = {}", f"SHIPPED = {json.dumps(shipped, indent=4)}"
    )
    tools = joined(TOOLS).replace(
        "LESSONS: list[str] = []", f"LESSONS = {json.dumps(cuts.lessons(source))}"
    )
    # evidence/mark skips all that is between the first line and the last.
    example = f"simulated example begins\n{read(EXAMPLE)}simulated example ends"
    files = program | {
        "attempt_main.cu": read("attempt_main.cu"),
        "first_tools.py": first_tools,
        "tools.py": tools,
        EXAMPLE: example,
    }
    return {"starter.cu": read("../starter.cu")} | {
        name if name in cuts.SHOWN else f"{HIDDEN}/{name}": text
        for name, text in files.items()
    }


def guarded(code: str) -> str:
    """A cell that loads the tools says what to do if they are not there."""
    if loads := re.match(r"%run (\S+)", code):
        lines = textwrap.indent(code, "    ")
        return IF_THE_TOOLS_ARE_HERE.format(tools=loads[1], lines=lines, gone=GONE)
    return code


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


def page_cells(source: str) -> list[Cell]:
    answer = textwrap.dedent(cuts.answer(source)).rstrip()
    page = read("page.md").replace("{answer}", html.escape(answer))
    page = page.replace("{hints}", cuts.hints(source))
    page = page.replace("{gone}", GONE)
    page = page.replace("{first cell}", read("first_cell.py"))
    files, cells = saved_files(source), []
    for kind, name, text in re.findall(SECTION, page):
        if kind == "text":
            cells.append(cell("markdown", f"about-{name}", markdown(text)))
        elif kind in ("code", "setup"):
            cells.append(cell("code", name, guarded(text), folded=kind == "setup"))
        else:
            text = f"%%writefile {name}\n{files.pop(name)}"
            cell_id = Path(name).name.replace(".", "-")
            cells.append(cell("code", cell_id, text, folded=kind == "folded"))
    if files:
        sys.exit(f"page.md has no cell for {', '.join(files)}")
    return cells


def notebook_text() -> str:
    cells = page_cells((ROOT / "multi_gpu.cu").read_text(encoding="utf-8"))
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
