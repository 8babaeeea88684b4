"""Honest runs are complete. Cut, failed and doctored ones are not."""

import re
import unittest

from common import (
    ADD,
    ANSWER,
    FAILURE,
    FORMAT_1,
    FORMAT_2,
    FORMAT_3,
    FORMAT_4,
    HEADER,
    ROOT,
    ROWS,
    SHORT,
    SWEEP,
    UNREAD_NOTE,
    between,
    edited,
    marked,
    sample,
    with_line,
)

PART_ONE = between(ADD, "shard 0:", "(medians") + between(ADD, "peer access,", "predic")


def figures(row):
    return {
        c: row[c] for c in row if c.startswith(("ratio", "best", "pred", "verdict"))
    }


class Formats(unittest.TestCase):
    def test_format_1(self):
        self.assertEqual(
            ",".join(marked(FORMAT_1).values()),
            "complete,,split,2 x Simulated T4,simulated,16777827,1.98,1.99,"
            "0.25,0.50,held,held,did not hold,held,held,yes,1.0.0,,"
            "simulated cards: these are not measurements; untouched exercise: it is "
            "empty, or is the shipped worked answer,,code, sentence,,",
        )

    def test_format_2_whole_and_short(self):
        self.assertEqual(
            ",".join(marked(FORMAT_2).values()),
            "complete,Placeholder Name,split,2 x Simulated T4,simulated,"
            "16777827,1.03,1.98,0.41,0.50,held,held,held,held,did not hold,yes,1.1.0,"
            "The balance moved with copies, because the two cards share one link to "
            f"the host.,simulated cards: these are not measurements,{ANSWER},,,",
        )
        self.assertEqual(marked(SHORT), marked(FORMAT_2))

    def test_format_3(self):
        row = marked(FORMAT_3)
        self.assertEqual((row["verdict"], row["missing"]), ("complete", ""))
        self.assertEqual(row["notes"], "simulated cards: these are not measurements")
        self.assertIn(f"name: {row['name']}\nsentence: {row['sentence']}\n", FORMAT_3)
        self.assertIn(f"| best with copies {row['best_with_copies']} |", FORMAT_3)
        ratio = re.search(r"split, kernel only +\S+ +\S+ +(\S+)", FORMAT_3)[1]
        self.assertEqual(row["ratio_kernel_only"], ratio)

    def test_the_top_of_format_3_gives_notes(self):
        for label, value in [("edited cells", "a.cu, b.cu"), ("still missing", "a; b")]:
            row = marked(with_line(FORMAT_3, label, value))
            self.assertIn(f"{label}: {value}", row["notes"])
            self.assertEqual(row | {"notes": ""}, marked(FORMAT_3) | {"notes": ""})

    def test_a_newer_format_is_named(self):
        self.assertEqual(
            marked(edited(FORMAT_4, "format 4", "format 7")), marked(FORMAT_4)
        )
        row = marked(edited(FORMAT_4, "format 4", "format 8"))
        self.assertIn("format 8 is newer", row["notes"])


