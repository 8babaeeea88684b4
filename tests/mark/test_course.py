"""The hand-in as the course words it: the rows at 0.50 and at the best weight."""

import re
import unittest

from cells import code, exercise, saved, text
from common import (
    AT_BEST,
    AT_HALF,
    FAILURE,
    FORMAT_3,
    FUNCTION,
    LATE_FAILURE_NOTE,
    MAIN,
    ONE_GPU,
    ONE_GPU_SLOWED,
    PLAIN,
    SENTENCE,
    SLOWED,
    THREE_GPUS,
    UNEQUAL,
    UNREAD_NOTE,
    between,
    brief,
    edited,
    marked,
    renamed,
    rows_of,
    runs_in,
)

EQUAL, HALF, BEST, HALF_ON_ONE, REFUSED, UNFINISHED = runs_in("part-1-runs")
COPIES = between(rows_of(PLAIN), "with copies, weight", "kernel only, weight")


def without(pattern, rows):
    return re.sub(rf"(?m)^.*{pattern}.*\n", "", rows)


def split_of(run):
    return between(run, "split, with copies", "whole array, kernel only")


class Case(unittest.TestCase):
    def assert_marked(self, rows, verdict, note=""):
        row = marked(f"{FUNCTION}{rows}\nSentence: {SENTENCE}")
        self.assertEqual(row["verdict"], verdict, row["notes"])
        self.assertIn(note, row["notes"])
        if verdict in ("complete", "incomplete"):
            self.assertEqual(row["missing"], "" if verdict == "complete" else "rows")
        return row


class BareRows(Case):
    def test_they_are_complete_with_a_note(self):
        sweeps = (PLAIN, SLOWED, ONE_GPU, ONE_GPU_SLOWED, UNEQUAL, THREE_GPUS)
        for rows in [
            *map(rows_of, sweeps),
            COPIES,
            f"{COPIES}(I think that one GPU slowed the other.)",
            without("start to finish", COPIES),
            COPIES[: COPIES.index("with copies, weight 0.41")],
            f"$ ./multi_gpu sweep\n{COPIES}",
            rows_of(PLAIN) + rows_of(UNEQUAL),
            COPIES + between(SLOWED, "with copies, weight 0.50", "balance point, with"),
        ]:
            with self.subTest(rows):
                row = self.assert_marked(rows, "complete")
                self.assertEqual(row["notes"], "the hardware is not shown")

    def test_to_show_more_is_no_worse(self):
        for rows in [
            COPIES + PLAIN[PLAIN.index("RESULT:") :],
            PLAIN[: PLAIN.index("RESULT:")],
            MAIN + COPIES,
        ]:
            self.assert_marked(rows, "complete", "simulated cards")

    def test_too_few(self):
        for rows in [
            COPIES[COPIES.index("with copies, weight 0.41") :],
            without("device 1", COPIES),
            without("device", COPIES),
            between(rows_of(THREE_GPUS), "with copies", "  device 2"),
        ]:
            self.assert_marked(rows, "incomplete", UNREAD_NOTE)

    def test_they_are_checked_too(self):
        for before, after in [("14.1", "15.1"), ("1.14", "1.41"), ("0.669", "0.569")]:
            self.assert_marked(edited(COPIES, before, after), "inconsistent")

    def test_a_sweep_counts_before_a_quotation_from_it(self):
        for extra in (rows_of(PLAIN), without("device 1", COPIES)):
            self.assertEqual(marked(PLAIN + extra), marked(PLAIN))

    def test_what_the_program_says_under_them_is_no_sentence(self):
        under_chart = between(PLAIN, "balance point, kernel only", "RESULT:")
        for rows in [
            *map(rows_of, (PLAIN, ONE_GPU)),
            under_chart,
        ]:
            rows = rows.rstrip() + "\n"
            quoted = re.sub("(?m)^", "> ", rows)
            for pasted in (rows, quoted, re.sub("(?m)^ +", "", rows)):
                row = brief(FUNCTION + pasted)
                self.assertEqual((row["done"], row["sentence"]), ("no", ""), row)
            self.assertEqual(marked(rows + SENTENCE)["sentence"], SENTENCE)
            indented = f"{rows}  Sentence: {SENTENCE}"
            self.assertEqual(marked(indented)["sentence"], SENTENCE)

    def test_in_a_cell_that_the_student_added(self):
        self.assertEqual(saved(text(COPIES))["verdict"], "complete")
        self.assertEqual(saved(text(COPIES, "about-rows"))["verdict"], "incomplete")
        page = f"%%writefile a.cu\n%%writefile b.cu\nFor example:\n{COPIES}"
        self.assertEqual(marked(page)["verdict"], "incomplete")


