"""A yes means that the code and the runs belong together, and to one student."""

import re
import unittest

from common import (
    ADD,
    ALONE,
    FORMAT_4,
    FUNCTION,
    LINES,
    NEW_MAIN,
    NEW_PLAIN,
    PART_ONE,
    PEER_LOST_DATA,
    ROWS,
    SENTENCE,
    SOURCE,
    WORKED_LINES,
    WORKED_PART_ONE,
    WORKED_SWEEP,
    between,
    brief,
    edited,
    marked,
    rows_of,
    with_line,
)

NAME = "Placeholder Name"
BLOCK = ALONE[ALONE.index("Rows to hand in") :]
CALL = between(SOURCE, "    workedAnswer(w", "\n") + "\n"


def hand_in(code=FUNCTION, rows=BLOCK, name=f"Name: {NAME}", label="Sentence: "):
    return f"{name}\n{code}{rows}{label}{SENTENCE}\n"


def without_markers(function):
    return re.sub(r".*worked answer.*\n", "", function)


class NotDone(unittest.TestCase):
    def assert_done(self, text, done, why):
        row = brief(text)
        self.assertEqual(row["done"], done, row)
        self.assertIn(why, row["why"])

    def test_rows_from_the_worked_answer(self):
        no_note = re.sub("note: .*\n", "", WORKED_SWEEP)
        for rows in (WORKED_SWEEP, rows_of(WORKED_SWEEP), no_note, WORKED_PART_ONE):
            self.assert_done(hand_in(rows=rows), "no", "used the worked answer")
        for rows in (WORKED_SWEEP + NEW_PLAIN, WORKED_PART_ONE + PART_ONE):
            self.assert_done(hand_in(rows=rows), "yes", "and does not count")

    def test_rows_from_the_worked_answer_without_their_last_two_lines(self):
        rows = between(WORKED_SWEEP, "Rows to hand in", "note: this run")
        heading, rest = rows.split("\n", 1)
        noted = f"{heading}\n{between(WORKED_SWEEP, 'note: this run', 'RESULT')}{rest}"
        broken = edited(FUNCTION, LINES, "count[0] = w;\n")
        for text in (noted, re.sub("(?m)^", "// ", noted) + "\n", WORKED_SWEEP + rows):
            self.assert_done(hand_in(broken, text), "no", "used the worked answer")

    def test_a_function_with_no_answer_of_its_own(self):
        for lines in ("", CALL, LINES + CALL):
            function = edited(FUNCTION, LINES, lines)
            for code in (function, without_markers(function)):
                self.assert_done(hand_in(code), "no", "missing: code")
        self.assert_done(
            hand_in(edited(FUNCTION, LINES, f"// {CALL}{LINES}")), "yes", ""
        )

    def test_the_worked_answer_came_with_earlier_releases_only(self):
        function = edited(FUNCTION, LINES, WORKED_LINES)
        for code in (function, without_markers(function)):
            self.assert_done(hand_in(code, ROWS), "no", "untouched exercise")
            for rows in (BLOCK, PART_ONE):
                self.assert_done(hand_in(code, rows), "check", "a copy of the worked")

    def test_shards_that_do_not_follow_their_weight(self):
        rows = re.sub(r"(?m)^(shard \d|check):.*\n", "", PART_ONE)
        rows += edited(rows, "weight: 0.5", "weight: 0.6")
        self.assert_done(hand_in(rows=rows), "check", "do not follow the weight 0.6")

    def test_several_students_in_one_file(self):
        for first, second in [
            (FORMAT_4, with_line(FORMAT_4, "name", "Another")),
            (hand_in(), hand_in(name="Name: Another")),
        ]:
            self.assert_done(first + second, "check", "give 2 names")
            for table in ('id,text\nA,"{}"\nB,"{}"\n', '"A";"{}"\r\n"B";"{}"'):
                text = table.format(first, second)
                self.assert_done(text, "check", "holds a whole class")
        self.assert_done(f'id,text\nA,"\n{hand_in()}"\n', "yes", "")
        self.assert_done(hand_in() + f"\nName: {NAME.upper()}", "yes", "")

    def test_a_machine_that_fails_is_not_the_students_fault(self):
        start = between(NEW_MAIN, "multi_gpu", "cudaMemcpyPeer, access on")
        for cause, done in [
            ("cudaMemcpyPeer, access on: 9 wrong", "check"),
            ("no GPU memory: cudaMalloc gave cudaErrorMemoryAllocation (2)", "check"),
            ("device 1 needs 193 MiB, and has 100 MiB free", "check"),
            ("check: 1 wrong, first at index 9", "no"),
        ]:
            rows = f"{start}RESULT: FAIL | {cause}\n{NEW_PLAIN}"
            self.assert_done(hand_in(rows=rows), done, cause)
        self.assert_done(
            hand_in(rows=f"{PEER_LOST_DATA}\n"), "check", "for its machine"
        )


