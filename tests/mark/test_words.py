"""The student's own name, sentence and code arrive unchanged, and none is invented."""

import unittest

from common import (
    ADD,
    ANSWER,
    FORMAT_2,
    FORMAT_3,
    FORMAT_4,
    FUNCTION,
    LINES,
    ROWS,
    SENTENCE,
    SOURCE,
    SWEEP,
    WORKED_LINES,
    between,
    brief,
    edited,
    marked,
    sample,
    with_line,
)

SENTENCES = [
    "The simulated example ends at 0.75, where the simulated example begins to pay.",
    "The times meet at 0.50, so w=41% and n=8388914 are a surprise (to me).",
    "Das Gleichgewicht \xe4nderte sich nicht, da beide gleich sind",
    "\u5e73\u8861\u70b9\u6ca1\u6709\u79fb\u52a8\u56e0\u4e3a\u76f8\u540c\u3002",
    "Since a < b && b > c, &amp; is <b>not</b> a tag</p> in a\\_b or x | y.",
    "I used std::round in count[0] = w * n; and nothing moved.",
    ">2x is not what I saw, as device 1 took 0.850 ms.",
    "It moved.",
    "The balance moved with copies, as the rows that follow show:",
]


class Sentence(unittest.TestCase):
    def test_in_a_form(self):
        quoting = "Sentence: no; still missing: $ or edited cells: RESULT: FAIL | ```"
        labels = "other lines: a; made: 2026-12-26 10:03 UTC; end of hand-in"
        for sentence in [*SENTENCES, quoting, labels]:
            for text in (FORMAT_2, FORMAT_3, FORMAT_4):
                row = marked(with_line(text, "sentence", sentence))
                self.assertEqual(row, marked(text) | {"sentence": sentence})

    def test_anywhere_around_the_code_and_the_rows(self):
        for sentence in SENTENCES:
            for parts in [
                (sentence, FUNCTION, ROWS),
                (FUNCTION, sentence, ROWS),
                (FUNCTION, ROWS, sentence),
                (ROWS, sentence, FUNCTION),
                ("Day 91", "=" * 78, "My code:", FUNCTION, sentence, "My rows:", ROWS),
                (SOURCE, FUNCTION, "$ nvcc -o a b.cu", ADD, sentence, SWEEP),
                (
                    FUNCTION,
                    ROWS,
                    "Here is all that you asked for.",
                    f"Sentence: {sentence}",
                ),
            ]:
                with self.subTest(sentence, parts=[part[:12] for part in parts]):
                    row = marked("\n".join(parts))
                    self.assertEqual((row["sentence"], row["missing"]), (sentence, ""))
                    self.assertEqual(
                        (row["verdict"], row["answer"]), ("complete", ANSWER)
                    )

    def test_none_is_invented(self):
        turns = sample("1.1.0-sweep-in-turns")
        unsigned = with_line(FORMAT_3, "sentence", "")
        for k, text in enumerate(
            [
                SOURCE + ADD + SWEEP,
                ADD + SOURCE + ROWS,
                FUNCTION + turns[turns.index("Rows to hand in") :],
                SWEEP[SWEEP.rindex("the balance") :],
                SWEEP[SWEEP.index("The times meet") :],
                ROWS + between(ADD, "shard 0:", "Timeline"),
                ROWS
                + between(ADD, "shard 0:", "(medians")
                + "and a remark, in five words",
                f"A page begins like this.\n%%writefile a.cu\n%%writefile b.cu\n{ROWS}",
                ROWS + "(Do the exercise. Then run this cell again.)",
                ROWS.rstrip() + " | a field of a later release | and one more",
                ROWS + "This is a long report. " * 100,
                unsigned,
                f"NOT READY.\nFor your sentence, answer the question.\n{unsigned}",
            ]
        ):
            with self.subTest(k):
                row = marked(text)
                self.assertEqual((row["verdict"], row["sentence"]), ("complete", ""))
                self.assertIn("sentence", row["missing"])

    def test_one_with_no_label_gets_a_note(self):
        self.assertIn("has no label", marked(ROWS + SENTENCE)["notes"])
        self.assertNotIn(
            "has no label", marked(f"{ROWS}sentence:\n{SENTENCE}")["notes"]
        )

    def test_a_heading_under_an_empty_label_is_not_one(self):
        for heading, done in [
            ("My createShards function", "no"),
            ("Meine Funktion", "check"),
            ("./multi_gpu sweep\nBuilding...", "check"),
            ("The lines that I wrote on Kaggle", "check"),
        ]:
            for gap in ("\n", "\n\n"):
                row = brief(f"Sentence:{gap}{heading}\n{FUNCTION}{ROWS}")
                self.assertEqual(row["done"], done, heading)
        for gap in ("\n", "\n\n"):
            row = brief(f"Sentence:{gap}{SENTENCE}\n\n{FUNCTION}{ROWS}")
            self.assertEqual((row["done"], row["sentence"]), ("yes", SENTENCE))

    def test_one_that_runs_into_an_excerpt_gets_a_note(self):
        for excerpt in (LINES, between(ROWS, "  device 0", "  start")):
            row = brief(f"{FUNCTION}{ROWS}Sentence: It stayed.\n{excerpt}so they agree")
            quoted = " ".join(f"{excerpt}so they agree".split())
            self.assertEqual((row["done"], row["sentence"]), ("yes", "It stayed."))
            self.assertIn(f"the sentence stops before '{quoted}'", row["why"])

    def test_two_are_never_joined(self):
        for first in (f"{FUNCTION}{ROWS}Sentence: {SENTENCE}\n", FORMAT_4):
            row = brief(f"{first}\nSentence: It moved.")
            self.assertEqual((row["done"], row["sentence"]), ("check", SENTENCE))
            self.assertIn("another is 'It moved.'", row["why"])

    def test_text_around_a_form_is_quoted(self):
        for advice in ("", "READY. It took your last runs.\nNow copy this block:\n"):
            row = brief(f"I was ill on Monday.\n{advice}{FORMAT_4}\nBoth are T4s.")
            self.assertEqual((row["done"], row["sentence"]), ("yes", SENTENCE))
            self.assertIn("'I was ill on Monday. Both are T4s.'", row["why"])

    def test_a_label_where_mark_takes_no_prose(self):
        row = brief(f"// Sentence: {SENTENCE}\n{FUNCTION}{ROWS}", "cu")
        self.assertEqual(row["done"], "check")

    def test_a_long_one_is_cut_with_a_note(self):
        row = marked(with_line(FORMAT_3, "sentence", "word " * 2000))
        self.assertIn("the sentence is cut at 5000", row["notes"])