class Honest(unittest.TestCase):
    def assert_complete(self, text):
        row = marked(text)
        self.assertEqual(row["verdict"], "complete", row["notes"])
        return row

    def test_the_rows_and_their_result_line_are_enough(self):
        old_rows = FORMAT_1[FORMAT_1.index("Rows to hand in") :]
        for text, best in [(ROWS, "0.41"), (old_rows, "0.25"), (SWEEP, "0.41")]:
            row = self.assert_complete(text)
            self.assertEqual(row["best_with_copies"], best)
            self.assertEqual(row["best_kernel_only"], "0.50")
            self.assertEqual((row["n"], row["ratio_kernel_only"]), ("1000003", ""))
            self.assertEqual(row["missing"], "code, sentence")

    def test_the_main_run_fills_its_columns_wherever_it_is(self):
        for text in (ADD + ROWS, ROWS + ADD, SWEEP + ADD, FORMAT_2 + ROWS):
            self.assertEqual(figures(marked(text)), figures(marked(FORMAT_2)))

    def test_none_of_the_programs_prose_is_needed(self):
        text = re.sub(
            r"(?m)^(the balance|closer|The times|\(|Each|  (?!start)[a-z]+ [a-z]).*",
            "",
            FORMAT_2,
        )
        text = re.sub(r"(?m)^  0\.\d[1-9] .*\n", "", text)
        text = edited(
            text, "best weight, with", "Other words,\nover lines.\nbest weight, with"
        )
        self.assertEqual(marked(text), marked(FORMAT_2))

    def test_predictions_are_the_programs_own(self):
        row = self.assert_complete(
            edited(FORMAT_2, "2x                held", "2x pending")
        )
        self.assertEqual(row["prediction_2"], "pending")

    def test_unusual_runs(self):
        for name in ("1.0.0-unusual-runs", "1.1.0-unusual-runs"):
            runs = sample(name).split("$ ")[1:]
            self.assertGreater(len(runs), 5)
            for run in runs:
                with self.subTest(name + run[:60]):
                    self.assert_complete(
                        f"$ {run}" + (ADD if "| sweep |" in run else ROWS)
                    )
                    if "| sweep |" in run:
                        self.assert_complete(run[run.index("Rows to hand in") :])

    def test_the_recorded_runs_on_hardware(self):
        for folder, main, hardware in [
            ("h100", "add.txt", "1 GPU"),
            ("h100", "rehearsal.txt", "1 GPU"),
            ("h100-two-contexts-cuda-13.0", "add.txt", "one card as two"),
        ]:
            files = [ROOT / "evidence" / folder / name for name in (main, "sweep.txt")]
            text = "".join(file.read_text() for file in files)
            # They are runs of the unedited file. A student's would lack these words.
            own = re.sub(r"note: this run used .*| \| worked answer", "", text)
            row = self.assert_complete(own)
            self.assertEqual(row["hardware"], hardware)
            self.assertNotEqual(row["ratio_kernel_only"], "")

    def test_runs_from_two_kinds_of_machine(self):
        row = self.assert_complete(ADD.replace("Simulated", "Placeholder") + SWEEP)
        self.assertEqual(row["hardware"], "2 GPUs (sweep: simulated)")
        self.assertIn("different machines", row["notes"])

    def test_what_does_not_count(self):
        reuse = (
            f"$ ./multi_gpu reuse\n{HEADER}whole array, kernel x4 1.0 2.0 1.00 0%\n"
            "split, kernel x4 9.0 9.0 9.00 0%\nRESULT: PASS | reuse | split | more\n"
        )
        for extra in [
            f"$ ./multi_gpu --n 1e11\n{FAILURE}",
            f"$ ./multi_gpu swep\n{FAILURE}",
            f"$ ./multi_gpu reuse\n{FAILURE}",
            "$ ./multi_gpu --help\n",
            reuse,
            PART_ONE,
            PART_ONE + "RESULT: FAIL | a cause\n",
        ]:
            with self.subTest(extra[:30]):
                self.assertEqual(
                    figures(marked(FORMAT_2 + extra)), figures(marked(FORMAT_2))
                )
                if "--n" not in extra:  # that is a main run, where there is no other
                    self.assertEqual(
                        figures(marked(ROWS + extra)), figures(marked(ROWS))
                    )
        self.assertEqual(marked(PART_ONE)["verdict"], "incomplete")
        self.assertEqual(marked(PART_ONE + ROWS), marked(ROWS))

    def test_the_notebooks_example_is_nobodys_run(self):
        page = f"simulated example begins\n{SWEEP}simulated example ends\n{ADD}"
        self.assertIn("the sweep is missing", marked(page)["notes"])


