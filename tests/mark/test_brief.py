"""--brief: whether a hand-in is done, and when the teacher should look at it."""

import tempfile
import unittest
from pathlib import Path

from common import (
    ADD,
    FAILURE,
    FORMAT_1,
    FORMAT_2,
    FORMAT_3,
    FUNCTION,
    LINES,
    ROWS,
    SENTENCE,
    SHORT,
    SWEEP,
    brief,
    edited,
    run_mark,
    with_line,
    write,
)

LABELLED = f"Sentence: {SENTENCE}\n"


class Done(unittest.TestCase):
    def test_each_answer_begins_with_its_reason(self):
        blank = edited(FUNCTION, LINES, "")
        for text, done, why in [
            (FORMAT_3, "yes", "simulated cards"),
            (FUNCTION + ROWS + LABELLED, "yes", "simulated cards"),
            (FORMAT_1, "no", "missing: code, sentence; untouched exercise"),
            (blank + ROWS + LABELLED, "no", "missing: code; untouched exercise"),
            (FUNCTION + ADD + LABELLED, "no", "missing: rows; the sweep is missing"),
            (f"{FORMAT_2}$ ./multi_gpu\n{FAILURE}", "check", "a run failed, and none"),
            (
                f"{FUNCTION}{ROWS}$ ./multi_gpu\n{FAILURE}{LABELLED}",
                "no",
                "the main run failed",
            ),
            (edited(FORMAT_2, "505.0", "515.0"), "no", "the main run: 'split, kernel"),
            (" ", "no", "missing: code, rows, sentence; not read: it is empty"),
            ("%PDF", "check", "missing: code, rows, sentence; not read: it is a PDF"),
            (FUNCTION + ROWS + SENTENCE, "check", "the sentence has no label"),
            (with_line(FORMAT_3, "edited cells", "a.cu"), "check", "edited cells: a"),
        ]:
            with self.subTest(why):
                row = brief(text)
                self.assertEqual((row["done"], row["why"][: len(why)]), (done, why))

    def test_a_class_by_student(self):
        files = {
            "a/t.txt": FORMAT_2,
            "b/t.txt": SHORT,
            "c/t.txt": with_line(FORMAT_3, "sentence", "=A1"),
            "c/plot.png": b"\x89PNG",
            "d/t.txt": SWEEP,
        }
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), files)
            code, rows, summary = run_mark(Path(folder), "--brief", "--by-student", ".")
        self.assertEqual(code, 0)
        self.assertEqual(
            ",".join(rows["a"]),
            "file,name,done,why,balance_with_copies,balance_kernel_only,sentence,answer",
        )
        done = {name: row["done"] for name, row in rows.items()}
        self.assertEqual(done, {"a": "check", "b": "check", "c": "yes", "d": "no"})
        self.assertRegex(rows["a"]["why"], "^same timings in the sweep as b, d")
        self.assertRegex(rows["d"]["why"], "^missing: code, sentence.*same timings")
        self.assertEqual(rows["c"]["sentence"], "'=A1")
        self.assertIn("done: 1 yes, 1 no, 2 to check", summary)


class NoSentence(unittest.TestCase):
    def assert_done(self, texts, done):
        for text in texts:
            for parts in [(text, FUNCTION, ADD, SWEEP), (FUNCTION, ROWS, text)]:
                with self.subTest(text):
                    row = brief("\n".join(["```", *parts]))
                    self.assertEqual(row["done"], done, row)
                    if done == "no":
                        self.assertRegex(row["why"], "^missing: sentence")

    def test_a_greeting(self):
        greetings = [
            "Hi, this is my assignment. Thank you!",
            "Dear Prof. Placeholder,\n\nPlease find attached my work for Day 91.\n\n"
            "Best regards,\nAnother Placeholder",
            "Here is all that you asked for.",
            "Sent from my iPhone",
            "Sentence:\n\nThanks, Placeholder",
        ]
        self.assert_done(greetings, "no")

    def test_a_mails_headers(self):
        headers = [
            "---------- Forwarded message ---------\nFrom: A B <a@example.com>\n"
            "Date: Sat, 26 Dec 2026 at 10:03\nSubject: The lesson on several GPUs\n"
            "To: Those who teach the course",
            "On Sat, 26 Dec 2026, A B <a@example.com> wrote:",
            "Von: Placeholder von Placeholder <a@example.com>",
            "Student ID: 12345",
        ]
        self.assert_done(headers, "no")

    def test_what_our_tools_print(self):
        lines = [
            "(base) a@laptop:~/multi_gpu$ tests/simulate sweep --n 1e6",
            "building mine.cu for the simulator",
            "simulator: note: still running. Simulation is far slower than a GPU",
            "note: Part I alone does not use --n",
            "Overwriting create_shards.cu\nBuilding multi_gpu.cu from 19 cells...",
            "Building...",
            "First run each of these cells: kernel.cu\n"
            "If that gives a SyntaxError, delete all lines above its %%writefile.",
            "a: a.cu:137: createShards(size_t): Assertion `count[0] > 0' failed.\n"
            "A test called createShards with n 7, devices 0,0 and weight 0:",
            "  The times cross there without meeting: they stay over 10% apart.",
            "PASS: your split is right at every size and weight",
            "Saved transcript.txt. Or copy this block, with its first and last line:",
        ]
        self.assert_done(lines, "no")

    def test_what_mark_cannot_tell(self):
        texts = [
            "Hallo, anbei meine Hausaufgabe. Danke!",
            "Hi, it stayed where it was. Thanks!",
            "Hi, my best is 0.50.",
            "unchanged, equal GPUs",
            "Timed alone at 0.50, shard 0 took 0.9 ms and shard 1 took 0.9 ms too.",
            "\u5e73\u8861\u70b9\u6ca1\u6709\u79fb\u52a8",
            "This is a long report. " * 100,
        ]
        self.assert_done(texts, "check")

    def test_a_sentence_between_the_rows(self):
        for sentence, done in [(LABELLED, "yes"), (f"{SENTENCE}\n", "check")]:
            rows = edited(ROWS, "kernel only, weight", f"{sentence}kernel only, weight")
            self.assertEqual(brief(FUNCTION + rows)["done"], done)
