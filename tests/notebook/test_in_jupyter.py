"""Uses the notebook as students do, and gives what they would hand in to mark.

It needs nbclient, ipykernel and matplotlib, so .ci/run calls it and tests/run does
not. The notebooks and plots are left in .build/notebook, to be looked at.
"""

import hashlib
import re
import unittest

import nbformat

from session import ROOT, open_notebook

ONE_CARD, TWO_CARDS = "like=colab", "like=kaggle"
FIRST = "count[0] = static_cast<size_t>(w * n);\n"
RIGHT = FIRST + "count[1] = n - count[0];\nbegin[1] = count[0];"
TWO_FORMULAS = RIGHT.replace("n - count[0]", "static_cast<size_t>((1 - w) * n)")
NAME = "Placeholder Name"
SENTENCE = "A placeholder, with ``` and RESULT: FAIL | in it."
SOURCE = (ROOT / "multi_gpu.cu").read_text()


class NotebookTest(unittest.TestCase):
    def open(self, machine):
        self.book = self.enterContext(open_notebook(machine))
        return self.book

    def assert_marks(self, verdict, note="simulated cards", **columns):
        rows = self.book.marks()
        self.assertEqual(len(rows), 3)
        for row in rows:
            self.assertEqual(row["verdict"], verdict, row)
            self.assertIn(note, row["notes"], row)
            self.assertEqual({key: row[key] for key in columns}, columns, row)
        return rows


class RunAll(NotebookTest):
    def untouched(self, machine, path):
        book = self.open(machine)
        nbformat.validate(book.book)
        book.run_all()
        self.assertIn("PASS: all 16777827 elements", book.printed("first-program"))
        self.assertIn("Nothing is wrong yet", book.printed("mistake"))
        self.assertIn("FAIL: the weight was ignored", book.printed("check"))
        self.assertIn(f"RESULT: PASS | add | {path}", book.printed("main-run"))
        self.assertIn("the weight was ignored", book.printed("sweep"))
        self.assertIn("the exercise is not done", book.read("transcript.txt"))
        self.assertIn("NOT READY", book.printed("hand-in"))
        self.assertEqual(book.read("multi_gpu.cu"), SOURCE)
        self.assertEqual(list(book.folder.glob("every_lesson*")), [])
        self.assertEqual(len(book.pictures("example")), machine == ONE_CARD)
        self.assert_marks(
            "failed", "untouched exercise", path=path, best_with_copies="", sentence=""
        )

    def solved(self, machine, label):
        book = self.open(machine)
        book.edit("mistake-cu", " + s.begin", "")
        book.answer(RIGHT)
        book.sign(NAME, SENTENCE)
        book.run_all()
        book.keep(label)
        self.assertIn("8388913 wrong, first at index 8388914", book.printed("mistake"))
        self.assertIn("PASS: your shards", book.printed("check"))
        self.assertTrue(book.printed("hand-in").startswith("READY"))
        self.assertIn("\n``````text\n", book.printed("hand-in"))
        self.assertIn(book.printed("sweep"), book.read("transcript.txt"))
        self.assertEqual(len(book.pictures("timeline") + book.pictures("sweep")), 2)
        rows = self.assert_marks("complete", name=NAME, sentence=SENTENCE)
        for row in rows:
            self.assertNotIn("untouched", row["notes"])
        return rows

    def solved_wrongly(self, machine):
        book = self.open(machine)
        book.answer(TWO_FORMULAS)
        book.sign(NAME, SENTENCE)
        book.run_all()
        self.assertIn("first at index 1000002: never written", book.printed("check"))
        self.assertIn("- the sweep failed", book.printed("hand-in"))
        self.assert_marks("failed", "got never written", name=NAME)

    def title(self, change=""):
        return self.book.evaluate(f'print(what_ran(last_output("sweep"){change}))')

    def test_untouched_on_one_card(self):
        self.untouched(ONE_CARD, "fallback")

    def test_untouched_on_two_cards(self):
        self.untouched(TWO_CARDS, "split")

    def test_solved_on_one_card(self):
        for row in self.solved(ONE_CARD, "one-card"):
            self.assertEqual(row["best_with_copies"], "none")  # not the example's
        self.assertRegex(self.title(), "^SIMULATED.*ONE GPU.*not a two-GPU")
        self.assertIn("not two-GPU times", self.book.printed("first-program"))

    def test_solved_on_two_cards(self):
        rows = self.solved(TWO_CARDS, "two-cards")
        best = re.search(r"best weight, with copies: (.*)", self.book.printed("sweep"))
        self.assertEqual({row["best_with_copies"] for row in rows}, {best[1]})
        self.assertRegex(self.title(), "^SIMULATED.*2 x Simulated T4")
        contexts = self.title('.replace("2 GPUs", "2 contexts on one card")')
        self.assertIn("not a two-GPU measurement", contexts)

    def test_solved_wrongly_on_one_card(self):
        self.solved_wrongly(ONE_CARD)

    def test_solved_wrongly_on_two_cards(self):
        self.solved_wrongly(TWO_CARDS)

    def test_no_compiler(self):
        book = self.open("")
        book.edit("build-line", '"nvcc ', '"placeholder-for-a-missing-nvcc ')
        book.run_all()
        self.assertIn("tests/simulate", book.printed("first-program"))
        self.assertEqual(len(book.pictures("example")), 1)
        self.assert_marks("failed", "there is no CUDA compiler")