class Done(unittest.TestCase):
    def assert_read(self, text):
        row = brief(text)
        self.assertEqual(
            (row["done"], row["name"], row["sentence"]), ("yes", NAME, SENTENCE), text
        )

    def test_todays_runs(self):
        for rows in (BLOCK, rows_of(ALONE), NEW_MAIN + NEW_PLAIN, PART_ONE):
            self.assert_read(hand_in(rows=rows))
            self.assert_read(f"Sentence: {SENTENCE}\nName: {NAME}\n{rows}{FUNCTION}")
            self.assertEqual(brief(f"Name: A\n{FUNCTION}{rows}")["done"], "no")

    def test_any_list_and_any_colon(self):
        for marker in (
            "1. ",
            "1) ",
            "(1) ",
            "a) ",
            "iv. ",
            "- ",
            "\u2022 ",
            "\u2460",
            "1\u3001",
            "### **",
        ):
            for colon in (": ", "\uff1a"):
                self.assert_read(
                    hand_in(
                        name=f"{marker}Name{colon}{NAME}",
                        label=f"{marker}Sentence{colon}",
                    )
                )
        self.assert_read(
            f"1. Name: {NAME}\n2. Sentence: {SENTENCE}\n3. My work\n{FUNCTION}{BLOCK}"
        )

    def test_a_label_in_markdowns_marks(self):
        for line in ("`{}:` {}", "`{}: {}`", "`{}`: {}", "1. **{}:** {}", "* _{}: {}_"):
            name, sentence = (
                line.format("Name", NAME),
                line.format("Sentence", SENTENCE),
            )
            self.assert_read(f"{name}\n{FUNCTION}{BLOCK}{sentence}")
        row = brief(f"{FUNCTION}{BLOCK}`Sentence:` `w` stayed at `0.50`")
        self.assertEqual(row["sentence"], "`w` stayed at `0.50`")

    def test_a_name_under_its_label(self):
        for name in (f"Name:\n{NAME}", f"1. Name:\r\n\r\n{NAME}\r\n"):
            self.assert_read(hand_in(name=name))
        for below in (
            FUNCTION,
            BLOCK,
            "2. My function\n",
            "My code\n",
            f"Sentence: {SENTENCE}\n",
        ):
            self.assertEqual(brief(f"Name:\n{below}{FUNCTION}{BLOCK}")["name"], "")

    def test_rows_that_a_terminal_broke_at_any_width(self):
        for rows in (BLOCK, NEW_MAIN + NEW_PLAIN, PART_ONE):
            for width in range(30, 170, 2):
                lines = re.findall(f".{{1,{width}}}|^$", rows, re.M)
                row = brief(hand_in(rows="\n".join(lines) + "\n"))
                allowed = ["yes"] if width >= 80 else ["yes", "check"]
                self.assertIn(row["done"], allowed, (width, row))
                self.assertEqual(row["sentence"], SENTENCE)

    def test_the_whole_source_above_the_rows(self):
        source = edited(SOURCE, CALL, LINES)
        for rows in (BLOCK, rows_of(ALONE), ADD + ROWS, PART_ONE):
            self.assert_read(hand_in(source, rows))
            self.assertEqual(marked(hand_in(source, rows)), marked(hand_in(rows=rows)))
