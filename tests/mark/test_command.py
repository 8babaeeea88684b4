"""The command itself: folders, zips, bad files, exit codes, and the class's summary."""

import os
import subprocess
import tempfile
import tracemalloc
import unittest
import zipfile
from pathlib import Path
from unittest import mock

from common import (
    ADD,
    ALONE,
    COMMAND,
    FORMAT_1,
    FORMAT_2,
    SHORT,
    between,
    edited,
    renamed,
    rows_of,
    run_mark,
    sample,
    write,
    zipped,
)
from marking import command_line
from marking.judging import verdict


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_bad_files_get_rows_and_stop_nothing(self):
        write(
            self.folder,
            {"z/good": FORMAT_2, "z/.hidden": "", "=A1": "", "bad.zip": "PK\3\4"},
        )
        os.mkfifo(self.folder / "pipe")
        (self.folder / "loop").symlink_to("loop")
        (self.folder / "dangling").symlink_to("nowhere")
        (self.folder / "z/again").symlink_to(".")
        (self.folder / os.fsdecode(b"z/\xff\n")).touch()
        with open(self.folder / "large", "wb") as large:
            large.truncate(1 << 36)
        with zipfile.ZipFile(self.folder / "class.zip", "w") as archive:
            archive.writestr("one/t.txt", FORMAT_1)
            archive.writestr("__MACOSX/one/._t.txt", "")
            archive.writestr("locked", "")
            archive.getinfo("locked").flag_bits |= 1
            archive.writestr("odd", "", zipfile.ZIP_BZIP2)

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
                "bad.zip": "it is damaged (BadZipFile), so read it by eye",
                "class.zip/locked": "it has a password",
                "class.zip/odd": "it is packed in an unusual way: unpack it first",
                "pipe": "it is not a regular file",
                "loop": "too many levels of symbolic links",
                "dangling": "no such file or directory",
                "large": "it is over the limit of 8 MiB",
            },
        )

    def test_a_zip_with_another_ending_or_none(self):
        inner = zipped({"t.txt": FORMAT_2})
        write(self.folder, {"class": zipped({"a.txt": inner, "b.docx": inner})})
        for flags, last in [((), "/t.txt"), (("--by-student",), "")]:
            rows = run_mark(self.folder, *flags, "class")[1]
            self.assertEqual(
                {name: row["verdict"] for name, row in rows.items()},
                {f"class/{name}{last}": "complete" for name in ("a.txt", "b.docx")},
            )

    def test_a_fault_in_mark_costs_one_row(self):
        write(self.folder, {"a": FORMAT_2, "b": "nothing"})
        hand_ins = command_line.find_hand_ins([str(self.folder)], by_student=False)
        with mock.patch.object(verdict, "faults_in", side_effect=KeyError):
            a, b = (command_line.mark_safely(hand_in).row for hand_in in hand_ins)
        self.assertEqual(a["verdict"], "incomplete")
        self.assertRegex(a["notes"], "KeyError.*read it by eye")
        self.assertIn("no run of multi_gpu", b["notes"])

    def test_a_classs_zip_is_read_a_member_at_a_time(self):
        padded = f'{{"pictures": "{"x" * (1 << 19)}", "cells": []}}'
        with zipfile.ZipFile(self.folder / "class.zip", "w") as archive:
            for k in range(25):
                archive.writestr(f"{k}/book.ipynb", padded)
                archive.writestr(f"{k}/rest.zip", zipped({"t.txt": FORMAT_2 * 5}))
            archive.writestr("0/large.txt", " " * (9 << 20), zipfile.ZIP_DEFLATED)
        self.addCleanup(tracemalloc.stop)
        tracemalloc.start()
        hand_ins = command_line.find_hand_ins([str(self.folder)], by_student=True)
        everyone = list(map(command_line.mark_safely, hand_ins))
        self.assertLess(tracemalloc.get_traced_memory()[1], 5 << 20)
        self.assertEqual([m.row["verdict"] for m in everyone], ["complete"] * 25)
        self.assertIn("large.txt was not read: it is over", everyone[0].row["notes"])

    def test_a_zip_past_the_limits_is_refused(self):
        with zipfile.ZipFile(self.folder / "vast.zip", "w") as archive:
            archive.writestr("t.txt", "")
            archive.infolist()[0].file_size = 5 << 30
        inner = zipped({f"{k}": "" for k in range(2001)})
        write(
            self.folder,
            {
                "many.zip": zipped({f"{k}": "" for k in range(20_001)}),
                "long.zip": zipped({f"{k:060000}": "" for k in range(150)}),
                "outer.zip": zipped({"inner.zip": inner}),
            },
        )
        rows = run_mark(self.folder, *os.listdir(self.folder))[1]
        self.assertIn("over 2000 files", rows.pop("outer.zip/inner.zip")["notes"])
        self.assertEqual(sorted(rows), ["long.zip", "many.zip", "vast.zip"])
        for row in rows.values():
            self.assertIn("over 20000 files or 4096 MiB: unpack it", row["notes"])

    def test_the_columns_only_grow_at_their_end(self):
        write(self.folder, {"a": FORMAT_2})
        self.assertEqual(
            ",".join(run_mark(self.folder, "a")[1]["a"]),
            "file,verdict,name,path,cards,hardware,n,ratio_with_copies,"
            "ratio_kernel_only,best_with_copies,best_kernel_only,prediction_1,"
            "prediction_2,prediction_3,prediction_4,prediction_5,peer,release,"
            "sentence,notes,answer,missing,balance_with_copies,balance_kernel_only",
        )

    def test_exit_codes(self):
        self.assertEqual(run_mark(self.folder)[0], 2)
        self.assertEqual(run_mark(self.folder, ".")[0], 1)
        write(self.folder, {"good": FORMAT_2})
        code, rows, _ = run_mark(self.folder, "absent", "good")
        self.assertEqual((code, list(rows)), (1, ["absent", "good"]))
        with open("/dev/full", "w") as full:
            command = [*COMMAND, str(self.folder)]
            done = subprocess.run(
                command, stdout=full, stderr=subprocess.PIPE, check=False
            )
        self.assertEqual(done.returncode, 3)

    def test_equal_timings_are_noted_across_forms(self):
        write(self.folder, {"a": FORMAT_2, "b": SHORT, "c": FORMAT_1})
        rows = run_mark(self.folder, "a", "b", "c")[1]
        self.assertIn("same timings in the main run as b", rows["a"]["notes"])
        self.assertIn("same timings in the sweep as a", rows["b"]["notes"])
        self.assertNotIn("same timings", rows["c"]["notes"])

    def test_equal_timings_on_one_gpu_unless_the_charts_differ(self):
        line = between(ALONE, "  0.30", "|")
        texts = {
            "whole": ALONE,
            "excerpt": rows_of(ALONE),
            "other": edited(ALONE, line, edited(line, line.split()[2], "0.001")),
        }
        write(self.folder, texts)
        rows = run_mark(self.folder, *texts)[1]
        self.assertEqual(
            [row["notes"].partition("in the sweep as ")[2] for row in rows.values()],
            ["excerpt", "whole, other", "excerpt"],
        )

    def test_one_hand_in_is_no_class(self):
        write(self.folder, {"a": FORMAT_2})
        code, rows, summary = run_mark(self.folder, "a")
        self.assertEqual((code, list(rows), summary), (0, ["a"], ""))

    def test_the_summary_counts_only_real_two_gpu_runs(self):
        contexts = edited(renamed(FORMAT_2), "2 GPUs", "2 contexts on one card", -1)
        others = {
            "simulated": FORMAT_2,
            "named": renamed(FORMAT_2, "Placeholder (one card)"),
            "contexts": contexts,
            "doctored": edited(renamed(FORMAT_2), "1.03      0%", "1.73      0%"),
        }
        for k, run in enumerate(sample("1.1.0-unusual-runs").split("$ ")[1:-1]):
            others[f"not a split of two {k}"] = renamed(f"$ {run}")
        write(self.folder, others)
        _, rows, summary = run_mark(self.folder, *others)
        self.assertIn(
            "main runs on two real GPUs: 0\nsweeps on two real GPUs: 0", summary
        )
        self.assertIn("cannot prove that a transcript is genuine", summary)
        kinds = {row["hardware"] for row in rows.values()}
        self.assertLessEqual({"1 GPU", "3 GPUs", "2 GPUs, shared"}, kinds)
        for name in ("named", "contexts"):
            self.assertEqual(rows[name]["hardware"], "one card as two")
            self.assertIn("not a two-GPU run", rows[name]["notes"])

    def test_the_summary(self):
        unfair = edited(
            edited(ADD, "2x                held", "2x pending"), "494.6", "494.5"
        )
        texts = [FORMAT_2, SHORT, FORMAT_1, unfair + sample("1.1.0-sweep-in-turns")]
        write(self.folder, {f"{k}": renamed(text) for k, text in enumerate(texts)})
        code, _, summary = run_mark(self.folder, ".")
        self.assertEqual(code, 0)
        for line in [
            "hand-ins: 4 (4 complete, 0 incomplete",
            "with nothing missing: 2\n",
            "main runs on two real GPUs: 3\n",
            "within 10% of 2x): held in 2 of 2, pending in 1",
            "1.0x to 1.8x): held in 2 of 3",
            "median ratio, with copies: 1.50 (fair tests: 2)",
            "the balance point, with copies: not shown: 3\n",
            "the best weight, with copies: 0.41: 1, 0.25: 1, none: 1\n",
        ]:
            self.assertIn(line, summary)
