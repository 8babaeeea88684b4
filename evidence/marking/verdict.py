"""Marks one hand-in."""

from dataclasses import dataclass, field

from . import student
from .checks import faults_in
from .containers import Document, read_document
from .files import File, Unreadable
from .gaps import gap_in
from .runs import Run, find_runs

TITLES = {"add": "the main run", "sweep": "the sweep"}
VERDICTS = ["complete", "incomplete", "failed", "inconsistent"]  # the later one wins
KNOWN_RELEASES = ("1.0.", "1.1.")
MOST_FAULTS = 3  # that are noted for one run


@dataclass
class HandIn:
    file: str
    verdict: str = "complete"
    name: str = ""
    sentence: str = ""
    runs: dict[str, Run] = field(default_factory=dict)  # those that count, by lesson
    sound: set[str] = field(default_factory=set)  # the lessons with no gap or fault
    notes: list[str] = field(default_factory=list)

    def note(self, text: str, verdict: str = "complete") -> None:
        self.verdict = max(self.verdict, verdict, key=VERDICTS.index)
        if text and text not in self.notes:
            self.notes.append(text)


def hardware_of(run: Run) -> str:
    """What the run's figures were measured on, if it shows."""
    names = " ".join([*run.listed_cards.values(), *run.cards])
    if "simulated" in names.lower():
        return "simulated"
    if "one card" in names or "contexts on one card" in run.text:
        return "one card as two"
    if not run.cards:
        return ""
    if len(run.cards) == 1:
        return "1 GPU"
    shared = ", shared" if run.result["path"] == "rehearsal" else ""
    return f"{len(run.cards)} GPUs{shared}"


def run_that_counts(runs: list[Run]) -> Run:
    """The last run with no flags, if it passed and is up to date. If not, the last."""
    plain = [run for run in runs if run.command and "--" not in run.command]
    if plain and plain[-1].outcome == "PASS" and not plain[-1].is_old:
        return plain[-1]
    return runs[-1]


def cause_of(run: Run) -> str:
    return run.ending.removeprefix("RESULT: FAIL |").strip()[:250]


def judge_run(hand_in: HandIn, run: Run, short: bool) -> None:
    title, counts = TITLES[run.lesson], run is hand_in.runs[run.lesson]
    if not counts:
        if run.outcome == "PASS" and not gap_in(run, short):
            for fault in faults_in(run)[:1]:
                hand_in.note(f"another copy of {title}: {fault}", "inconsistent")
    elif run.is_old:
        hand_in.note(f"{title} is older than the last edit", "incomplete")
    elif run.outcome == "FAIL":
        hand_in.note(f"{title} failed: {cause_of(run)}", "failed")
    elif gap := gap_in(run, short):
        hand_in.note(f"{title} lacks {gap}", "incomplete")
    elif faults := faults_in(run):
        for fault in faults[:MOST_FAULTS]:
            hand_in.note(f"{title}: {fault}", "inconsistent")
    else:
        hand_in.sound.add(run.lesson)


def judge_runs(hand_in: HandIn, runs: list[Run], short: bool) -> None:
    for lesson in TITLES:
        if own := [run for run in runs if run.lesson == lesson]:
            hand_in.runs[lesson] = run_that_counts(own)
    missing = [title for lesson, title in TITLES.items() if lesson not in hand_in.runs]
    for run in runs:
        if run.lesson in TITLES:
            judge_run(hand_in, run, short)
        if run.outcome != "FAIL":
            continue
        if missing and not run.lesson:  # it may be the missing one
            hand_in.note(f"a run failed: {cause_of(run)}", "failed")
        elif all(run.ending != counted.ending for counted in hand_in.runs.values()):
            hand_in.note("another run failed, and does not count")
    if not runs:
        hand_in.note("no run of multi_gpu was found", "incomplete")
    for title in missing if runs else []:
        hand_in.note(f"{title} is missing", "incomplete")


def note_machines(hand_in: HandIn) -> None:
    runs = hand_in.runs.values()
    kinds = {hardware_of(run) for run in runs}
    if "simulated" in kinds:
        hand_in.note("simulated cards: these are not measurements")
    if "one card as two" in kinds:
        hand_in.note("two contexts on one card: not a two-GPU run")
    if len({frozenset(r.listed_cards.values()) for r in runs if r.listed_cards}) > 1:
        hand_in.note("the main run and the sweep are from different machines")
    for run in runs:
        if run.version and not run.version.startswith(KNOWN_RELEASES):
            hand_in.note(f"release {run.version} is unknown to this copy of mark")


def judge(hand_in: HandIn, document: Document) -> None:
    forms, text = student.take_forms(student.without_example(document.text))
    runs, outside = find_runs(text)
    judge_runs(hand_in, runs, short=any(form.short for form in forms))
    note_machines(hand_in)

    if forms:
        name, sentence = forms[-1].name.strip(), forms[-1].sentence.strip()
        if forms[-1].format > student.NEWEST_FORMAT:
            hand_in.note(f"format {forms[-1].format} is newer than this copy of mark")
    else:
        name, sentence = "", student.loose_sentence(outside) if runs else ""
    hand_in.name = (name or student.loose_name(outside) or document.sender)[:200]
    hand_in.sentence = sentence[: student.LONGEST_SENTENCE]
    if runs or forms:
        sweep = hand_in.runs.get("sweep", Run())
        hand_in.note(student.exercise_note(text, sweep.outcome == "PASS"))
        hand_in.note("" if sentence else "missing sentence")
    for note in document.notes:
        hand_in.note(note)


def mark(file: File) -> HandIn:
    try:
        hand_in = HandIn(file.name)
        judge(hand_in, read_document(file))
    except Unreadable as why:
        return HandIn(file.name, "incomplete", notes=[f"not read: {why}"])
    except Exception as error:  # one bad file must never stop the rest
        note = f"not read: it is damaged ({type(error).__name__}), so read it by eye"
        return HandIn(file.name, "incomplete", notes=[note])
    return hand_in
