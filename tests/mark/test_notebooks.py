"""A saved notebook: which outputs count, and which text is the student's."""

import json
import unittest
import zipfile

from cells import code, exercise, saved, text
from common import (
    ADD,
    ANSWER,
    FAILURE,
    FORMAT_3,
    FUNCTION,
    LATE_FAILURE_NOTE,
    LINES,
    ROOT,
    SENTENCE,
    SHORT,
    SWEEP,
    between,
    brief,
    edited,
    marked,
    sample,
)


def dated(run, year):
    return edited(run, between(run, "| 20", "-"), f"| {year}")


class Runs(unittest.TestCase):
    def test_a_failure_after_a_restart_outlives_a_block_of_format_2(self):
        self.assertEqual(saved(code(40, SHORT))["verdict"], "complete")
        same_minute = between(SHORT, "multi_gpu 1.", "path:") + "RESULT: FAIL | x\n"
        for command in ("$ ./multi_gpu\n", "$ ./multi_gpu sweep\n"):
            for failure in (dated(FAILURE, 2999), same_minute, "RESULT: FAIL | x"):
                for count in (3, 50, None):
                    row = saved(code(count, command + failure), code(40, SHORT))
                    self.assertIn(LATE_FAILURE_NOTE, row["notes"], (failure, count))

    def test_a_failure_that_was_mended_later_does_not_count(self):
        for count in (3, 50):
            failure = "$ ./multi_gpu sweep\n" + dated(FAILURE, 2000)
            row = saved(code(count, failure), code(40, SHORT))
            self.assertIn("another run failed, and does not count", row["notes"])

    def test_a_typo_or_a_planned_mistake_is_no_run(self):
        mistake = between(ADD, "shard 0", "check:") + "RESULT: FAIL | planned\n"
        for printed in (f"$ ./multi_gpu swep\n{FAILURE}", mistake):
            row = saved(code(50, printed), code(40, SHORT))
            self.assertEqual((row["verdict"], row["missing"]), ("complete", ""))
            self.assertNotIn(LATE_FAILURE_NOTE, row["notes"])
        self.assertEqual(saved(code(1, mistake))["verdict"], "incomplete")

    def test_a_run_that_format_3_left_out_stays_out(self):
        sweep = between(FORMAT_3, "$ ./multi_gpu sweep", "end of hand-in")
        for count in (3, 50):
            row = saved(code(count, sweep), code(40, edited(FORMAT_3, sweep, "")))
            self.assertEqual((row["verdict"], row["missing"]), ("incomplete", "rows"))

    def test_an_edit_after_the_hand_in(self):
        function = between(FORMAT_3, "createShards(", "$ ./multi_gpu")
        self.assertEqual(saved(exercise(function), code(9, FORMAT_3)), marked(FORMAT_3))
        changed = exercise(edited(FUNCTION, LINES, "count[0] = 7;\n"))
        row = saved(changed, code(9, FORMAT_3))
        self.assertIn("the exercise's cell differs", row["notes"])

    def test_a_ready_stands_until_a_cell_names_it(self):
        ready = code(9, f"READY at 10:00:00.000 UTC. Nothing is missing.\n{FORMAT_3}")
        failure = "$ ./multi_gpu sweep\n" + dated(FAILURE, 2999)
        old = "\nThe hand-in of {} UTC is out of date: a reason.\n"
        for printed, done in [
            (failure, "yes"),
            (failure + old.format("09:00:00.000"), "yes"),
            (failure + old.format("10:00:00.000"), "check"),
            (old.format("10:00:00.000"), "check"),
        ]:
            row = brief(json.dumps({"cells": [code(3, printed), ready]}))
            self.assertEqual(row["done"], done, printed)

    def test_a_cell_that_was_run_again_is_the_newer(self):
        other = SWEEP.replace("Simulated", "Other")
        self.assertEqual(
            saved(code(9, SWEEP), code(2, other))["cards"], "2 x Simulated T4"
        )
        self.assertEqual(saved(code(2, SWEEP), code(9, other))["cards"], "2 x Other T4")


class Words(unittest.TestCase):
    def test_a_sentence_in_an_added_cell(self):
        own = text("The notebook says this to every student.", "about-start")
        for source in ["{}", "# Answer\n{}", "## My answer\n\n{}", "# {}"]:
            cells = [
                own,
                exercise(FUNCTION),
                code(2, SWEEP),
                text(source.format(SENTENCE)),
            ]
            row = saved(*cells)
            self.assertEqual((row["sentence"], row["answer"]), (SENTENCE, ANSWER))

    def test_a_sentence_under_the_text_of_release_1_0_0(self):
        own = "## Hand in\n\n`transcript.txt` holds it all.\nTry more in a new cell."
        self.assertEqual(saved(text(own))["sentence"], "")
        self.assertEqual(saved(text(f"{own}\n\n{SENTENCE}"))["sentence"], SENTENCE)

    def test_todays_notebook_holds_nothing_of_a_students(self):
        book = (ROOT / "evidence/multi_gpu.ipynb").read_text()
        page = "\n".join("".join(cell["source"]) for cell in json.loads(book)["cells"])
        for row in (marked(book, "ipynb"), marked(page)):
            self.assertEqual(
                (row["name"], row["missing"]), ("", "code, rows, sentence")
            )
            self.assertRegex(row["notes"], "no run of multi_gpu.*untouched exercise")

    def test_one_that_was_saved_without_its_outputs(self):
        cleared = {"cell_type": "code", "source": "multi_gpu()", "outputs": []}
        self.assertIn("saved without its outputs", saved(cleared)["notes"])
        self.assertNotIn("outputs", saved(cleared, code(1, SWEEP))["notes"])


class AsReleasesSavedThem(unittest.TestCase):
    def test_each_keeps_its_verdict_and_its_figures(self):
        columns = (
            "verdict",
            "name",
            "ratio_with_copies",
            "best_with_copies",
            "missing",
        )
        expected = {
            "1.0.0": ("complete", "", "0.70", "0.75", "code, sentence"),
            "1.1.0": ("complete", "Placeholder Name", "1.23", "0.45", ""),
            "1.2.0": ("complete", "Placeholder Name", "1.23", "0.50", ""),
            "1.3.0": ("complete", "Placeholder Name", "1.04", "0.41", ""),
            "1.4.0": ("complete", "Placeholder Name", "1.04", "0.41", ""),
            "1.5.0": ("complete", "Placeholder Name", "1.04", "0.41", ""),
            "1.6.0": ("complete", "Placeholder Name", "1.04", "0.41", ""),
        }
        found = {}
        for path in (ROOT / "tests/mark/samples").glob("*saved-notebook*.zip"):
            with zipfile.ZipFile(path) as books:
                for book in books.namelist():
                    row = marked(books.read(book), "ipynb")
                    found[row["release"]] = tuple(row[name] for name in columns)
        self.assertEqual(found, expected)

    def test_the_samples_of_formats_4_to_7(self):
        for release in ("1.3.0", "1.4.0", "1.5.0", "1.6.0"):
            row = marked(sample(f"{release}-transcript"))
            self.assertEqual((row["verdict"], row["missing"]), ("complete", ""))
            self.assertEqual(row["sentence"], "A placeholder: no student wrote this.")
            self.assertEqual(row["best_with_copies"], "0.41")
            self.assertEqual(row["balance_with_copies"], "0.50")
            self.assertRegex(row["notes"], "^other lines: ID: 12345; simulated[^;]*$")
