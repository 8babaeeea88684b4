"""The block, and the notebook that writes it, as a saved file or as a copied page."""

import html
import json
import unittest
from itertools import product

from cells import code, exercise, saved, text
from common import (
    ANSWER,
    FAILURE,
    FORMAT_4,
    FUNCTION,
    LINES,
    MAIN,
    PLAIN,
    ROOT,
    SENTENCE,
    SLOWED,
    WORKED_LINES,
    between,
    brief,
    edited,
    marked,
    runs_in,
    with_line,
)

BLANK = edited(FUNCTION, LINES, "")
WORDS = f"Name: Placeholder Name\nSentence: {SENTENCE}"
NO_WORDS = "Name:\nSentence:"
READY = (
    f"READY. Copy this block.\nOn a later day, run nothing.\n\n```text\n{FORMAT_4}```\n"
)
NOT_READY = "NOT READY. Still missing:\n  - a sweep of the present code\n"
EQUAL, *_, UNFINISHED = runs_in("part-1-runs")
LATE_FAILURE = edited(FAILURE, "2026", "2999")


def notebook(function=FUNCTION, sweep=PLAIN, words=WORDS, said=READY):
    """The cells in the order of the page, as Run all leaves them."""
    hand_in = code(7, said, f"%%script sh -c \"hand_in; echo 'NOT READY.'\"\n{words}")
    return [
        text("Each GPU adds its own part of the array.", "about-start"),
        code(1, "Writing .multi_gpu/x", "%%writefile .multi_gpu/x\nname: str"),
        code(1, EQUAL, "first_run()"),
        exercise(function),
        text(f"The worked answer is this one.\n{LINES}", "about-answer"),
        code(3, UNFINISHED, "mistake()"),
        code(5, f"$ ./multi_gpu\n{MAIN}", "run()"),
        code(6, sweep, "sweep()"),
        hand_in | {"id": "hand-in"},
        text("Go further, and predict each result first.", "about-further"),
    ]


def in_every_form(cells):
    printed = [["".join(o["text"]) for o in c.get("outputs", [])] for c in cells]
    parts = [
        x for c, out in zip(cells, printed, strict=True) for x in (c["source"], *out)
    ]
    markup = "".join(f"<div><pre>{html.escape(part)}</pre></div>" for part in parts)
    return [
        marked(json.dumps({"cells": cells})),
        marked("\n".join(parts)),
        marked(markup),
    ]


class Block(unittest.TestCase):
    def test_its_row(self):
        self.assertEqual(
            ",".join(marked(FORMAT_4).values()),
            "complete,Placeholder Name,split,2 x Simulated T4,simulated,1000000,1.04,"
            "1.89,0.41,0.50,held,pending,pending,held,did not hold,yes,1.2.0,"
            f"{SENTENCE},simulated cards: these are not measurements,{ANSWER},,"
            "0.50,0.50",
        )

    def test_its_top_gives_notes(self):
        for label, value, done in [
            ("other lines", "ID: 12345; Partner: none", "yes"),
            ("edited cells", "kernel.cu", "check"),
        ]:
            changed = with_line(FORMAT_4, label, value)
            row = marked(changed)
            self.assertIn(f"{label}: {value};", row["notes"])
            self.assertEqual(row | {"notes": ""}, marked(FORMAT_4) | {"notes": ""})
            self.assertEqual(brief(changed)["done"], done)

    def test_its_name_may_be_empty(self):
        said = with_line(READY, "name", "")
        for row in in_every_form(
            notebook(words=f"Name:\nSentence: {SENTENCE}", said=said)
        ):
            self.assertEqual(row, marked(FORMAT_4) | {"name": ""})


class Words(unittest.TestCase):
    def test_the_cell_counts_as_it_now_stands(self):
        words = "Name: Mended Name\nSentence: It stayed when I ran\n./multi_gpu sweep."
        mended = {
            "name": "Mended Name",
            "sentence": "It stayed when I ran ./multi_gpu sweep.",
            "notes": "",
        }
        for row in in_every_form(notebook(words=words)):
            self.assertEqual(row | {"notes": ""}, marked(FORMAT_4) | mended)
            self.assertIn("the sentence is that of the hand-in's cell", row["notes"])
        self.assertEqual(
            brief(json.dumps({"cells": notebook(words=words)}))["done"], "yes"
        )

    def test_the_cell_without_its_first_line_or_its_id(self):
        *above, cell, below = notebook(words=edited(WORDS, "One link", "A link"))
        for change in ({"source": cell["source"].partition("\n")[2]}, {"id": "a1"}):
            self.assertRegex(saved(*above, cell | change, below)["sentence"], "^A link")

    def test_an_emptied_cell_leaves_the_blocks_words_and_a_doubt(self):
        for row in in_every_form(notebook(words=NO_WORDS)):
            self.assertEqual(row | {"notes": ""}, marked(FORMAT_4) | {"notes": ""})
            self.assertIn("the hand-in's cell has no sentence", row["notes"])
        for words in (NO_WORDS, "", "I typed over the labels."):
            row = brief(json.dumps({"cells": notebook(words=words)}))
            self.assertEqual((row["done"], row["sentence"]), ("check", SENTENCE))


