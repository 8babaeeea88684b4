"""`no` is for what mark knows. What it sees but cannot read whole is `check`."""

import html
import json
import re
import unittest

from cells import code, exercise, saved, text
from common import (
    ALONE,
    AT_BEST,
    AT_HALF,
    FAILURE,
    FUNCTION,
    LINES,
    NEW_MAIN,
    NEW_PLAIN,
    PART_ONE,
    SENTENCE,
    SOURCE,
    THREE_GPUS,
    UNEQUAL,
    between,
    brief,
    edited,
    marked,
    rows_of,
    zipped,
)

LABELLED = f"\nSentence: {SENTENCE}\n"
SWEEPS = [ALONE, NEW_PLAIN]


def with_words(rows):
    return brief(FUNCTION + rows + LABELLED)


def ending_of(sweep):
    return sweep[sweep.index("Rows to hand in") :].rstrip()


class Rows(unittest.TestCase):
    def test_rows_in_another_shape(self):
        shapes = {
            "a table": lambda rows: re.sub("  +", " | ", rows),
            "a spreadsheet": lambda rows: re.sub("  +", ";", rows).replace(".", ","),
            "no last column": lambda rows: re.sub(r" +\d+%", "", rows),
        }
        for name, shaped in shapes.items():
            for rows in [*map(ending_of, SWEEPS), *map(rows_of, SWEEPS), PART_ONE]:
                with self.subTest(name, rows=rows[:200]):
                    row = with_words(shaped(rows))
                    self.assertEqual(row["done"], "check")
                    self.assertRegex(row["why"], "^missing: rows; .*mark cannot read")

    def test_a_table_in_the_students_own_words(self):
        table = "Gewicht  erste  zweite\n0.50  0.967  0.967\n"
        for row in (with_words(table), brief(FUNCTION + LABELLED + table)):
            self.assertEqual(row["done"], "check")

    def test_rows_that_are_absent(self):
        source = edited(SOURCE, between(SOURCE, "    workedAnswer(w", "\n"), LINES)
        for rows in ("", "It stayed at 0.50, and 0.41 was best.", NEW_MAIN, source):
            row = with_words(rows)
            self.assertEqual((row["done"], row["why"][:13]), ("no", "missing: rows"))

    def test_unclear_rows_do_not_excuse_absent_code(self):
        rows = re.sub(r" +\d+%", "", rows_of(ALONE))
        self.assertEqual(brief(rows + LABELLED)["done"], "no")

    def test_a_prefix_on_each_line(self):
        for sweep in SWEEPS:
            expected = with_words(rows_of(sweep))
            self.assertEqual(expected["done"], "yes")
            for prefix in ("// ", "# ", " * ", "- ", "12.5s 104 "):
                rows = re.sub("(?m)^", prefix, rows_of(sweep))
                self.assertEqual(with_words(rows), expected, prefix)

    def test_devices_in_any_order(self):
        def swapped(rows):
            return re.sub(r"(?<=device )[01]", lambda k: str(1 - int(k[0])), rows)

        for rows in (rows_of(NEW_PLAIN), NEW_MAIN + NEW_PLAIN):
            self.assertEqual(with_words(swapped(rows)), with_words(rows))

    def test_a_result_line_that_is_cut_is_as_good_as_none(self):
        longer = re.sub(r"0\.50\b", "0.500", NEW_PLAIN)
        for sweep in (*SWEEPS, longer):
            rows, expected = ending_of(sweep), marked(sweep)
            for cut in range(rows.index("RESULT"), len(rows)):
                row = marked(rows[:cut])
                self.assertEqual(row["verdict"], "complete", rows[cut - 30 : cut])
                self.assertIn(row["n"], ("", expected["n"]))
                self.assertIn(
                    row["best_with_copies"], ("", expected["best_with_copies"])
                )

    def test_no_lost_line_and_no_clipped_line_fails_a_student(self):
        runs = (*map(ending_of, (ALONE, UNEQUAL, THREE_GPUS)), PART_ONE, AT_HALF)
        for run in (*runs, NEW_MAIN + rows_of(ALONE), AT_BEST + PART_ONE):
            lines = run.splitlines()
            for k, line in enumerate(lines):
                if line.startswith("weight:"):  # without it, this is another run
                    continue
                for left in ("", line[: len(line) * 3 // 4]):
                    row = with_words("\n".join([*lines[:k], left, *lines[k + 1 :]]))
                    self.assertNotEqual(row["done"], "no", (line, left, row["why"]))


class Pictures(unittest.TestCase):
    def test_one_in_a_document_rules_out_no(self):
        words = FUNCTION + LABELLED
        page = f"<pre>{html.escape(words)}</pre>"
        rtf = re.sub("[{}]", r"\\\g<0>", words).replace("\n", "\\par ")
        cells = [exercise(FUNCTION), text(LABELLED)]
        for form, picture in [
            (lambda x: page + x, '<p><img src="rows.png"></p>'),
            (lambda x: words + x, "![my rows](rows.png)"),
            (
                lambda x: words + x,
                "![][image1]\n\n[image1]: <data:image/png;base64,AA>",
            ),
            (
                lambda x: zipped({"word/document.xml": page + x}),
                '<a:blip r:embed="a"/>',
            ),
            (lambda x: zipped({"content.xml": page + x}), "<draw:image/>"),
            (lambda x: f"{{\\rtf1 {rtf}{x}}}", r"{\*\shppict{\pict\pngblip 89504e47}}"),
            (lambda x: json.dumps({"cells": [*cells, text(x)]}), "![](attachment:a)"),
        ]:
            with self.subTest(picture):
                self.assertEqual(brief(form(""))["done"], "no")
                row = brief(form(picture))
                self.assertEqual((row["done"], row["sentence"]), ("check", SENTENCE))
                self.assertIn("it holds a picture", row["why"])

    def test_it_is_no_sentence_and_spoils_nothing(self):
        rows = FUNCTION + ending_of(ALONE)
        self.assertEqual(brief(f"{rows}\nSentence: ![](a.png)")["done"], "check")
        self.assertEqual(brief(f"{rows}{LABELLED}![](a.png)")["done"], "yes")

    def test_it_may_hold_a_run_that_passed(self):
        failed = f"{FUNCTION}$ ./multi_gpu sweep\n{FAILURE}{LABELLED}"
        self.assertEqual(brief(failed)["done"], "no")
        self.assertEqual(brief(f"{failed}![](a.png)")["done"], "check")

    def test_what_our_cells_drew_is_our_output(self):
        drawn = code(2) | {"outputs": [{"data": {"image/png": "AA"}}]}
        self.assertNotIn("picture", saved(exercise(FUNCTION), drawn)["notes"])
        self.assertIn("picture", saved(drawn)["notes"])
        page = '<p>A page</p><div class="jp-RenderedImage"><img src="a.png"></div>'
        self.assertNotIn("picture", marked(page)["notes"])


class Words(unittest.TestCase):
    def test_code_that_cannot_be_read(self):
        row = brief(f"I wrote `count[0] = w * n`\n{rows_of(ALONE)}{LABELLED}")
        self.assertEqual(row["done"], "check")
        self.assertIn("may be the code: 'count[0] = w * n`'", row["why"])