class ByHand(Case):
    def test_runs_at_several_weights(self):
        for runs, weights in [
            (AT_HALF + AT_BEST, "0.41, 0.5"),
            (AT_HALF, "0.5"),
            (MAIN + AT_BEST, "0.41"),
            (BEST + HALF, "0.41, 0.5"),
            (HALF, "0.5"),
            (HALF_ON_ONE, "0.5"),
            (EQUAL + BEST, "0.41"),
            (without("PASS", HALF + BEST), "0.41, 0.5"),
            (split_of(AT_HALF) + AT_HALF[AT_HALF.index("RESULT") :], "0.5"),
            (f"$ ./multi_gpu --weight 0.50\n{split_of(AT_HALF)}", "0.50"),
            (SLOWED + AT_HALF, "0.5"),
            (AT_HALF + without("device 1", split_of(BEST)), "0.5"),
            (UNFINISHED + AT_HALF, "0.5"),
            (f"{HALF}$ ./multi_gpu sweep\n{REFUSED}", "0.5"),
        ]:
            with self.subTest(runs[:80], weights=weights):
                row = self.assert_marked(runs, "complete")
                self.assertIn(
                    f"swept by hand, with the weight at {weights}",
                    row["notes"].split("; "),
                )

    def test_only_their_per_device_rows(self):
        splits = f"At 0.50:\n{split_of(HALF)}At my best:\n{split_of(BEST)}"
        for rows in (splits, without("(split|start)", splits)):
            self.assert_marked(rows, "complete", "swept by hand; the hardware is not")
        self.assert_marked(split_of(HALF), "incomplete", "mark cannot read whole")

    def test_shards_on_one_gpu_that_an_earlier_release_ran_together(self):
        split = split_of(HALF_ON_ONE)
        for runs in (
            HALF_ON_ONE,
            f"weight: 0.5\n{split}",
            "weight: 0.5\n" + without("split", split),
        ):
            row = brief(f"{FUNCTION}{runs}\nSentence: {SENTENCE}")
            self.assertEqual(row["done"], "yes")
            self.assertIn("their times cannot be compared", row["why"])
        self.assertNotIn("compared", marked(HALF)["notes"])

    def test_only_shards_on_one_gpu_add_up_to_their_split(self):
        rows = "weight: 0.5\nsplit, with copies {} 1.00 0%\n"
        rows += "  X 0 1.000 6.0 0%\n  X 1 1.000 6.0 0%\n"
        for label, figures, verdict in [
            ("shard", "2.000 6.0", "complete"),
            ("shard", "1.500 8.0", "inconsistent"),
            ("device", "2.000 6.0", "inconsistent"),
        ]:
            row = self.assert_marked(rows.format(figures).replace("X", label), verdict)
            self.assertNotIn("compared", row["notes"])

    def test_the_true_reason_for_incomplete(self):
        for runs in (EQUAL, EQUAL + EQUAL, MAIN):
            self.assert_marked(runs, "incomplete", "no run used a weight")
        for runs in (BEST, AT_BEST):
            self.assert_marked(runs, "incomplete", "no run is at the weight 0.50")

    def test_part_one_fills_the_columns(self):
        columns = ("path", "cards", "hardware", "n", "ratio_kernel_only")
        for run, expected in [
            (HALF, "split,2 x Placeholder T4,2 GPUs,200000,1.61"),
            (HALF_ON_ONE, "rehearsal,1 x Placeholder T4,1 GPU,200000,1.61"),
        ]:
            row = marked(renamed(run))
            self.assertEqual(",".join(row[column] for column in columns), expected)

    def test_a_failure_among_them(self):
        self.assert_marked(UNFINISHED, "failed", "failed: createShards is unfinished")
        ignored = edited(FAILURE, "a cause", "the weight was ignored")
        for runs in (UNFINISHED + HALF, ignored + AT_HALF, FAILURE + AT_HALF):
            self.assert_marked(runs, "complete", "another run failed")
        failure = f"$ ./multi_gpu sweep\n{FAILURE}"
        for runs in (HALF + UNFINISHED, failure + AT_HALF):
            self.assert_marked(runs, "complete", LATE_FAILURE_NOTE)

    def test_doctored(self):
        for runs in [
            edited(AT_BEST, "| weight 0.41", "| weight 0.5"),
            edited(BEST, "weight: 0.41", "weight: 0.5") + BEST,
            edited(HALF, "312.2", "412.2"),
        ]:
            self.assert_marked(runs, "inconsistent")

    def test_what_part_one_says_is_no_sentence(self):
        for runs in (HALF + BEST, HALF_ON_ONE, REFUSED + HALF, UNFINISHED + HALF):
            row = brief(FUNCTION + runs)
            self.assertEqual((row["done"], row["sentence"]), ("no", ""), row)
            for parts in [(SENTENCE, runs), (runs, SENTENCE)]:
                self.assertEqual(marked("\n".join(parts))["sentence"], SENTENCE)

    def test_in_a_students_own_notebook(self):
        row = saved(exercise(FUNCTION), code(2, HALF), code(3, BEST))
        self.assertEqual((row["verdict"], row["missing"]), ("complete", "sentence"))

    def test_the_notebooks_hand_in_still_needs_its_sweep(self):
        runs = between(FORMAT_3, "$ ./multi_gpu", "end of hand-in")
        row = marked(edited(FORMAT_3, runs, f"$ ./multi_gpu --weight 0.5\n{AT_HALF}"))
        self.assertEqual((row["verdict"], row["missing"]), ("incomplete", "rows"))