class Name(unittest.TestCase):
    def test_on_its_own_line(self):
        for line in ["Name: {}", "NAME : {}", "// name: {}", "**Student name:** {}"]:
            row = marked(line.format("\xc9. Placeholder") + f"\n{FUNCTION}{ROWS}")
            self.assertEqual((row["name"], row["sentence"]), ("\xc9. Placeholder", ""))


class Code(unittest.TestCase):
    def assert_answer(self, code, answer):
        row = marked(f"{code}\n{ROWS}{SENTENCE}")
        self.assertEqual((row["answer"], row["verdict"]), (answer, "complete"))
        self.assertEqual(row["missing"], "" if answer else "code")
        return row

    def test_between_the_markers(self):
        self.assert_answer(FUNCTION, ANSWER)
        self.assert_answer(FUNCTION + SOURCE, ANSWER)
        own = "count[0] = w * n;  // by subtraction, so that no element is lost\n"
        self.assert_answer(edited(FUNCTION, LINES, own), " ".join(own.split()))

    def test_the_lines_alone(self):
        self.assert_answer(LINES, ANSWER)

    def test_work_outside_the_markers_gives_the_whole_function(self):
        moved = edited(
            edited(FUNCTION, LINES, ""), "    // Part 1", LINES + "// Part 1"
        )
        for code in (moved, edited(FUNCTION, "worked answer", "mine", -1)):
            self.assert_answer(code, " ".join(code[code.index("std::") :].split()))

    def test_an_untouched_exercise_is_missing(self):
        for code in (
            edited(FUNCTION, LINES, ""),
            edited(FUNCTION, LINES, "// to do\n"),
        ):
            self.assertIn("untouched exercise", self.assert_answer(code, "")["notes"])

    def test_todays_worked_answer_is_nobodys_own(self):
        self.assertIn("untouched exercise", self.assert_answer(SOURCE, "")["notes"])

    def test_the_worked_answer_in_format_3_was_put_there_by_the_student(self):
        """If this fails, the worked answer has changed: see WORKED, in exercise.py."""
        own = between(FORMAT_3, "    count[0] =", "    // ---- worked answer: end")
        row = marked(edited(FORMAT_3, own, WORKED_LINES))
        self.assertEqual(row["missing"], "")
        self.assertIn("a copy of the worked answer", row["notes"])

    def test_to_name_the_function_is_no_code(self):
        self.assert_answer("createShards(n, devices, 0.5);", "")


class Spreadsheet(unittest.TestCase):
    def test_a_students_text_stays_text(self):
        for text in [
            "=1+1",
            "+A1",
            "-A1",
            "@SUM(A1)",
            "\uff1dA1",
            "007",
            "1/2",
            "TRUE",
        ]:
            row = marked(with_line(FORMAT_2, "name", text))
            self.assertEqual(row["name"], f"'{text}")
        row = marked(with_line(FORMAT_2, "sentence", "=A1;=A2"))
        self.assertEqual(row["sentence"], "'=A1;'=A2")
        self.assertEqual(marked(edited(FORMAT_2, LINES, "=A1\n"))["answer"], "'=A1")
        self.assertEqual(
            marked(edited(ROWS, "2 x Simulated T4", "=A1"))["cards"], "'=A1"
        )
