"""--by-student: a row for each student, in each layout that a course site gives."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from cells import code
from common import (
    ADD,
    ANSWER,
    FORMAT_2,
    FORMAT_4,
    FUNCTION,
    ROOT,
    ROWS,
    SENTENCE,
    SWEEP,
    edited,
    run_mark,
    with_line,
    write,
    zipped,
)

FOUR = {
    "code.cu": FUNCTION,
    "main.txt": ADD,
    "run_1_2_sweep.txt": SWEEP,
    "why.txt": SENTENCE,
}
TWO = {"code.cu": FUNCTION, "rows.txt": ROWS}


def under(prefix, files):
    return {prefix + name: content for name, content in files.items()}


def page(body):
    title = "The lesson on two GPUs: Placeholder Name"
    return f"<html><title>{title}</title><h1>{title}</h1><div>{body}</div></html>"


# Each has two students: the first sent everything, and the second no sentence.
LAYOUTS = {
    ("a", "b"): under("a/", FOUR) | under("b/work/", TWO),
    ("a.zip", "b.zip"): {"a.zip": zipped(FOUR), "b.zip": zipped(under("b/", TWO))},
    ("all/a", "all/b.txt"): under("all/a/", FOUR) | {"all/b.txt": FUNCTION + ROWS},
    ("class/a.txt", "class/b.txt"): {
        "class/a.txt": FORMAT_2,
        "class/b.txt": FUNCTION + ROWS,
    },
    ("Moodle A_1", "Moodle A_12"): {
        "Moodle A_1_assignsubmission_file/work.zip": zipped(TWO | {"main": ADD}),
        "Moodle A_1_assignsubmission_onlinetext/onlinetext.html": f"<p>{SENTENCE}</p>",
        **under("Moodle A_12_assignsubmission_file_/", TWO),
    },
    ("Flat A_1", "Flat B_2"): {
        **under("Flat A_1_assignsubmission_file_", FOUR),
        **under("Flat B_2_assignsubmission_file_", TWO),
    },
    ("export/submission_1", "export/submission_2"): {
        "export/submission_metadata.yml": "submission_1:\n  :submitters: []\n",
        **under("export/submission_1/", FOUR),
        **under("export/submission_2/", TWO),
    },
    ("canvas_12", "canvas_LATE_123"): {
        **{f"canvas_12_{k}_{name}": FOUR[name] for k, name in enumerate(FOUR)},
        "canvas_LATE_123_text.html": page(f"<pre>{FUNCTION}{ROWS}</pre>"),
    },
    ("anon_aB1c2", "LATE_anon_x9YzQ"): {
        **under("anon_aB1c2_7_", FOUR),
        "LATE_anon_x9YzQ_8_all.zip": zipped(TWO),
    },
}


class Students(unittest.TestCase):
    def rows(self, files, *paths):
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), files)
            status, rows, _ = run_mark(Path(folder), "--by-student", *paths)
        self.assertEqual(status, 0)
        return rows

    def one(self, files, *flags):
        files = under("class/a/", files) | {"class/b.txt": ""}
        return self.rows(files, *flags, "class")["class/a"]

    def assert_two(self, rows, first, second):
        found = {name: (row["verdict"], row["missing"]) for name, row in rows.items()}
        self.assertEqual(
            found, {first: ("complete", ""), second: ("complete", "sentence")}
        )
        self.assertEqual(rows[first]["answer"], ANSWER)
        self.assertEqual(rows[first]["ratio_kernel_only"], "1.98")

    def test_each_layout_as_a_folder_and_as_a_zip(self):
        for students, files in LAYOUTS.items():
            files = files | {"Thumbs.db": "", "__MACOSX/._a": "", ".DS_Store": ""}
            for path, given in [
                ("class", under("class/", files)),
                ("class.zip", {"class.zip": zipped(files)}),
            ]:
                with self.subTest(path, students=students):
                    names = [f"{path}/{student}" for student in students]
                    self.assert_two(self.rows(given, path), *names)

    def test_an_empty_folder_is_a_student_too(self):
        files = under("a/", FOUR) | {
            "a/empty/": "",
            "b/": "",
            "c/.DS_Store": "",
            "c/": "",
        }
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), {"class.zip": zipped(files)})
            shutil.unpack_archive(f"{folder}/class.zip", f"{folder}/class")
            for paths in (["class"], ["class.zip"], ["class/a", "class/b", "class/c"]):
                rows = run_mark(Path(folder), "--brief", "--by-student", *paths)[1]
                done = {name[-1]: row["done"] for name, row in rows.items()}
                self.assertEqual(done, {"a": "check", "b": "no", "c": "no"})
            self.assertEqual(len(run_mark(Path(folder), "class")[1]), len(FOUR))
            self.assertEqual(run_mark(Path(folder), "--by-student", "class/b")[0], 1)

    def test_the_students_as_several_paths(self):
        for students in [
            ("a", "b"),
            ("a.zip", "b.zip"),
            ("canvas_12", "canvas_LATE_123"),
        ]:
            files = LAYOUTS[students]
            paths = {name.partition("/")[0] for name in files}
            self.assert_two(self.rows(files, *paths), *students)

    def test_two_classes_from_canvas(self):
        students = ("canvas_12", "canvas_LATE_123")
        link = {"link_5_link.html": "<p>Click here.</p>", "other_6_link.html": ""}
        files = {
            "x/one.zip": zipped(LAYOUTS[students]),
            "x/submissions.zip": zipped(link),
        }
        rows = self.rows(files, *files)
        del rows["x/submissions.zip/other_6"]
        row = rows.pop("x/submissions.zip/link_5")
        self.assertIn("it is a link", row["notes"])
        self.assert_two(rows, *(f"x/one.zip/{student}" for student in students))
        self.assertIn("x/submissions.zip/link_5", self.rows(files, "x"))

    def test_a_class_is_never_one_student(self):
        texts = [FORMAT_2, FUNCTION + ROWS, "I could not do it."]
        for names in [
            [f"day_91_2026010{k}_work.txt" for k in range(3)],
            ["day_91_1_a.txt", "Day_92_2_b.txt", "day_92_3_c.txt"],
            ["day_91_1_a.txt", "lab_91_2_b.txt", "lab_91_3_c.txt"],
            [f"CS_4220_7100_{name}/work.txt" for name in "abc"],
            [f"shared/transcript({k}).txt" for k in range(3)],
        ]:
            files = dict(zip(names, texts, strict=True))
            for path, given in [
                ("class", under("class/", files)),
                ("shared-1-001.zip", {"shared-1-001.zip": zipped(files)}),
            ]:
                with self.subTest(path, names=names):
                    rows = self.rows(given, path).values()
                    self.assertCountEqual(
                        [row["missing"] for row in rows], ["", "sentence", "code, rows"]
                    )

    def test_one_of_several_paths_is_a_check_if_its_sentences_differ(self):
        labelled = f"{FUNCTION}{ROWS}\nSentence: {SENTENCE}"
        for other, done in [
            ("I could not do it.", "check"),
            (labelled, "yes"),
            (ADD, "yes"),
        ]:
            with self.subTest(other[:30]):
                files = {
                    "all/one.zip": zipped({"a.txt": labelled, "b.txt": other}),
                    "all/two.zip": zipped({"c.txt": FUNCTION}),
                }
                row = self.rows(files, "--brief", *files)["all/one.zip"]
                self.assertEqual(row["done"], done)
                self.assertEqual("mark it alone" in row["why"], done == "check")

                # Inside a class, a zip is known to be one student's.
                row = self.rows(files, "--brief", "all")["all/one.zip"]
                self.assertEqual(row["done"], "yes")

    def test_a_class_that_is_taken_for_one_student_gets_a_note(self):
        row = self.one({f"{k}.txt": FORMAT_2 for k in range(101)})
        self.assertIn("over 200 runs in one hand-in", row["notes"])

    def test_the_later_run_counts_whatever_the_files_are_called(self):
        for year, cards in [("2000", "2 x Simulated T4"), ("2999", "2 x Other T4")]:
            other = edited(SWEEP, "2026", year).replace("Simulated", "Other")
            for name in ("a.txt", "z.txt"):
                self.assertEqual(
                    self.one({name: other, "m.txt": SWEEP})["cards"], cards
                )

    def test_other_files_take_nothing_away(self):
        extra = {
            "z.cu": (ROOT / "multi_gpu.cu").read_text(),
            "z.py": "# A comment that is long enough to be a sentence.",
            "z.pdf": "%PDF",
        }
        row = self.one(FOUR | extra)
        self.assertEqual((row["verdict"], row["answer"]), ("complete", ANSWER))
        self.assertEqual(row["sentence"], SENTENCE)
        self.assertIn("z.pdf was not read: it is a PDF", row["notes"])

    def test_the_next_days_notebook_beside_the_transcript(self):
        words = "%%script sh x\nName: Placeholder Name\nSentence: A better one."
        book = json.dumps({"cells": [code(1, FORMAT_4, words)]})
        for name in ("a.ipynb", "z.ipynb"):
            row = self.one({name: book, "transcript.txt": FORMAT_4}, "--brief")
            self.assertEqual((row["done"], row["sentence"]), ("check", "A better one."))
            self.assertIn(
                f"different sentences, and another is '{SENTENCE}'", row["why"]
            )

    def test_files_that_disagree_get_notes(self):
        other = edited(with_line(FORMAT_2, "name", "Another"), "w * n", "n * w")
        notes = self.one({"a.txt": FORMAT_2, "b.txt": other})["notes"]
        self.assertRegex(notes, "give 2 names.*different answers")
        self.assertNotIn("same timings", notes)
