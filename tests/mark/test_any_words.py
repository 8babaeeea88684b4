"""Whatever a student writes under the label is shown, and is never judged as output.

The lines and the layouts are drawn at random, from a fixed seed.
"""

import random
import unittest

from common import (
    ALONE,
    AT_BEST,
    FUNCTION,
    NEW_MAIN,
    NEW_PLAIN,
    PART_ONE,
    SENTENCE,
    WORKED_SWEEP,
    edited,
    marked,
    rows_of,
)
from marking.reporting.sheet import COLUMNS

SEED, CASES = 91, 300
# These can be told from code and from output wherever they stand.
PROSE = [
    "Both GPUs are T4s, so neither is slower.",
    "Balance point, kernel only: 0.75 when I slowed one GPU.",
    "With --slow 3 I got balance point, kernel only: 0.75, as predicted.",
    "I saw best weight, with copies: 0.33 on another day.",
    "Timed alone, device 0 took 0.967 ms and device 1 took 0.850 ms.",
    "Timed alone at 0.50, device 0 took 0.5 ms and device 1 took 0.5 ms, so no.",
    "| device 0 | 0.967 | 0.850 |",
    "w = t1 / (t0 + t1);",
    "\u5e73\u8861\u70b9\u6ca1\u6709\u79fb\u52a8\u3002",
]
# These look like something else, and only the label shows that they are words.
LOOK_ALIKES = [
    "### Why",
    "My rows:",
    "Thanks, Placeholder",
    "Date: today, n: 100000",
    "Weight: 0.75, and not less",
    "Device 0: 0.967 ms",
    "device 1 0.967 0.850",
    "balance point, kernel only: 0.75 (it moved from the equal share)",
    "  and this is indented under it.",
    "best weight, with copies: 0.33",
    "It said RESULT: FAIL | out of memory, at first.",
    "It said (slowed on purpose) and | worked answer in my first runs.",
    "I ran it as $ ./multi_gpu sweep --slow 3",
    "./multi_gpu sweep, because both shards are on one GPU.",
    "count[0] = 7 * w * n;",
    "// as a comment would be {}",
]
RUNS = {
    "whole": NEW_MAIN + NEW_PLAIN,
    "as the README says": ALONE[ALONE.index("Rows to hand in") :],
    "with no RESULT line": rows_of(NEW_PLAIN),
    "with no heading": rows_of(ALONE).split("\n", 2)[2],
    "Part I": PART_ONE,
    "under its command": f"$ ./multi_gpu sweep --slow 3\n{rows_of(NEW_PLAIN)}",
    "not at 0.50": AT_BEST,
    "of the worked answer": WORKED_SWEEP,
    "doctored": edited(
        NEW_PLAIN, "balance with copies 0.50", "balance with copies 0.57"
    ),
}
JUDGED = [column for column in COLUMNS if column not in ("sentence", "notes")]


def draw_lines(draw, lines):
    chosen = draw.sample(lines, draw.randint(1, 5))
    return chosen, "".join(line + draw.choice(["\n", "\n", "\n\n"]) for line in chosen)


class AnyWords(unittest.TestCase):
    def test_each_line_is_shown_and_none_is_judged(self):
        draw = random.Random(SEED)
        expected = {
            name: marked(
                f"Name: A\n{FUNCTION}{runs}\nSentence: {SENTENCE}", "txt", JUDGED
            )
            for name, runs in RUNS.items()
        }
        for _ in range(CASES):
            name = draw.choice(list(RUNS))
            words, under = draw_lines(draw, PROSE + LOOK_ALIKES)
            label = draw.choice(["Sentence: It stayed.\n", "Sentence: It stayed\n"])
            parts = ["Name: A\n", FUNCTION, RUNS[name], label + under]
            draw.shuffle(parts)
            # More words may follow the name, the function or the rows.
            further, more = draw_lines(draw, PROSE)
            parts.insert(draw.randint(parts.index(label + under) + 1, 4), more)
            text = "".join(parts)

            row = marked(text)
            self.assertEqual({c: row[c] for c in JUDGED[1:]}, expected[name], text)
            for line in words:
                self.assertIn(line.strip(), row["sentence"], text)
            for line in further:
                self.assertIn(line, row["sentence"] + row["notes"], text)
