"""Uses the notebook as students do, and gives what they would hand in to mark.

It needs nbclient, ipykernel and matplotlib, so .ci/run calls it and tests/run does
not. The notebooks and plots are left in .build/notebook, to be looked at.
"""

import hashlib
import os
import re
import shutil
import unittest
from collections import Counter

import nbformat
from nbclient.exceptions import CellExecutionError

from session import ROOT, open_notebook
from without_jupyter import solved_cells

ONE_GPU, TWO_GPUS = "like=colab", "like=kaggle"
FIRST = "count[0] = static_cast<size_t>(w * n);\n"
RIGHT = FIRST + "count[1] = n - count[0];\nbegin[1] = count[0];"
TWO_FORMULAS = RIGHT.replace("n - count[0]", "static_cast<size_t>((1 - w) * n)")
NAME = 'Placeholder "Nguyễn" O\'Name\\'
SENTENCE = 'A placeholder with ```, """, {x}, $y and RESULT: FAIL \\n in it, or "0.50"'
WORDS = f"Name: {NAME}\nSentence: {SENTENCE}"
# With the answer that the page shows in the place of the call.
SOURCE = re.sub(
    r"    workedAnswer\(w.*\n((?s:.*)usedWorkedAnswer = true;\n\n)((?: .*\n)+)",
    r"\2\1\2",
    (ROOT / "multi_gpu.cu").read_text(),
)
TOOL_CELLS = [name for name, text in solved_cells().items() if "    %run ." in text]
STARTER = (ROOT / "evidence/starter.cu").read_text()
ERASED = [
    "If this cell showed a hand-in before, running it has just erased that block.",
    "In that case, do not save this page over your last copy of the notebook.",
]
SYNTAX_ERROR = "If that gives a SyntaxError, delete all lines above its %%writefile.\n"
C_LIBRARY = (ROOT / "tests/c_library_answer.txt").read_text()
REAL_NVCC = shutil.which("nvcc")
# Prints the title of each plot, and the data of its lines, as it is shown.
WATCH_PLOTS = """
from matplotlib.figure import Figure
def savefig(figure, *where, save=Figure.savefig, **how):
    print("TITLE", repr(figure.get_suptitle()))
    for panel in figure.axes:
        print("PANEL", panel.get_title())
        print("AXES", panel.get_xscale(), panel.get_xlabel(), panel.get_yscale())
        for line in panel.lines:
            print("LINE", line.get_label(), line.get_xydata().tolist())
        for image in panel.images:
            print("IMAGE", image.get_array().tolist())
        for band in panel.patches:
            ends = band.get_bbox().intervalx
            if panel.containers:
                print("BAR", *ends)
            else:
                print("BAND", band.get_label(), *(f"{end:.2f}" for end in ends))
    save(figure, *where, **how)
Figure.savefig = savefig
"""


class NotebookTest(unittest.TestCase):
    def open(self, machine):
        self.book = self.enterContext(open_notebook(machine))
        self.book.evaluate(WATCH_PLOTS)
        return self.book

    def open_without_nvcc(self):
        book = self.open("")
        folders = os.environ["PATH"].split(":")
        path = ":".join(each for each in folders if not shutil.which("nvcc", path=each))
        book.evaluate(f"%env PATH={path}")
        for cell in book.book.cells:
            cell.source = cell.source.replace("/usr/local/cuda/bin", "/no")
        return book

    def ready(self, answer=RIGHT):
        book = self.open("link=12,4")
        book.answer(answer)
        book.write(WORDS)
        book.save_files()
        book.run("main-run", "sweep")
        return self.assert_ready()

    def assert_marked(self, **columns):
        for row in self.book.marks().values():
            self.assertEqual({key: row[key] for key in columns}, columns, row)

    def assert_ready(self, **columns):
        """Runs the hand-in's cell. mark must accept each of its three forms."""
        self.assertRegex(self.book.run("hand-in"), "^READY")
        transcript = self.book.read("transcript.txt")
        self.assertEqual(self.book.block().splitlines()[1:-1], transcript.splitlines())
        self.assert_marked(verdict="complete", missing="", **columns)
        return re.sub(
            r"\nmade: \d{4}-\d\d-\d\d \d\d:\d\d UTC\n", "\nmade:\n", transcript
        )

    def assert_not_ready(self, *missing):
        """It must print just what is missing, and leave any earlier file alone."""
        file = self.book.folder / "transcript.txt"
        before = file.read_text() if file.exists() else None
        lines = self.book.run("hand-in").splitlines()
        if before:
            made = re.findall(r"(?m)^made: (.*)", before)[0]
            self.assertEqual(lines.pop(), f"transcript.txt, made {made}, is unchanged.")
        self.assertEqual(lines[0], "NOT READY. Still missing:")
        self.assertEqual(lines[1 + len(missing) :], ERASED)
        for line, words in zip(lines[1:-2], missing, strict=True):
            self.assertIn(words, line)
        self.assertEqual(file.read_text() if file.exists() else None, before)


