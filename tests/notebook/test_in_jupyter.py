"""Runs the notebook in a real Jupyter kernel, with the simulator as its nvcc.

It needs nbclient, ipykernel and matplotlib, so .ci/run calls it and tests/run does
not. The plots are left in .build/plots, to be looked at.
"""

import base64
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

ROOT = Path(__file__).resolve().parents[2]
SOURCE, EXERCISE, LESSON, SWEEP = 1, 5, 6, 7  # the cells


class InJupyter(unittest.TestCase):
    def setUp(self):
        self.book = nbformat.read(ROOT / "evidence/multi_gpu.ipynb", as_version=4)
        self.cells = self.book.cells
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_all(self, machine="", **options):
        path = f"{ROOT / 'tests/simulator'}:{os.environ['PATH']}"
        with mock.patch.dict(os.environ, PATH=path, SIM_MACHINE=machine):
            NotebookClient(self.book, timeout=1200, **options).execute(cwd=self.folder)

    def edit(self, cell, before, after):
        self.assertIn(before, self.cells[cell].source)
        self.cells[cell].source = self.cells[cell].source.replace(before, after)

    def use_a_small_n(self):
        self.edit(LESSON, "multi_gpu()", 'multi_gpu("--n 1e5")')
        self.edit(SWEEP, '"sweep"', '"sweep --n 1e5"')

    def printed(self, cell):
        return "".join(each.get("text", "") for each in self.cells[cell].outputs)

    def keep_plot(self, name):
        picture = self.cells[SWEEP].outputs[-1].data["image/png"]
        plots = ROOT / ".build/plots"
        plots.mkdir(parents=True, exist_ok=True)
        (plots / f"simulated-{name}.png").write_bytes(base64.b64decode(picture))

    def test_two_cards_as_shipped(self):
        nbformat.validate(self.book)
        self.run_all("link=12,4")
        transcript = (self.folder / "transcript.txt").read_text()
        self.assertIn("createShards(", transcript)
        self.assertIn("RESULT: PASS | add | split | 2 x Simulated T4", transcript)
        self.assertIn("best weight, with copies: 0.75", transcript)
        self.assertIn(self.printed(SWEEP), transcript)
        written = (self.folder / "multi_gpu.cu").read_text()
        self.assertEqual(written, (ROOT / "multi_gpu.cu").read_text())
        self.keep_plot("two-cards")

    def test_one_card(self):
        self.use_a_small_n()
        self.run_all("gpus=T4")
        self.assertIn("RESULT: PASS | add | fallback", self.printed(LESSON))
        self.assertIn("no best weight was measured", self.printed(SWEEP))
        self.keep_plot("one-card")

    def test_a_broken_source_stops_the_notebook(self):
        self.edit(SOURCE, "kRuns = 9;", "kRuns = 9")
        with self.assertRaisesRegex(CellExecutionError, "The build failed"):
            self.run_all()
        self.assertRegex(self.printed(LESSON), r"multi_gpu.cu:\d+.*error")
        self.assertEqual(self.cells[SWEEP].outputs, [])

    def test_the_students_function_is_the_one_that_runs(self):
        self.use_a_small_n()
        self.edit(EXERCISE, "*weight *", "0.5 *")
        with self.assertRaisesRegex(CellExecutionError, "exit code 1"):
            self.run_all()
        self.assertIn("createShards gave shard 0", self.printed(SWEEP))

    def test_a_stale_binary_never_runs(self):
        self.use_a_small_n()
        broken = self.cells[EXERCISE].source.replace("return shards;", "return")
        again = [broken, 'multi_gpu("devices")', 'multi_gpu("devices")']
        self.cells[SWEEP:] = [nbformat.v4.new_code_cell(each) for each in again]
        self.run_all(allow_errors=True)
        self.assertIn("RESULT: PASS", self.printed(LESSON))
        for cell in (-2, -1):
            self.assertRegex(self.printed(cell), r"create_shards.cu:\d+.*error")
            self.assertNotIn("RESULT", self.printed(cell))
        self.assertFalse((self.folder / "transcript.txt").exists())


if __name__ == "__main__":
    unittest.main()
