#!/usr/bin/env python3
"""Runs the notebook's cells as plain Python, with the worked answer and PATH's nvcc."""

import argparse
import base64
import html
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

NOTEBOOK = Path(__file__).resolve().parents[2] / "evidence/multi_gpu.ipynb"


def solved_cells() -> dict[str, str]:
    """The text of each code cell, by its id, with the folded answer put in."""
    book = json.loads(NOTEBOOK.read_text())["cells"]
    cells = {cell["id"]: "".join(cell["source"]) for cell in book}
    answer = html.unescape(
        re.findall(r"(?s)<pre><code>(.*?)</", cells["about-answer"])[0]
    )
    answer = "".join(f"    {line}\n" for line in answer.splitlines())
    cells["create_shards-cu"] = re.sub(
        r"(worked answer: begin.*\n)\n", rf"\1{answer}", cells["create_shards-cu"]
    )
    return {name: text for name, text in cells.items() if not name.startswith("about-")}


def run_cell(text: str) -> None:
    """Does what IPython would with each of the notebook's three kinds of cell."""
    first, _, rest = text.partition("\n")
    if first.startswith("%%writefile"):
        Path(first.split()[1]).write_text(rest + "\n", encoding="utf-8")
    elif first.startswith("%%script"):
        subprocess.run(shlex.split(first)[1:], input=rest, encoding="utf-8", check=True)
    else:
        code = re.sub(r"%run (\S+)", r'globals().update(run_path("\1"))', text)
        exec(code, {"run_path": runpy.run_path})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the cells' files and the plots")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    display = sys.modules["IPython.display"] = mock.Mock()

    cells = solved_cells()
    Path("transcript.txt").unlink(missing_ok=True)
    words = cells["hand-in"].replace("Name:", "Name: Placeholder Name")
    cells["hand-in"] = words + "A placeholder: no student wrote this."
    for name, text in cells.items():
        print(f"\n==== the cell {name}", flush=True)
        run_cell(text)
        for shown in display.display_png.call_args_list:
            Path(f"{name}.png").write_bytes(base64.b64decode(shown.args[0]))
        display.reset_mock()
    sys.exit(not Path("transcript.txt").exists())


if __name__ == "__main__":
    main()