class Editing(NotebookTest):
    def test_the_check_names_each_fault(self):
        book = self.open(ONE_CARD)
        book.run_files_and_tools()
        rounded = "std::min(n, (size_t(w * n) + 4095) / 4096 * 4096);\n"
        for answer, says in {
            RIGHT.replace("begin[1] = count[0];", ""): "FAIL: two shards overlap",
            RIGHT + "begin[1]++;": "FAIL: a shard runs past the end",
            RIGHT + "count[1] = count[0] - n;": "FAIL: a shard runs past the end",
            RIGHT.replace("w * n", "(1 - w) * n"): "FAIL: shard 0 missed the weight",
            FIRST: "FAIL: a shard was left with no elements",
            "return {};": "FAIL: each device must get one shard",
            'throw std::runtime_error("no");': "FAIL: createShards threw",
            "std::abort();": "FAIL: the program crashed",
            "count[0] = ": r"create_shards.cu:\d+.*error(.|\n)*The build failed",
            RIGHT.replace(FIRST, "count[0] = " + rounded): "PASS: your shards",
        }.items():
            with self.subTest(answer):
                book.answer(answer)
                self.assertRegex(book.run("create_shards-cu", "check"), says)

        book.edit("queue-cu", "host.a + s.begin", "host.a")
        self.assertIn("even without your answer", book.run("queue-cu", "check"))
        book.evaluate('os.environ["SIM_MACHINE"] = "driver=none"')
        self.assertRegex(book.run("check"), "found no GPU.*tests/simulate")
        endless = book.evaluate('print(shell("sleep 1000 | cat", seconds=1))')
        self.assertIn("did not end", endless)

    def test_an_answer_for_release_1_0_0(self):
        book = self.open("gpus=T4,T4,T4")
        sample = ROOT / "tests/mark/samples/simulated-1.0.0-transcript.txt"
        function = sample.read_text().split("\n$ ")[0].split("\n", 1)[1]
        unused = "std::map<std::string, std::set<std::function<void()>*>> unused;\n"
        book.cells[
            "create_shards-cu"
        ].source = f"%%writefile create_shards.cu\n{unused}{function}"
        book.run_files_and_tools()
        self.assertIn("PASS: your shards", book.run("check"))
        self.assertIn("RESULT: PASS | sweep | split | 3 x", book.run("sweep"))
        book.run("main-run", "timeline")
        book.keep("three-cards")

    def test_edits_rebuild_and_lose_nothing(self):
        book = self.open("link=12,4")
        book.sign(NAME, SENTENCE)
        book.run_files_and_tools()
        book.run("main-run")
        book.evaluate('multi_gpu("devices")')
        self.assertIn("the sweep has not been run", book.run("hand-in"))
        self.assert_marks("incomplete", "the sweep is missing")

        book.answer(f"#ifdef CRASH\nstd::abort();\n#endif\n{RIGHT}")
        self.assertIn("main run was repeated", book.run("create_shards-cu", "sweep"))
        for kept in ("missing: nothing", NAME, "PASS | add", "PASS | devices"):
            self.assertIn(kept, book.read("transcript.txt"))
        self.assertTrue(book.run("hand-in").startswith("READY"))
        self.assert_marks("complete", best_kernel_only="0.50")

        again = book.evaluate('multi_gpu("sweep --n 1e6")')
        self.assertNotIn("Building", again)
        example = (ROOT / "evidence/notebook/simulated_sweep.txt").read_text()
        self.assertEqual(again.splitlines()[-1], example.splitlines()[-1])

        book.edit("build-line", "-O3", "-O0 -DCRASH")
        self.assertIn("must be run again", book.run("build-line", "hand-in"))
        self.assert_marks("incomplete", "older than the last edit")
        book.run("sweep", "main-run", "hand-in")
        self.assertIn("-DCRASH", book.printed("sweep"))
        self.assertIn("RESULT: FAIL | the program crashed", book.read("transcript.txt"))
        self.assert_marks("failed", "the sweep failed: the program crashed")

        book.answer("not C++")
        book.run("create_shards-cu", "main-run", "hand-in")
        self.assertNotIn("RESULT: PASS", book.printed("main-run"))
        self.assertRegex(book.printed("main-run"), r"create_shards.cu:\d+.*error")
        self.assert_marks("failed", "the main run failed: the build failed")

    def test_every_lesson(self):
        book = self.open("peer=yes fail=cudaMallocManaged:801")
        book.run_files_and_tools()
        book.edit("every-lesson", "= False", "= True")
        book.edit("every-lesson", "(LESSONS)", '([f"{x} --n 1e4" for x in LESSONS])')
        self.assertIn("unified --n 1e4: failed", book.run("every-lesson"))
        saved = book.read("every_lesson.txt")
        self.assertIn(hashlib.sha256(SOURCE.encode()).hexdigest(), saved)
        self.assertEqual(
            set(re.findall(r"^RESULT: PASS \| (\w+)", saved, re.M)),
            set(re.findall(r"^Summary (\w+)Lesson\(", SOURCE, re.M)) - {"unified"},
        )
        self.assertIn("cudaMallocManaged gave", saved)


if __name__ == "__main__":
    unittest.main()
