"""Honest hand-ins are complete. Cut, failed and doctored ones are not."""

import unittest

from common import NEW, OLD, ROOT, SHORT, edited, marked, sample

ADD, SWEEP = NEW[NEW.index("multi_gpu 1.1.0") :].split(
    "$ ./multi_gpu sweep --n 1000003"
)
HEADER = ADD[: ADD.index("path:")]
ANSWER = NEW[NEW.index("    count[0] =") : NEW.index("    // ---- worked answer: end")]


class Honest(unittest.TestCase):
    def test_format_1(self):
        self.assertEqual(
            ",".join(marked(OLD).values()),
            "hand-in,complete,,split,2 x Simulated T4,simulated,16777827,1.98,1.99,"
            "0.25,0.50,held,held,did not hold,held,held,yes,1.0.0,,"
            "simulated cards: these are not measurements; untouched exercise: the "
            "shipped worked answer is there, with its comment; missing sentence",
        )

    def test_format_2_whole_and_short(self):
        self.assertEqual(
            ",".join(marked(NEW).values()),
            "hand-in,complete,Placeholder Name,split,2 x Simulated T4,simulated,"
            "16777827,1.03,1.98,0.41,0.50,held,held,held,held,did not hold,yes,1.1.0,"
            "The balance moved with copies, because the two cards share one link to "
            "the host.,simulated cards: these are not measurements",
        )
        self.assertEqual(marked(SHORT), marked(NEW))

    def test_bare_runs_in_any_order(self):
        row = marked(f"Name: Placeholder\n{SWEEP}{ADD}It moved, as the link is shared.")
        self.assertEqual(row["verdict"], "complete")
        self.assertEqual(row["name"], "Placeholder")
        self.assertEqual(row["sentence"], "It moved, as the link is shared.")
        self.assertIn("no createShards", row["notes"])

    def test_unusual_runs(self):
        for name in ("1.0.0-unusual-runs", "1.1.0-unusual-runs"):
            runs = sample(name).split("$ ")[1:]
            self.assertGreater(len(runs), 5)
            for run in runs:
                with self.subTest(name + run[:60]):
                    row = marked(f"$ {run}" + (ADD if "| sweep |" in run else SWEEP))
                    self.assertEqual(row["verdict"], "complete", row["notes"])

    def test_a_sweep_whose_devices_took_turns_has_no_best_weight(self):
        row = marked(ADD + sample("1.1.0-sweep-in-turns"))
        self.assertEqual(row["verdict"], "complete", row["notes"])
        self.assertEqual(row["best_with_copies"], "none")

    def test_the_recorded_runs_on_hardware(self):
        folder = ROOT / "evidence/h100"
        for name in ("add.txt", "rehearsal.txt"):
            row = marked(
                (folder / name).read_text() + (folder / "sweep.txt").read_text()
            )
            self.assertEqual((row["verdict"], row["hardware"]), ("complete", "1 GPU"))

    def test_two_contexts_are_not_two_gpus(self):
        folder = ROOT / "evidence/h100-two-contexts-cuda-13.0"
        row = marked(
            "".join((folder / f).read_text() for f in ("add.txt", "sweep.txt"))
        )
        self.assertEqual(row["verdict"], "complete", row["notes"])
        self.assertEqual(row["hardware"], "one card as two")

    def test_a_later_experiment_does_not_count(self):
        row = marked(f"{NEW}$ ./multi_gpu --n 1e11\n{HEADER}RESULT: FAIL | no room\n")
        self.assertEqual(row["verdict"], "complete")
        self.assertIn("another run failed", row["notes"])

    def test_todays_worked_answer_is_noticed(self):
        source = (ROOT / "multi_gpu.cu").read_text()
        self.assertIn("shipped worked answer", marked(source + ADD + SWEEP)["notes"])

    def test_the_notebooks_source_is_no_run(self):
        book = (ROOT / "evidence/multi_gpu.ipynb").read_text()
        self.assertEqual(marked(book)["notes"], "no run of multi_gpu was found")
        example = (ROOT / "evidence/notebook/simulated_sweep.txt").read_text()
        page = f"simulated example begins\n{example}simulated example ends\n{ADD}"
        self.assertIn("the sweep is missing", marked(page)["notes"])

    def test_a_newer_format_is_named(self):
        row = marked(edited(edited(NEW, "format 2", "format 3"), " 1.1.0 ", " 2.0.0 "))
        self.assertRegex(row["notes"], "release 2.0.0 is unknown.*format 3 is newer")


