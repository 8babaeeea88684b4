"""The balance points, and sweeps that were slowed on purpose."""

import tempfile
import unittest
from pathlib import Path

from common import (
    ALONE,
    ALONE_SLOWED,
    FAILURE,
    FORMAT_2,
    FORMAT_3,
    FUNCTION,
    MAIN,
    NEW_PLAIN,
    NOISY,
    NOT_MEETING,
    ONE_GPU,
    ONE_GPU_SLOWED,
    PLAIN,
    SENTENCE,
    SLOWED,
    THREE_GPUS,
    UNEQUAL,
    between,
    brief,
    edited,
    marked,
    renamed,
    rows_of,
    run_mark,
    write,
)


def balance(row):
    return row["balance_with_copies"], row["balance_kernel_only"]


class Balance(unittest.TestCase):
    def test_from_the_result_line_or_from_under_the_rows(self):
        for sweep, expected in [
            (PLAIN, ("0.50", "0.50")),
            (ONE_GPU, ("0.50", "0.50")),
            (ONE_GPU_SLOWED, ("0.53", "0.86")),
            (UNEQUAL, ("0.56", "0.74")),
            (THREE_GPUS, ("0.36", "0.61")),
            (NEW_PLAIN, ("0.50", "0.50")),
            (ALONE, ("0.50", "0.50")),
            (ALONE_SLOWED, ("0.65", "1.00")),
        ]:
            rows = rows_of(sweep)
            result = sweep[sweep.index("RESULT:") :]
            for text in (sweep, rows, rows[: rows.index("balance point,")] + result):
                row = marked(text)
                self.assertEqual((row["verdict"], balance(row)), ("complete", expected))

    def test_from_older_releases(self):
        moved = edited(FORMAT_3, "meet nearest to 0.50", "meet nearest to 0.62")
        self.assertEqual(balance(marked(moved)), ("0.62", "0.50"))
        self.assertEqual(balance(marked(FORMAT_2)), ("", ""))

    def test_its_rows_and_its_lines_must_fit(self):
        group = between(UNEQUAL, "with copies, weight 0.56", "kernel only, weight")
        for text in (UNEQUAL, rows_of(UNEQUAL)):  # the course asks only for the best
            self.assertEqual(marked(edited(text, group, ""))["verdict"], "complete")
        for before in ("balance with copies ", "point, with copies: ", "weight "):
            row = marked(edited(UNEQUAL, f"{before}0.56", f"{before}0.57"))
            self.assertEqual(row["verdict"], "inconsistent")
            self.assertRegex(row["notes"], "the balance point is not|0.57 is neither")

    def test_shards_that_were_timed_alone_are_checked_too(self):
        rows = rows_of(ALONE)
        line = between(rows, "  shard 1", "\n")
        faster = edited(line, line.split()[2], "0.100")
        for text in (ALONE, rows):
            self.assertEqual(
                marked(edited(text, line, faster))["verdict"], "inconsistent"
            )
            self.assertEqual(marked(edited(text, line, ""))["verdict"], "incomplete")

    def test_no_point_at_which_the_times_met_is_said_in_why(self):
        for sweep, why in [
            (NOISY, "kernel only: too noisy to tell"),
            (NOT_MEETING, "with copies: the times do not meet"),
        ]:
            for text in (sweep, rows_of(sweep), sweep.replace("(too noisy", "(")):
                row = brief(f"{FUNCTION}{text}Sentence: {SENTENCE}")
                self.assertEqual(row["done"], "yes")
                self.assertRegex(row["why"], f"^the balance point, {why};")

    def test_the_summary(self):
        sweeps = {"plain": PLAIN, "unequal": UNEQUAL, "slowed": MAIN + SLOWED}
        sweeps |= {"with noise": NOISY, "with no meeting": NOT_MEETING}
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), {name: renamed(text) for name, text in sweeps.items()})
            summary = run_mark(Path(folder), ".")[2]
        for line in [
            "main runs on two real GPUs: 1",
            "sweeps on two real GPUs: 4",
            "with copies: did not move: 2, moved to 0.56: 1, the times do not meet: 1",
            "kernel only: did not move: 2, moved to 0.74: 1, too noisy to tell: 1",
            "the best weight, with copies: 0.41: 1, 0.71: 1, 0.00: 1, 0.50: 1",
        ]:
            self.assertIn(f"{line}\n", summary)


class Slowed(unittest.TestCase):
    def test_alone_it_is_complete_with_a_note(self):
        for sweep in (
            SLOWED,
            ONE_GPU_SLOWED,
            rows_of(ALONE_SLOWED),
            SLOWED + rows_of(SLOWED),
        ):
            row = brief(f"{FUNCTION}{sweep}Sentence: {SENTENCE}")
            self.assertEqual(row["done"], "check")
            self.assertRegex(row["why"], "^the sweep was slowed")
            self.assertEqual(marked(sweep)["verdict"], "complete")

    def test_slow_1_slows_nothing(self):
        for text in (THREE_GPUS, f"$ ./multi_gpu sweep --slow 1\n{THREE_GPUS}"):
            self.assertEqual(
                brief(f"{FUNCTION}{text}Sentence: {SENTENCE}")["done"], "yes"
            )

    def test_a_plain_sweep_counts_before_it(self):
        for plain in (PLAIN, rows_of(PLAIN), f"$ ./multi_gpu sweep --n 9\n{FAILURE}"):
            for text in (plain + SLOWED, SLOWED + plain):
                self.assertEqual(marked(text), marked(plain))

    def test_nor_can_its_failure_spoil_a_plain_sweep(self):
        stopped = between(SLOWED, "multi_gpu", "  0.30")
        for slowed in (f"$ ./multi_gpu sweep --slow 3\n{FAILURE}", stopped):
            self.assertEqual(marked(PLAIN + slowed)["verdict"], "complete")