class NotComplete(unittest.TestCase):
    def assert_marked(self, text, verdict, note):
        row = marked(text)
        self.assertEqual(row["verdict"], verdict, row["notes"])
        self.assertIn(note, row["notes"])
        return row

    def test_cut_at_any_point(self):
        for text in (FORMAT_1, FORMAT_2, SHORT, FORMAT_3, FORMAT_4):
            last = text.index("device 1", text.rindex("Rows to hand in"))
            for cut in range(40, last, 97):
                row = marked(text[:cut])
                self.assertEqual(row["verdict"], "incomplete", cut)
                self.assertIn("rows", row["missing"])
        # From there on, the rows with no copies are whole, and they are enough.
        enough = ROWS.index("with copies, weight 0.41") + 1
        too_late = ROWS.index("kernel only, weight") + 1
        for cut in range(ROWS.index("with copies") + 1, len(ROWS), 13):
            verdict = "complete" if enough <= cut < too_late else "incomplete"
            self.assertEqual(marked(ROWS[cut:])["verdict"], verdict, cut)

    def test_a_piece_lost_from_the_middle(self):
        for first, after, run in [
            ("with copies, weight 0.41", "kernel only, weight", "sweep"),
            ("with copies, weight 0.50", "with copies, weight 0.41", "sweep"),
            ("  device 1                          0.850", "  start", "sweep"),
            ("  device 1                         16.337", "  start", "main run"),
        ]:
            with self.subTest(first):
                text = edited(FORMAT_2, between(FORMAT_2, first, after), "")
                self.assert_marked(text, "incomplete", f"{UNREAD_NOTE} the {run}")

    def test_a_run_older_than_the_last_edit(self):
        old = "1000003\n(this run is older than the last edit)\n"
        text = edited(FORMAT_2, "--n 1000003\n", f"--n {old}")
        row = self.assert_marked(text, "incomplete", "the sweep is older")
        self.assertEqual(row["missing"], "rows")

    def test_failures(self):
        self.assert_marked(FAILURE, "failed", "a run failed: a cause")
        self.assert_marked(ADD + FAILURE, "failed", "a run failed: a cause")
        self.assert_marked(f"{ROWS}$ ./multi_gpu\n{FAILURE}", "failed", "the main")
        self.assert_marked(f"$ ./multi_gpu sweep\n{FAILURE}", "failed", "the sweep")

    def test_a_bare_run_is_known_by_what_it_printed(self):
        cut = between(ADD, "multi_gpu", "Path ")
        self.assert_marked(cut + SWEEP, "incomplete", f"{UNREAD_NOTE} the main run")
        cut = between(SWEEP, "multi_gpu", "  0.30") + "RESULT: FAIL | a cause"
        self.assert_marked(ADD + cut, "failed", "the sweep failed: a cause")
        refused = (
            f"{ADD}{HEADER}createShards was given n 9, devices 0,1 and weight 0.5\n"
            "  shard 0: device 0, begin 0, count 10\nRESULT: FAIL | a cause"
        )
        row = self.assert_marked(refused, "failed", "a run failed: a cause")
        self.assertEqual(row["ratio_kernel_only"], "1.98")

    def test_doctored(self):
        for before, after, note in [
            ("add | split", "add | fallback", "the path is both"),
            ("2 x Simulated T4", "2 x Tesla T4", "GPUs that the run does not list"),
            ("count 8388913", "count 8388912", "do not cover"),
            ("begin 8388914", "begin 8388913", "do not cover"),
            ("shard 1: device 1", "shard 1: device 0", "not on the GPUs"),
            ("all 16777827", "all 16777828", "n is both"),
            ("1.03      0%", "1.73      0%", "has the ratio 1.73"),
            ("505.0", "515.0", "cannot be 515.0 GB/s"),
            ("253.5", "263.5", "cannot be 263.5 GB/s"),
            ("3.427       9.8", "3.427       9.9", "cannot be 9.9 GB/s"),
            ("16.337       6.2", "16.350       6.2", "not the time of its slowest"),
            ("5.333       6.3", "5.353       6.3", "not the sum of its legs"),
            ("700003", "700002", "counts at weight 0.30 do not add up"),
            ("best with copies 0.41", "best with copies 0.50", "not 0.50 throughout"),
            ("14.1            1.14", "14.1            1.41", "has the ratio 1.41"),
            ("0.670       7.3", "0.670       9.3", "do not add up to n"),
        ]:
            with self.subTest(after):
                self.assert_marked(
                    edited(FORMAT_2, before, after), "inconsistent", note
                )
        doctored = edited(ROWS, "0.670", "0.570")
        self.assert_marked(doctored, "inconsistent", "the sweep")
        self.assert_marked(FORMAT_2 + doctored, "inconsistent", "does not count")