class NotComplete(unittest.TestCase):
    def assert_marked(self, text, verdict, note):
        row = marked(text)
        self.assertEqual(row["verdict"], verdict, row["notes"])
        self.assertIn(note, row["notes"])

    def test_cut_at_any_point(self):
        for text in (OLD, NEW, SHORT):
            last = text.rindex("RESULT")
            for cut in [*range(40, last, 97), *range(last, text.index("\n", last))]:
                self.assertEqual(marked(text[:cut])["verdict"], "incomplete", cut)
            for cut in range(text.index(" UTC"), last, 197):
                self.assertEqual(marked(text[cut:])["verdict"], "incomplete", cut)

    def test_a_piece_lost_from_the_middle(self):
        for first, after, note in [
            ("  0.30 ", "  0.40 ", "its chart (with copies)"),
            ("  0.45 ", "  0.46 ", "its chart (with copies)"),
            ("the balance moved", "best weight, with", "its best weight"),
            ("with copies, weight 0.41", "kernel only, weight", "rows to hand in"),
            ("split, kernel only", "(medians", "its first table"),
            ("tuned, zero", "peer access, as", "its tuned rows"),
            ("staged total", "cudaMemcpyPeer, access off", "its routes"),
            ("3. with copies", "4. the staged", "its predictions"),
            ("predictions (", "with copies     device", "the main run is missing"),
        ]:
            with self.subTest(first):
                text = NEW[: NEW.index(first)] + NEW[NEW.index(after) :]
                text = text.replace("$ ./multi_gpu\n", "")
                self.assert_marked(text, "incomplete", note)

    def test_failures(self):
        failure = HEADER + "RESULT: FAIL | a cause\n"
        self.assert_marked(failure, "failed", "a run failed: a cause")
        self.assert_marked(ADD + failure, "failed", "a run failed: a cause")
        self.assert_marked(
            f"{NEW}$ ./multi_gpu sweep\n{failure}", "failed", "the sweep"
        )
        self.assertEqual(marked(failure + ADD + SWEEP)["verdict"], "complete")

    def test_a_bare_run_is_known_by_what_it_printed(self):
        cut = ADD[: ADD.index("Path ")]
        self.assert_marked(cut + SWEEP, "incomplete", "the main run lacks its end")
        refused = (
            f"{ADD}{HEADER}createShards was given n 9, devices 0,1 and weight 0.5\n"
            "  shard 0: device 0, begin 0, count 10\nRESULT: FAIL | a cause"
        )
        self.assert_marked(refused, "failed", "a run failed: a cause")
        self.assertEqual(marked(refused)["ratio_kernel_only"], "1.98")

    def test_an_empty_exercise(self):
        text = edited(NEW[: NEW.index(SWEEP)], ANSWER, "")
        text += "\nRESULT: FAIL | createShards is unfinished: the weight was ignored"
        self.assert_marked(text, "failed", "untouched exercise: nothing is written")
        self.assertNotIn("untouched", marked(edited(NEW, ANSWER, ""))["notes"])

    def test_doctored(self):
        for before, after, note in [
            ("add | split", "add | fallback", "the path is both"),
            ("split, 2 GPUs", "split, 3 GPUs", "count the cards differently"),
            ("2 x Simulated T4", "2 x Tesla T4", "cards that the run does not list"),
            ("count 8388913", "count 8388912", "do not cover"),
            ("begin 8388914", "begin 8388913", "do not cover"),
            ("shard 1: device 1", "shard 1: device 0", "the shards make a rehearsal"),
            ("all 16777827", "all 16777828", "n is both"),
            ("equal shares |", "weight 0.3 |", "do not fit 'weight 0.3'"),
            ("peer yes", "peer not run", "does not fit the cards"),
            ("peer yes", "peer no", "does not fit the routes"),
            ("1.03      0%", "1.73      0%", "has the ratio 1.73"),
            ("505.0", "515.0", "cannot be 515.0 GB/s"),
            ("16.337       6.2", "16.350       6.2", "not the time of its slowest"),
            ("5.333       6.3", "5.353       6.3", "not the sum of its legs"),
            ("did not hold", "held", "prediction 5 cannot be 'held'"),
            ("2x                held", "2x pending", "prediction 2 cannot"),
            ("700003", "700002", "do not add up to n"),
            ("300000    0.491       700003", "400000 0.491 600003", "fit weight 0.30"),
            ("best with copies 0.41", "best with copies 0.50", "RESULT line's 0.50"),
            ("the balance did not move", "the balance moved", "rows to hand in"),
            ("the balance moved", "the balance did not move", "rows disagree"),
            ("is 1.14x", "is 1.41x", "the gain is both"),
            ("0.670       7.3", "0.670       9.3", "cannot be 9.3 GB/s"),
        ]:
            with self.subTest(after):
                verdict = "incomplete" if note == "rows to hand in" else "inconsistent"
                self.assert_marked(edited(NEW, before, after), verdict, note)
