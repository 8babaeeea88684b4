"""Of several runs of one lesson, the last that passed and was not slowed counts."""

import unittest

from common import (
    AT_BEST,
    FAILURE,
    FUNCTION,
    LATE_FAILURE_NOTE,
    MAIN,
    PLAIN,
    SENTENCE,
    SLOWED,
    UNEQUAL,
    between,
    brief,
    edited,
    marked,
    rows_of,
)

SWEEP = f"$ ./multi_gpu sweep\n{PLAIN}"
FAILED_SWEEP = f"$ ./multi_gpu sweep\n{FAILURE}"


class Counting(unittest.TestCase):
    def test_the_last_sweep_whatever_its_flags(self):
        stopped = between(PLAIN, "multi_gpu", "Rows to hand in")
        for last in (f"$ ./multi_gpu sweep --n 2e5\n{UNEQUAL}", rows_of(UNEQUAL)):
            for after in ("", SLOWED, stopped, FAILED_SWEEP):
                row = marked(SWEEP + last + after)
                self.assertEqual(row["balance_with_copies"], "0.56")
        self.assertEqual(marked(UNEQUAL + SWEEP)["balance_with_copies"], "0.50")

    def test_the_last_main_run_whatever_its_flags(self):
        runs = f"$ ./multi_gpu\n{MAIN}$ ./multi_gpu --weight 0.41\n{AT_BEST}"
        self.assertNotEqual(marked(MAIN + SWEEP), marked(AT_BEST + SWEEP))
        self.assertEqual(marked(runs + SWEEP), marked(AT_BEST + SWEEP))

    def test_a_failure_is_a_doubt_until_a_run_like_it_passes(self):
        no_room = edited(FAILED_SWEEP, "a cause", "device 0 has 9 MiB free")
        for runs, done in [
            (SWEEP + FAILED_SWEEP, "check"),
            (SWEEP + FAILURE, "check"),
            (SWEEP + FAILURE + MAIN, "check"),
            (FAILED_SWEEP + SWEEP, "yes"),
            (FAILURE + rows_of(PLAIN), "yes"),
            (SWEEP + no_room, "yes"),
            (f"{SWEEP}$ ./multi_gpu reuse\n{FAILURE}", "yes"),
        ]:
            row = brief(f"{FUNCTION}{runs}\nSentence: {SENTENCE}")
            self.assertEqual(row["done"], done, runs)
            note = LATE_FAILURE_NOTE if done == "check" else "another run failed"
            self.assertIn(note, row["why"])
