#!/usr/bin/env python3
"""Writes evidence/multi_gpu.ipynb from multi_gpu.cu and the cells beside this file.

With --check it writes nothing, and fails if the notebook is stale.
"""

import argparse
import json
import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
NOTEBOOK = ROOT / "evidence" / "multi_gpu.ipynb"

Cell = dict[str, object]

INTRODUCTION = """\
# One vector add, on more than one GPU

1. Choose the accelerator. **Kaggle:** Settings, Accelerator, *GPU T4 x2*.
   **Colab:** Runtime, Change runtime type, *T4 GPU*. Colab has one GPU, so it checks
   your split but cannot find a best weight.
2. Choose **Run all**. Nothing is downloaded.

The next three cells are set-up: the program, a function that builds and runs it,
and one that plots. You need not edit them. **The exercise** comes after them."""

EXERCISE = """\
## The exercise

The cell below replaces `createShards` in the program. Delete the lines between its
two `worked answer` comments, write your own weighted split, and run all the cells
from there down. `weight` may be empty, so test `if (weight)` first. Shard 0 must then
take the fraction `*weight` of the `n` elements, and the shards must cover every
element exactly once."""

HAND_IN = """\
## Hand in

`transcript.txt` holds your `createShards` and all that the runs above printed,
including the sweep's *Rows to hand in*. Download it from **Output** (Kaggle) or
**Files** (Colab). Add one sentence: did the balance move from 0.50, with copies or
kernel only, and why?

To go further, try `multi_gpu("ownership")` or `multi_gpu("--help")` in a new cell."""

METADATA = {
    "accelerator": "GPU",
    "colab": {"gpuType": "T4"},
    "kaggle": {
        "accelerator": "nvidiaTeslaT4",
        "isGpuEnabled": True,
        "isInternetEnabled": False,
    },
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def markdown(text: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(True)}


def code(text: str, *, folded: bool = False) -> Cell:
    hidden = {"_kg_hide-input": True, "jupyter": {"source_hidden": True}}
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": hidden if folded else {},
        "outputs": [],
        "source": text.rstrip("\n").splitlines(True),
    }


def notebook_text() -> str:
    source = (ROOT / "multi_gpu.cu").read_text()
    pattern = r"^(//[^\n]*\n)*std::vector<Shard> createShards.*?^}\n"
    function = re.search(pattern, source, re.M | re.S)
    if function is None:
        sys.exit("multi_gpu.cu has no createShards")
    cells = [
        markdown(INTRODUCTION),
        code("%%writefile multi_gpu.cu\n" + source, folded=True),
        code((HERE / "cell_runner.py").read_text(), folded=True),
        code((HERE / "cell_plot.py").read_text(), folded=True),
        markdown(EXERCISE),
        code("%%writefile create_shards.cu\n" + function[0]),
        code("multi_gpu()"),
        code('multi_gpu("sweep")\nplot_sweep(runs)'),
        markdown(HAND_IN),
    ]
    book = {
        "cells": [cell | {"id": f"cell-{k}"} for k, cell in enumerate(cells)],
        "metadata": METADATA,
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(book, indent=1) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        NOTEBOOK.write_text(notebook_text())
    elif not NOTEBOOK.exists() or NOTEBOOK.read_text() != notebook_text():
        sys.exit(f"{NOTEBOOK.name} is stale: run evidence/notebook/make.py")


if __name__ == "__main__":
    main()
