"""Whatever today's program prints, mark reads it whole.

The flags and the simulated machines are drawn at random, from a fixed seed.
"""

import os
import random
import re
import subprocess
import unittest

from common import (
    FUNCTION,
    ROOT,
    SENTENCE,
    between,
    brief,
    marked,
)
from marking.reading.runs import Run

SEED, CASES = 91, 10
# A simulated build of the lesson. tests/simulate makes one, but is slower to start.
PROGRAM = os.environ.get("SIMULATED_LESSON", ROOT / "tests/simulate")
WORKED = re.compile(r"note: this run used the worked answer.*\n| \| worked answer")
LABELLED = f"\nSentence: {SENTENCE}\n"
TABLE_ROW = re.compile(
    r"(?m)^.* \d+%$|^(?:with copies|kernel only), weight \S+$|^  \w+ \d+ +- +-.*"
)


def simulate(machine, *words):
    settings = os.environ | {"SIM_MACHINE": machine, "SIM_SOURCE": ""}
    return subprocess.check_output([PROGRAM, *words], env=settings, text=True)


def draw_machine(draw):
    gpus = draw.choices(["T4", "T4", "H100"], k=draw.choice([1, 2, 2, 3, 8]))
    keys = [
        f"races=ignore gpus={','.join(gpus)} seed={draw.randrange(10**6)}",
        draw.choice(["", "noise=0.02", "noise=0.3"]),
        draw.choice(["", "speed=1,0.3", "link=0.002,0.0015", "host=12.6"]),
        draw.choice(["", "peer=yes"]),
    ]
    return " ".join(keys), len(gpus)


def draw_flags(draw, gpus):
    """Those of the main run, and those of the sweep."""
    both = ["--n", draw.choice(["1", "7", "2000", "10007"])]
    devices = draw.choice(
        [[], draw.sample(range(gpus), gpus), draw.choices(range(gpus), k=3)]
    )
    both += ["--devices", ",".join(map(str, devices))] if len(devices) > 1 else []
    weight = draw.choice([[], *(["--weight", w] for w in ("0", "0.41", "62%", "1"))])
    slow = draw.choice([[], [], ["--slow", "1"], ["--slow", "3"]])
    return [*both, *weight, *draw.choice([[], ["--no-peer"]])], [*both, *slow]


class Program(unittest.TestCase):
    def assert_every_row_is_read(self, output):
        run = Run(output)
        rows = [(row, *row.shards, row.start_to_finish) for row in run.table]
        read = sum(bool(each) for row in rows for each in row)
        table = output.partition("peer access, as reported")[0]  # the routes follow
        self.assertEqual(read, len(TABLE_ROW.findall(table)), output)

    def assert_read(self, main, sweep):
        for output in (main, sweep):
            self.assert_every_row_is_read(output)
        row = marked(main + sweep)
        self.assertEqual((row["verdict"], row["sentence"]), ("complete", ""), row)
        self.assertNotIn("cannot be compared", marked(main)["notes"])
        said = re.findall(r"(?m)^[1-5]\. .*  +(\S.*)", main)
        self.assertEqual([row[f"prediction_{k}"] for k in range(1, 6)], said)

        done = "check" if "| slow 3" in sweep else "yes"
        points = re.search(r"balance with copies (\S+) .* kernel only (\S+)", sweep)
        ending = sweep[sweep.index("Rows to hand in") :]
        for text in (main + sweep, ending, ending.partition("RESULT:")[0]):
            row = brief(FUNCTION + text + LABELLED)
            self.assertEqual((row["done"], row["sentence"]), (done, SENTENCE), row)
            found = (row["balance_with_copies"], row["balance_kernel_only"])
            self.assertEqual(found, points.groups())
            self.assertEqual(row["why"].count("too noisy"), ending.count("(too noisy"))
            self.assertNotIn("outside the sentence", row["why"])
            self.assertEqual(brief(FUNCTION + text)["done"], "no", text)

    def test_any_flags_on_any_machine(self):
        draw = random.Random(SEED)
        for _ in range(CASES):
            machine, gpus = draw_machine(draw)
            flags = draw_flags(draw, gpus)
            with self.subTest(machine, flags=flags):
                main = simulate(machine, *flags[0])
                sweep = simulate(machine, "sweep", *flags[1])
                rows = between(sweep, "Rows to hand in", "balance point")
                row = brief(FUNCTION + rows + LABELLED)
                self.assertEqual(row["done"], "no")
                self.assertIn("the sweep used the worked answer", row["why"])
                # With a student's answer, it prints the same but for those notices.
                self.assert_read(WORKED.sub("", main), WORKED.sub("", sweep))