class ThePage(unittest.TestCase):
    def setUp(self):
        book = nbformat.read(ROOT / "evidence/multi_gpu.ipynb", as_version=4)
        nbformat.validate(book)
        self.code = [cell for cell in book.cells if cell.cell_type == "code"]
        self.text = "\n\n".join(c.source for c in book.cells if c not in self.code)

    def test_each_line_of_the_program_is_there_once(self):
        lines = Counter("\n".join(solved_cells().values()).splitlines())
        for own in ("gpus", "attempt_main-cu", "starter_main-cu", "your_problem-cu"):
            lines -= Counter(solved_cells()[own].splitlines())
        for line, count in Counter(SOURCE.splitlines()).items():
            if len(line.strip()) > 20:  # Python has short lines such as } too
                self.assertEqual(lines[line], count, line)

    def test_shown_cells_are_short_and_the_folded_ones_are_in_two_places(self):
        kinds = "".join("f" if "jupyter" in c.metadata else "s" for c in self.code)
        self.assertRegex(kinds, "^f+s+f+s+$")
        for cell, kind in zip(self.code, kinds, strict=True):
            if kind == "s":
                longest = 65 if cell.id == "your_problem-cu" else 45
                self.assertLess(cell.source.count("\n"), longest, cell.id)

    def test_it_ends_with_the_students_part_of_the_starter_and_shows_the_rest(self):
        ids = [cell.id for cell in self.code[-3:]]
        self.assertEqual(ids, ["your_problem-cu", "starter-run", "starter-run-image"])
        part = self.code[-3].source.removeprefix("%%writefile your_problem.cu\n")
        self.assertIn(STARTER.replace(part, '#include "your_problem.cu"'), self.text)
        self.assertIn(re.findall("nvcc -std.*\n", STARTER)[0] + "```", self.text)

    def test_the_warning_comes_before_the_advice_to_run_all(self):
        before = self.text.partition("Choose *Run all*")[0]
        self.assertRegex(before, "erases any hand-in.* download a copy")
        for cell in self.code:
            if "Run all" in cell.source:
                warned = "(?s)erases any hand-in.*download a copy.*choose Run all"
                self.assertRegex(cell.source, warned, cell.id)

    def test_each_link_has_its_heading(self):
        targets = set(re.findall(r"\]\(#(.*?)\)", self.text))
        self.assertIn("The-exercise", targets)
        for target in targets:
            heading = target.replace("-", " ")
            self.assertRegex(self.text, f'<a name="{target}"></a>\n\n#+ {heading}\n')

    def test_folded_answers_need_no_markdown(self):
        for details in re.findall(r"(?s)<details>.*?</details>", self.text):
            self.assertNotRegex(details, r"`|\*\*|\n\n|<size_t>")
        self.assertIn("static_cast&lt;size_t&gt;(w * n);\ncount[1]", self.text)


class TheSession(NotebookTest):
    def test_no_cell_is_lost_just_after_an_error(self):
        book = self.open("")
        book.evaluate("get_ipython().kernel.stop_on_error_timeout = 0.5")
        with self.assertRaises(CellExecutionError):
            book.evaluate("1 / 0")
        self.assertEqual(book.evaluate("print(6 * 7)"), "42\n")


