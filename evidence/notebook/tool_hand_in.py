"""Makes the hand-in. Nothing else writes transcript.txt.

The hand-in's cell gives its text to this script on standard input. So the student's
words are never read as Python, and the cell works straight after a restart.
"""

import re
import sys
from datetime import datetime, timezone
from pathlib import Path

from tool_build import advice_if_no_gpu
from tool_cells import EXERCISE, cells_of, edited_cells, exercise_is_untouched, read
from tool_runs import WHOLE, Run, present_runs, prompt, run_that_counts, saved_runs

TITLES = {"add": "the main run", "sweep": "the sweep"}
TRANSCRIPT = Path("transcript.txt")
LATER = (
    "To change your words on a later day: edit them in this cell, run nothing, and\n"
    "save the notebook (on Kaggle, with Quick Save). Then hand in the saved notebook."
)
ERASED = (
    "If this cell showed a hand-in before, running it has just erased that block.\n"
    "In that case, do not save this page over your last copy of the notebook."
)
LABEL = r"(?i)\W*(name|sentence)\W*?[:\uff1a](?:[`*_]+(?!\S))?(.*)"


def sort_words(typed: str) -> tuple[str, str, list[str]]:
    """The name, the sentence, and any other lines that stand above the sentence."""
    words, others, label = {"name": "", "sentence": ""}, [], ""
    for line in filter(None, (" ".join(each.split()) for each in typed.splitlines())):
        if labelled := re.fullmatch(LABEL, line):
            label = labelled[1].lower()
            words[label] += labelled[2]
        elif label == "sentence":
            words[label] += f" {line}"
        elif label and not words[label] and ":" not in line:
            words[label] = line
        else:
            others.append(line)
    return words["name"].strip(), words["sentence"].strip(), others


def still_missing(sentence: str) -> list[str]:
    missing = [] if sentence else ["your sentence, after the word Sentence:"]
    if exercise_is_untouched():
        missing.append("your answer to the exercise")
    for lesson, title in TITLES.items():
        if run_that_counts(lesson):
            continue
        if present_runs(lesson):
            missing.append(f"{title} failed")
        elif any(run.lesson == lesson for run in saved_runs()):
            missing.append(f"{title} is older than your last edit, so run it again")
        else:
            missing.append(f"{title} has not been run")
    return missing


def hand_in_text(name: str, sentence: str, others: list[str], runs: list[Run]) -> str:
    parts = [
        "multi_gpu hand-in, format 7\n"
        f"name: {name}\nsentence: {sentence}\n"
        f"other lines: {'; '.join(others) or 'none'}\n"
        f"edited cells: {', '.join(edited_cells(cells_of(WHOLE))) or 'none'}\n"
        f"made: {datetime.now(timezone.utc):%F %R} UTC\n",
        f"$ cat create_shards.cu\n{read(EXERCISE)}\n",
    ]
    parts += [f"{prompt(run.words)}\n{run.text}" for run in runs]
    return "\n".join([*parts, "end of hand-in\n"])


def hand_in(typed: str) -> None:
    name, sentence, others = sort_words(typed)
    if missing := still_missing(sentence):
        to_do = "\n  - ".join(["Still missing:", *missing])
        print("NOT READY.", advice_if_no_gpu() or to_do)
        print(ERASED)
        if TRANSCRIPT.exists():
            made = re.search(r"(?m)^made: (.*)", read(TRANSCRIPT.name))
            print(f"{TRANSCRIPT}, made {made[1] if made else 'earlier'}, is unchanged.")
        return
    runs = [run for run in map(run_that_counts, TITLES) if run]
    text = hand_in_text(name, sentence, others, runs)
    TRANSCRIPT.write_text(text, encoding="utf-8")
    print("READY." if name else "READY, but without your name.", end=" ")
    commands = (prompt(run.words).removeprefix("$ ") for run in runs)
    print("It took your last runs of `{}` and `{}`.".format(*commands))
    print(LATER)
    print(f"Today, hand in the file {TRANSCRIPT}, or copy this whole block:\n")
    fence = "```" + max(re.findall("`+", text), key=len, default="")
    print(f"{fence}text\n{text}{fence}")


if sys.argv[1:] == ["hand-in"]:
    hand_in(sys.stdin.read())
