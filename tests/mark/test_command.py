"""The command itself: folders, bad files, exit codes, and the class's summary."""

import os
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

from common import COMMAND, NEW, OLD, SHORT, edited, run_mark, sample


def renamed(text, card="Placeholder Card"):
    """mark tells simulated cards by name, so this makes a sample count as real."""
    return edited(text, "Simulated T4", card, -1)


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)

    def test_bad_files_get_rows_and_stop_nothing(self):
        self.write({"z/good": NEW, "z/.hidden": "", "=A1": "", "bad.zip": "PK\3\4"})
        os.mkfifo(self.folder / "pipe")
        (self.folder / "loop").symlink_to("loop")
        (self.folder / "dangling").symlink_to("nowhere")
        (self.folder / "z/again").symlink_to(".")
        (self.folder / os.fsdecode(b"z/\xff\n")).touch()
        with open(self.folder / "large", "wb") as large:
            large.truncate(1 << 36)
        with zipfile.ZipFile(self.folder / "class.zip", "w") as archive:
            archive.writestr("one/t.txt", OLD)
            archive.writestr("__MACOSX/one/._t.txt", "")

        code, rows, _ = run_mark(self.folder, *os.listdir(self.folder))
        self.assertEqual(code, 0)
        for name in ("z/good", "class.zip/one/t.txt"):
            self.assertEqual(rows.pop(name)["verdict"], "complete")
        self.assertEqual(
            {
                name: row["notes"].removeprefix("not read: ")
                for name, row in rows.items()
            },
            {
                "'=A1": "it is empty",
                "z/??": "it is empty",
                "bad.zip": "it is a damaged zip",
                "pipe": "it is not a regular file",
                "loop": "too many levels of symbolic links",
                "dangling": "no such file or directory",
                "large": "it is over the limit of 8 MiB",
            },
        )

    def test_exit_codes(self):
        self.assertEqual(run_mark(self.folder)[0], 2)
        self.assertEqual(run_mark(self.folder, ".")[0], 1)
        self.write({"good": NEW})
        code, rows, _ = run_mark(self.folder, "absent", "good")
        self.assertEqual((code, list(rows)), (1, ["absent", "good"]))
        with open("/dev/full", "w") as full:
            command = [*COMMAND, str(self.folder)]
            done = subprocess.run(
                command, stdout=full, stderr=subprocess.PIPE, check=False
            )
        self.assertEqual(done.returncode, 3)

    def test_equal_timings_are_noted_across_forms(self):
        self.write({"a": NEW, "b": SHORT, "c": OLD})
        rows = run_mark(self.folder, "a", "b", "c")[1]
        self.assertIn("same timings in the main run as b", rows["a"]["notes"])
        self.assertIn("same timings in the sweep as a", rows["b"]["notes"])
        self.assertNotIn("same timings", rows["c"]["notes"])

    def test_the_summary_counts_only_real_two_gpu_runs(self):
        contexts = edited(renamed(NEW), "2 GPUs", "2 contexts on one card", -1)
        others = {
            "simulated": NEW,
            "named": renamed(NEW, "Placeholder (one card)"),
            "contexts": contexts,
            "doctored": edited(renamed(NEW), "1.03      0%", "1.73      0%"),
        }
        for k, run in enumerate(sample("1.1.0-unusual-runs").split("$ ")[1:-1]):
            others[f"not a split of two {k}"] = renamed(f"$ {run}")
        self.write(others)
        _, rows, summary = run_mark(self.folder, *others)
        self.assertIn(
            "main runs on two real GPUs: 0\nsweeps on two real GPUs: 0", summary
        )
        self.assertIn("cannot prove that a transcript is genuine", summary)
        for name in ("named", "contexts"):
            self.assertEqual(rows[name]["hardware"], "one card as two")
            self.assertIn("not a two-GPU run", rows[name]["notes"])

        self.write({"a": renamed(NEW), "copy": renamed(SHORT), "b": renamed(OLD)})
        summary = run_mark(self.folder, ".")[2]
        for line in [
            "main runs on two real GPUs: 2",
            "within 10% of 2x): held in 2 of 2",
            "1.0x to 1.8x): held in 1 of 2",
            "median ratio, with copies: 1.50 (fair tests: 2)",
            "the balance, kernel only: did not move: 2",
        ]:
            self.assertIn(line, summary)