class OneSource(NotebookTest):
    def test_the_cells_together_are_the_file_and_run_every_lesson(self):
        book = self.open("peer=yes fail=cudaMallocManaged:801")
        book.cells["create_shards-cu"].source = solved_cells()["create_shards-cu"]
        book.save_files()
        book.write(WORDS)  # the folded answer, pasted with its comment, is an answer
        book.run("main-run", "sweep")
        self.assert_ready()

        # The simulator prints a line after each RESULT but that of unified.
        printed = book.evaluate('record_every_lesson("--n 1e4")')
        self.assertEqual(re.findall(r"(\w+): failed", printed), ["unified"])
        saved = book.read("every_lesson.txt")
        self.assertIn(hashlib.sha256(SOURCE.encode()).hexdigest(), saved)
        self.assertEqual(
            set(re.findall(r"^RESULT: PASS \| (\w+)", saved, re.M)),
            set(re.findall(r"^string (\w+)Lesson\(", SOURCE, re.M)) - {"unified"},
        )
        self.assertIn("cudaMallocManaged gave", saved)

    def test_an_edit_to_the_kernel_reaches_every_program(self):
        book = self.open(TWO_GPUS)
        book.answer(RIGHT)
        book.write(WORDS)
        book.edit("kernel-cu", "a[i] + b[i]", "a[i] - b[i]")
        book.run_all()
        self.assertIn("even without your answer", book.printed("check"))
        for name in ("first-run", "check", "main-run", "sweep", "slow", "reuse"):
            self.assertRegex(book.printed(name), "FAIL.* wrong, first at index 1:")
            self.assertEqual(book.pictures(name), [])
        self.assert_not_ready("the main run failed", "the sweep failed")
        self.assert_marked(verdict="failed")