class OwnProgram(unittest.TestCase):
    def test_the_last_section_changes_nothing(self):
        starter = (ROOT / "evidence/starter.cu").read_text()
        cells_of_each_format = [
            (f"%%writefile starter.cu\n{starter}", "!nvcc starter.cu && ./a.out"),
            (f"%%writefile your_problem.cu\n{starter[:3000]}", "if 1:\n run_starter()"),
        ]
        rows = " .:*#@\nwith copies 1.234 0.987 1.25\nrounds only 0.500 0.260 1.92\n"
        outputs = [
            f"{rows}PASS: the split gives what one GPU gives\n",
            f"{rows}FAIL: cell (3, 4) differs, in shard 1\n",
            'starter.cu(9): error: expected a ";"\n    count[0] = 1\n',
            f"Name: glider\nSentence: It flies.\nweight: 0.5\n{FAILURE}",
        ]
        for cells in (
            notebook(),
            notebook(said=""),
            notebook(sweep="", said=NOT_READY),
            notebook(BLANK, "", NO_WORDS, NOT_READY),
        ):
            expected = in_every_form(cells)
            for printed, (source, run) in product(outputs, cells_of_each_format):
                section = [
                    text("## Your own program\n\nChange newCell.", "about-starter"),
                    code(8, "Writing starter.cu", source),
                    code(9, printed, run),
                    text("After that, read about NCCL.", "about-end"),
                ]
                self.assertEqual(in_every_form(cells + section), expected, printed)

    def test_another_cell_may_use_the_word(self):
        row = saved(code(1, PLAIN, "# From the starter code\n!./multi_gpu sweep"))
        self.assertEqual(row["verdict"], "complete")


class Page(unittest.TestCase):
    def test_nothing_around_the_block_can_spoil_it(self):
        for experiment in [
            f"$ ./multi_gpu sweep --slow 3\n{SLOWED}",
            f"$ ./multi_gpu sweep --slow 3\n{between(SLOWED, 'multi_gpu', '  0.30')}",
            f"$ ./multi_gpu reuse\n{LATE_FAILURE}",
            f"$ ./multi_gpu sweep\n{LATE_FAILURE}",
            edited(MAIN, "453.9", "553.9"),
            FAILURE * 300,
        ]:
            for row in in_every_form([*notebook(), code(8, experiment, "more()")]):
                self.assertEqual(row, marked(FORMAT_4))

    def test_an_exercise_that_differs_gets_a_note(self):
        for function in (BLANK, edited(FUNCTION, LINES, "count[0] = 7;\n")):
            for row in in_every_form(notebook(function)):
                self.assertRegex(row["notes"], "^the exercise's cell differs")
                self.assertEqual(row | {"notes": ""}, marked(FORMAT_4) | {"notes": ""})

    def test_untouched(self):
        cells = notebook(
            BLANK, "This cell waits for the exercise.", NO_WORDS, NOT_READY
        )
        for row in in_every_form(cells):
            self.assertEqual(
                (row["verdict"], row["name"], row["missing"]),
                ("incomplete", "", "code, rows, sentence"),
            )
            self.assertEqual(row["ratio_kernel_only"], "1.89")

    def test_with_no_block_the_page_is_judged_but_is_never_done(self):
        first, second = SENTENCE.split(", ")
        for words, said in [
            (f"Name: Placeholder Name\nSentence: {SENTENCE}", ""),
            (f"Name: Placeholder Name\nID: 12345\nSentence: {SENTENCE}", ""),
            (
                f"Name: Placeholder Name\nSentence:\n{first},\n{second}",
                NOT_READY,
            ),
            (f"Name: Placeholder Name\nSentence: {first},\n{second}", ""),
        ]:
            cells = [*notebook(words=words, said=said), code(8, SLOWED, "more()")]
            for row in in_every_form(cells):
                self.assertRegex(row["notes"], "^the notebook has no READY block")
                self.assertEqual(row | {"notes": ""}, marked(FORMAT_4) | {"notes": ""})
            self.assertEqual(brief(json.dumps({"cells": cells}))["done"], "check")

    def test_a_sentence_typed_over_the_labels(self):
        row = saved(*notebook(words=SENTENCE, said=""))
        self.assertEqual(row["sentence"], SENTENCE)
        self.assertIn("has no label", row["notes"])

    def test_the_worked_answer_was_put_there_by_the_student(self):
        function = edited(FUNCTION, LINES, WORKED_LINES)
        for row in in_every_form(notebook(function, words=NO_WORDS, said=NOT_READY)):
            self.assertEqual(row["missing"], "sentence")
            self.assertIn("a copy of the worked answer", row["notes"])