class RunAll(NotebookTest):
    def test_untouched_and_then_solved_on_one_gpu(self):
        book = self.open(ONE_GPU)
        book.run_all()
        book.keep("untouched")
        self.assertRegex(
            book.printed("first-run"), r"500001\n\(there is one GPU.*\nPASS"
        )
        for name in ("check", "sweep", "slow", "reuse", "reuse-example", "heavier"):
            self.assertRegex(book.printed(name), f"^This cell waits.*\n{SYNTAX_ERROR}$")
        self.assertIn("Nothing is wrong yet", book.printed("mistake"))
        self.assertNotIn("FAIL", "".join(book.printed(n) for n in solved_cells()))
        self.assert_not_ready("your sentence", "your answer", "sweep has not been run")
        self.assert_marked(verdict="incomplete", answer="", sentence="")
        shown = [file.name for file in book.folder.glob("[!.]*")]
        self.assertCountEqual(
            [name for name in shown if name[-3:] != ".cu"], ["saved.ipynb", "plate.pgm"]
        )
        self.assertRegex(book.printed("starter-run"), "(?s)@@@.*\nPASS: on both grids")
        self.assertEqual(book.read("starter.cu"), STARTER)
        self.assertEqual(book.pictures("starter-run"), [])
        pixels = (book.folder / "plate.pgm").read_bytes()[-400:]
        rows = [list(pixels[k : k + 20]) for k in range(0, 400, 20)]
        self.assertIn(f"IMAGE {rows}", book.printed("starter-run-image"))

        book.answer(RIGHT)
        book.run("create_shards-cu", "main-run", "sweep", "reuse", "reuse-example")
        self.assert_not_ready("your sentence")
        book.write(WORDS)
        self.assert_ready(best_with_copies="none", balance_kernel_only="0.50")
        book.keep("one-gpu")
        for name in ("main-run", "sweep", "reuse"):
            self.assertRegex(book.printed(name), "TITLE.*not a two-GPU measurement")
        self.assertIn("LINE balance point 0.50 [[0.5, 0.03]]", book.printed("sweep"))
        self.assertIn("BAND its range, 0.50 to 0.51 0.50 0.51", book.printed("sweep"))
        self.assertNotIn("LINE best", book.printed("sweep"))
        self.assertRegex(
            book.printed("reuse-example"), "TITLE.*not your run.*SIMULATED"
        )

    def test_solved_on_two_gpus(self):
        book = self.open(TWO_GPUS)
        book.edit("mistake", 'wrong="host.a + s.begin"', 'wrong="host.a"')
        book.answer(RIGHT)
        book.write(WORDS)
        book.run_all()
        book.keep("two-gpus")
        self.assertLess(len(nbformat.writes(book.book)), 600_000)  # Kaggle takes 1 MB
        self.assertRegex(book.printed("first-run"), "shard 1 took .* on device 1\nPASS")
        self.assertRegex(book.printed("mistake"), "FAIL.*500002.*\n.* in shard 1")
        self.assertIn("PASS: your shards", book.printed("check"))

        # The experiments have run since, and even a second Run all has none in it.
        self.assert_marked(verdict="complete", missing="")
        text = self.assert_ready(name=NAME, sentence=SENTENCE, peer="yes")
        runs = [
            re.findall(r"(?s)\$ \./.*\nRESULT[^\n]*\n", book.printed(name))[0]
            for name in ("main-run", "sweep")
        ]
        self.assertEqual(
            text,
            f"multi_gpu hand-in, format 7\nname: {NAME}\nsentence: {SENTENCE}\n"
            "other lines: none\nedited cells: none\nmade:\n\n$ cat create_shards.cu\n"
            f"{book.read('create_shards.cu')}\n{runs[0]}\n{runs[1]}\nend of hand-in\n",
        )

        best = re.findall(r"best with copies (\S+)", runs[1])[0]
        self.assertIn(f"weight {best} [[{float(best)}, 0.1]]", book.printed("sweep"))
        axes = re.findall(r"AXES log .*logarithmic.* linear\n", book.printed("reuse"))
        self.assertEqual(len(axes), 2)
        self.assertRegex(book.printed("slow"), "TITLE.*slowed on purpose with --slow 3")
        self.assertIn("LINE equal share 0.50 [[0.5, ", book.printed("slow"))
        self.assertIn("PANEL kernel only: it did not move", book.printed("sweep"))
        row = r"(?m)^split, kernel x(\d+) +(\S+)"
        plain, heavier = (
            [[*map(float, each)] for each in re.findall(row, book.printed(name))]
            for name in ("reuse", "heavier")
        )
        book.edit("heavier", "x + b[i];", "y + b[i];")
        self.assertGreater(heavier[2][1], 1.1 * plain[2][1])
        self.assertIn(f"LINE plain kernel {plain}", book.printed("heavier"))
        self.assertIn(f"LINE heavier kernel {heavier}", book.printed("heavier"))
        for name in ("main-run", "sweep", "slow", "reuse", "heavier"):
            self.assertEqual(len(book.pictures(name)), 1)
            self.assertRegex(book.printed(name), "TITLE 'SIMULATED.*2 x Simulated T4")
            self.assertNotIn("not a two-GPU", book.printed(name))
        self.assertEqual(book.pictures("reuse-example"), [])
        self.assertIn("In the lines of code in this cell: ", book.run("heavier"))
        self.assertNotIn("without meeting", book.printed("sweep"))
        lies = "  It lies between"
        jumps = runs[1].replace(
            lies, f"  The times cross there without meeting\n{lies}"
        )
        self.assertIn("(the times cross without", book.evaluate(f"plot({jumps!r})"))
        contexts = runs[0].replace("2 GPUs", "2 contexts on one card")
        self.assertIn("not a two-GPU measurement", book.evaluate(f"plot({contexts!r})"))

    def test_no_gpu_stops_it_at_the_first_cell(self):
        book = self.open("")
        for setting, says in {
            "SIM_MACHINE=gpus=none": "Switch on",
            "SIM_MACHINE=driver=none": "Switch on",
            "SIM_MACHINE=driver=11.8": "The cause:\n\nCUDA driver version is insuff",
            "CXX=no-such-compiler": "The cause:\n\n(.|\n)*no-such-compiler",
        }.items():
            book.evaluate(f"%env {setting}")
            with self.assertRaises(CellExecutionError):
                book.run_all()
            (error,) = book.cells["gpus"].outputs
            advice = "\n".join(error.traceback)
            self.assertRegex(advice, f"^No GPU can be used.* stopped. {says}")
            self.assertEqual("Switch on" in advice, says == "Switch on")
            self.assertRegex(advice, "do not save over your last copy.\n.*Run all")
            self.assertEqual(list(book.folder.glob("*.cu")), [])

    def test_no_gpu_and_no_nvcc_stops_it_or_else_each_cell_says_the_same(self):
        book = self.open_without_nvcc()
        first, *later = book.send_all()
        self.assertEqual((first, set(later)), ("error", {"aborted"}))

        book.client.allow_errors = True  # as a host that goes on after an error
        book.run_all()
        advice = book.cells["gpus"].outputs[0].traceback
        self.assertEqual(len(TOOL_CELLS), 11)
        for name in TOOL_CELLS:
            (error,) = book.cells[name].outputs
            self.assertEqual(error.traceback, advice)
        said = "\n".join([*advice, *ERASED])
        self.assertEqual(book.printed("hand-in"), f"NOT READY. {said}\n")

    def test_from_any_later_cell_to_the_end_in_an_empty_folder(self):
        book = self.open_without_nvcc()
        book.answer(RIGHT)
        book.edit("mistake", 'wrong="host.a + s.begin"', 'wrong="host.a"')
        names = list(solved_cells())
        for start in range(1, len(names)):
            with self.subTest(names[start]):
                book.delete_the_files()
                book.run(*names[start:])  # which raises at any error in a cell
                self.assertNotIn("Traceback", book.printed("hand-in"))


class TheSnapshot(NotebookTest):
    def test_edits_leave_it_alone_until_its_cell_is_run(self):
        first, book = self.ready(), self.book
        saved = book.read("transcript.txt")
        for name, before, after in (
            ("create_shards-cu", "n - count[0]", "n - count[0] + 0"),
            ("queue-cu", "kThreads = 256", "kThreads = 128"),
            ("build-sh", "-O3", "-O1"),
        ):
            with self.subTest(name):
                book.edit(name, before, after)
                book.run(name)
                self.assertEqual(book.read("transcript.txt"), saved)
                self.assert_not_ready("main run is older", "sweep is older")
                book.edit(name, after, before)
                book.run(name)
                self.assertEqual(self.assert_ready(), first)
                saved = book.read("transcript.txt")

        book.edit("run-cu", "step(s, host);", "step(s, host); ")
        book.run("run-cu")
        self.assertEqual(self.assert_ready(), first)
        book.edit("queue-cu", "kThreads = 256", "kThreads = 128")
        book.run("queue-cu", "main-run", "sweep")
        self.assertIn("\nedited cells: queue.cu\n", self.assert_ready())

    def test_other_runs_and_other_words(self):
        first, book = self.ready(), self.book
        for other in ("swep", "sweep --n x", "--help", "devices", "--n 1e11"):
            self.assertNotIn("Building", book.evaluate(f"multi_gpu({other!r})"))
        self.assertIn("| slow 3", book.run("slow"))
        self.assertEqual(self.assert_ready(), first)

        self.assertRegex(
            book.evaluate('multi_gpu("--n 1e5 --weight 0.9")'),
            "TITLE.*n 100000, weight 0.9",
        )
        self.assert_ready(n="100000")
        # Shards that share a GPU run in turn, so the second bar follows the first.
        bars = book.evaluate('multi_gpu("--n 1e5 --devices 0,0")')
        bars = [each.split() for each in re.findall(r"BAR (.*)", bars)]
        (second_upload, _), (_, first_download) = bars[2], bars[7]
        self.assertGreaterEqual(float(second_upload), 0.99 * float(first_download))

        # The last run counts, even after one with no flags, and even if it is noisy.
        book.evaluate('multi_gpu()\nmulti_gpu("--n 1e4")\n%env SIM_MACHINE=noise=0.4')
        noisy = book.evaluate('multi_gpu("sweep --n 1000")')
        self.assertIn("PANEL with copies: too noisy to tell", noisy)
        self.assertIn("| too noisy with copies", self.assert_ready(n="10000"))
        self.assertIn(
            "`./multi_gpu --n 1e4` and `./multi_gpu sweep --n 1000`",
            book.printed("hand-in").splitlines()[0],
        )

        for words, name, sentence in (
            ("name:A\n\nSENTENCE:\n  Two\nlines. \\", "A", "Two lines. \\"),
            ("Name:\nSentence: It stayed: no name.", "", "It stayed: no name."),
            ("`Name:` B\n`Sentence:` end of hand-in", "B", "end of hand-in"),
            ("Name: C\nSentence: edited cells: x", "C", "edited cells: x"),
            ("Name: 李\r\nSentence: 平衡没有移动。", "李", "平衡没有移动。"),
            (
                "Name:\nE F\nSentence:\nWith copies: 0.50.\nWhy: one GPU.",
                "E F",
                "With copies: 0.50. Why: one GPU.",
            ),
            ("Name: D\nID: 12345\nGroup: 7\nSentence: It stayed.", "D", "It stayed."),
        ):
            with self.subTest(words):
                book.write(words)
                text = self.assert_ready(name=name, sentence=sentence)
        self.assertIn("\nother lines: ID: 12345; Group: 7\n", text)
        book.write("Name: E\nID: 12345\nSentence:")
        self.assert_not_ready("your sentence")

    def test_restarts(self):
        first = self.ready(f'if (getenv("CRASH")) abort();\n{RIGHT}')
        book = self.book
        book.restart()
        self.assertEqual(self.assert_ready(), first)

        book.restart()
        book.evaluate("%env SIM_MACHINE=free=0")
        self.assertRegex(book.run("sweep"), "(?s)MiB free.*that one is kept")
        self.assertEqual(self.assert_ready(), first)

        book.restart()
        book.evaluate("%env CRASH=1")
        self.assertRegex(book.run("sweep"), "RESULT: FAIL.* crashed")
        self.assert_not_ready("the sweep failed")

        book.restart()
        (book.folder / ".multi_gpu-whole/program").chmod(0o644)
        self.assertRegex(book.run("sweep"), "(?s)Building.*RESULT: PASS")
        self.assert_ready()

        book.restart()
        book.answer("not C++")
        self.assertIn("the build failed", book.run("create_shards-cu", "sweep"))
        self.assertNotIn("RESULT", book.printed("sweep"))
        self.assert_not_ready("main run is older", "sweep is older")

        (book.folder / "open.cu").unlink()
        self.assertRegex(book.run("check"), f"these cells: open.cu\n{SYNTAX_ERROR}")

    def test_the_next_day(self):
        self.ready()
        book = self.book
        self.assertRegex(book.printed("hand-in"), "run nothing.*\nsave.*Quick Save")
        book.restart()
        book.delete_the_files()

        book.write("Name: A Name\nSentence: It moved, in other words.")
        row = book.marks("--brief")["saved.ipynb"]
        self.assertEqual(
            [row[key] for key in ("done", "name", "sentence")],
            ["yes", "A Name", "It moved, in other words."],
        )
        for name in TOOL_CELLS:
            self.assertRegex(book.run(name), "^The files are not here.*\n.*Run all.\n$")
        self.assertEqual(
            book.run("hand-in").splitlines(),
            ["NOT READY. The files are not here.", *ERASED],
        )

    def test_stop_ends_the_cell_with_an_error_and_loses_no_run(self):
        hang = 'if (getenv("HANG")) { fclose(fopen("hung", "w")); system("sleep 99"); }'
        first, book = self.ready(f"{hang}\n{RIGHT}"), self.book
        built = book.folder / ".multi_gpu-whole"
        book.evaluate("%env HANG=1")
        # It is the error that makes Jupyter drop the cells that wait their turn.
        with self.assertRaisesRegex(CellExecutionError, "Stopped by hand"):
            book.stop("sweep", when=(book.folder / "hung").exists)
        self.assertEqual(self.assert_ready(), first)

        os.remove(built / "program")
        with self.assertRaisesRegex(CellExecutionError, "Stopped by hand"):
            book.stop("sweep", when=(built / "program.ii").exists)
        self.assertEqual(book.printed("sweep"), "Building...\n")
        self.assertEqual(self.assert_ready(), first)


class Faults(NotebookTest):
    def test_the_check_names_each_fault(self):
        book = self.open(ONE_GPU)
        book.save_files()
        rounded = "std::min(n, (size_t(w * n) + 4095) / 4096 * 4096);\n"
        line = book.exercise.split("worked answer: end")[0].count("\n") + 1
        for answer, says in {
            TWO_FORMULAS: "FAIL.* index 1000002: it was never written",
            "// later": "FAIL.*the weight was ignored",
            RIGHT.replace("begin[1] = count[0];", ""): "FAIL.*overlap",
            RIGHT.replace("(w * n)", "(w) * n"): "FAIL.*\nMultiply before",
            f"{RIGHT} if (w == 0.37) begin[1]++;": "0.37(.|\n)*FAIL.*past the end",
            "workedAnswer(w, n, count, begin);": "^This cell waits for the exercise",
            'printf("here");\nstd::abort();': r"\nhere(.|\n)*FAIL: .* crashed",
            "count[0] = weight * n;": "weight . n;\nUse w in your lines",
            "std::cout << w;": "cout << w;\nUse printf",
            'while (true) printf("x");': "FAIL: the program printed too much",
            "count[0] = m;": f"cell create_shards.cu, line {line}: .*\ncount.0. = m;",
            f"if (w > 0) {{ // }}\n{RIGHT}": "\nIn the cell create_shards.cu: a } is",
            RIGHT.replace(FIRST, "count[0] = " + rounded): "PASS: your shards",
        }.items():
            with self.subTest(answer):
                book.answer(answer)
                self.assertRegex(book.run("create_shards-cu", "check"), says)
                self.assertLess(book.printed("check").count("\n"), 20)

        book.answer(f"assert(w > 0);\n{RIGHT}")
        for name in ("check", "sweep"):
            said = book.run("create_shards-cu", name)
            self.assertRegex(said, r"FAIL.*assert, with w = 0 and n = \d+")
            self.assertNotIn("the program crashed", said)

        book.answer('for (int k = 0; ; k++) printf("%d\\n", k);')
        for name in ("check", "sweep"):
            flood = book.run("create_shards-cu", name)
            self.assertRegex(
                flood, r"(?s)\n0\n1\n.*lines are left out.*\n\d{5}\n.*too much"
            )
            self.assertLess(flood.count("\n"), 120)

        book.answer("an edit whose cell has not been run")
        says = f"\n +{line} for .int k(.|\n)*run that cell.*\n{SYNTAX_ERROR}"
        self.assertRegex(book.run("check"), says)
        endless = 'print(fault(execute(["sleep", "1000"], seconds=1)[1]))'
        self.assertRegex(book.evaluate(endless), "too long.*a loop that never ends")
        # As the starter's host code can. The simulator would report that by itself.
        divides = 'print(fault(execute(["sh", "-c", "kill -FPE $$"], seconds=9)[1]))'
        self.assertIn("an integer division by zero", book.evaluate(divides))
        book.answer(RIGHT)
        book.edit("create_shards-cu", "> createShards(", "> makeShards(")
        self.assertIn(
            "may be in create_shards.cu", book.run("create_shards-cu", "check")
        )

    def test_a_cuda_error_names_its_cell(self):
        book = self.open(TWO_GPUS)
        book.edit("queue-cu", "s.d_c, bytes", "s.d_c + s.begin, bytes")
        book.save_files()
        line = book.cells["queue-cu"].source.split("s.d_c + s.begin")[0].count("\n") + 1
        for name in ("first-run", "main-run"):
            self.assertIn(f"is in the cell queue.cu, line {line}.", book.run(name))
        book.evaluate("%env SIM_MACHINE=fail=launch:719")
        self.assertIn("is in the cell queue.cu", book.run("main-run"))

        book.evaluate("%env SIM_MACHINE=gpus=P100")
        for name in ("first-run", "main-run", "starter-run"):
            self.assertIn("This GPU cannot run the build. Choose a T4", book.run(name))
            self.assertNotIn("is in the cell", book.printed(name))

    def test_the_starter_has_the_same_help_and_its_image_fits_kaggle(self):
        book = self.open(TWO_GPUS)
        book.save_files()
        problem = book.cells["your_problem-cu"].source
        start = "__device__ Cell newCell(Place p) {\n"
        line = problem.split(start)[0].count("\n") + 2

        def run_with(lines, cell="starter-run"):
            book.cells["your_problem-cu"].source = problem
            book.edit("your_problem-cu", start, f"{start}{lines}\n")
            return book.run("your_problem-cu", cell)

        says = f"cell your_problem.cu, line {line}: .*\nreturn q;\nFAIL"
        self.assertRegex(run_with("return q;"), says)
        self.assertIn(SYNTAX_ERROR, book.printed("starter-run"))
        flood = run_with('printf("%d\\n", p.x);')
        self.assertRegex(flood, "(?s)lines are left out.*printed too much")
        self.assertLess(len(flood), 2000)

        book.edit("starter-run-image", "400 9", "1e5 1")
        noise = "unsigned h = (p.x + 999 * p.y) * 2654435761U; return h * h >> 24;"
        run_with(noise, "starter-run-image")
        self.assertIn(noise, book.read("starter.cu"))
        (picture,) = book.pictures("starter-run-image")
        self.assertLess(len(picture), 100_000)
        book.edit("starter-run-image", "1e5 1", "1e5 x")
        self.assertIn("FAIL", book.run("starter-run-image"))
        self.assertEqual(book.pictures("starter-run-image"), [])  # not the old one

    @unittest.skipUnless(REAL_NVCC, "there is no nvcc")
    def test_the_real_nvcc_is_pointed_to_the_students_lines(self):
        book = self.open(ONE_GPU)
        book.edit("build-sh", "nvcc ", f"{REAL_NVCC} ")
        book.save_files()
        line = book.exercise.split("worked answer: end")[0].count("\n") + 1
        for answer, says in {
            RIGHT.replace(";", "", 1): f'line {line}: expected a ";"\ncount.0. =',
            RIGHT[:-1]: f'line {line + 2}: expected a ";"\nbegin.1. =',
            RIGHT + "}": "create_shards.cu: there is a } too many",
            RIGHT.replace("n)", "n"): f"line {line}: expected a",
            RIGHT.replace("w *", "weight *"): "Use w in your lines",
            "std::cout << w;": "Use printf",
            RIGHT + "\nif (": f"after your lines: .*\n.*lines, {line} to {line + 3}",
        }.items():
            with self.subTest(answer):
                book.answer(answer)
                self.assertRegex(book.run("create_shards-cu", "check"), says)

        # With no GPU, the program ends at its first CUDA call. It has built by then.
        book.answer(C_LIBRARY)
        self.assertNotIn("the build failed", book.run("create_shards-cu", "check"))
        # No run of reuse can pass without a GPU, so this builds what that cell would.
        heavier = 'with_change(cells_of(WHOLE), "kernel.cu", "a[i] + b[i];", "a[i]")'
        book.evaluate("%run .multi_gpu-tools.py")
        printed = book.evaluate(f'build("heavier", WHOLE, {heavier})')
        self.assertRegex(printed, 'in this cell: expected a ";"\n *c.i. = a.i.\n')
        self.assertNotIn("kernel.cu", printed)

        crossing = "__device__ float t = 1;\nfloat hot() { return t; }\nusing Cell"
        book.edit("your_problem-cu", "\nusing Cell", f"\n{crossing}")
        says = "In the cell your_problem.cu, line .*directly read.*\nfloat hot"
        self.assertRegex(book.run("your_problem-cu", "starter-run"), says)

    def test_three_gpus(self):
        book = self.open("gpus=T4,T4,T4")
        book.answer(RIGHT)
        book.write(WORDS)
        book.save_files()
        self.assertIn("LINE device 2", book.run("main-run", "reuse", "sweep"))
        self.assert_ready(cards="3 x Simulated T4")
        book.keep("three-gpus")

        # One shard is always the slower, so there is no range to draw.
        book.evaluate("%env SIM_MACHINE=speed=1,0.001")
        said = book.evaluate('multi_gpu("sweep --n 2e4")')
        panel = said.partition("PANEL kernel only: ")[2]
        self.assertRegex(panel, "^the times do not meet\n")
        self.assertNotIn("BAND", panel)


if __name__ == "__main__":
    unittest.main()
