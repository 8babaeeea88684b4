# @title Tools: the hand-in
import re
from pathlib import Path

from cell_build import read
from cell_plot import has_two_gpus
from cell_runs import (
    Run,
    is_old,
    my_function,
    passed,
    result_of,
    run_that_counts,
    saved_runs,
)

SIGNATURE = "name_and_sentence.txt"
OLD_RUN = "(this run is older than the last edit)\n"
# The paragraphs of a run that the short block keeps whole, and the other lines.
KEPT_PARAGRAPHS = ("multi_gpu ", "shard 0:", "Path ", "predictions", "Rows to hand in")
KEPT_LINES = ("the balance", "best weight", "every weight is exact", "RESULT:")


def what_is_missing(name: str, sentence: str) -> list[str]:
    missing = [] if name else ["your name"]
    missing += [] if sentence else ["your sentence"]
    for lesson, title in (("add", "the main run"), ("sweep", "the sweep")):
        run = run_that_counts(lesson)
        if run is None:
            missing.append(f"{title} has not been run")
        elif is_old(run):
            missing.append(f"{title} must be run again, after your last edit")
        elif "the weight was ignored" in result_of(run):
            missing.append("the exercise is not done")
        elif not passed(run):
            missing.append(f"{title} failed")
    return missing


def shortened(text: str) -> str:
    lines = []
    for paragraph in text.split("\n\n"):
        whole = paragraph.startswith(KEPT_PARAGRAPHS)
        paragraph = re.sub(r"\n\(medians .*\n  .*", "", paragraph)
        lines += [x for x in paragraph.split("\n") if whole or x.startswith(KEPT_LINES)]
    return "\n".join(lines).rstrip() + "\n"


def short_function() -> str:
    """Your lines alone, if they are all between the two markers."""
    marker = r"^.*worked answer: \w+.*\n"
    found = re.search(rf"{marker}(?:.*\n)*?{marker}", my_function(), re.M)
    written = ("count[0]", "count[1]", "begin[1]")
    if found and all(target in found[0] for target in written):
        return found[0]
    return my_function()


def section(run: Run, text: str) -> str:
    return f"$ {run.command}\n{OLD_RUN if is_old(run) else ''}{text}"


def signature() -> list[str]:
    return read(SIGNATURE).split("\n") if Path(SIGNATURE).exists() else ["", ""]


def hand_in_text(length: str, function: str, sections: list[str]) -> str:
    name, sentence = signature()
    missing = "; ".join(what_is_missing(name, sentence)) or "nothing"
    start = (
        f"multi_gpu hand-in, format 2, {length}\n"
        f"name: {name}\nsentence: {sentence}\nstill missing: {missing}\n\n"
        f"$ cat create_shards.cu\n{function}"
    )
    return "\n".join([start, *sections, "end of hand-in\n"])


def write_transcript() -> None:
    sections = [section(run, run.text) for run in saved_runs()]
    text = hand_in_text("whole", my_function(), sections)
    Path("transcript.txt").write_text(text, encoding="utf-8")


def short_block() -> str:
    counted = filter(None, [run_that_counts("add"), run_that_counts("sweep")])
    sections = [section(run, shortened(run.text)) for run in counted]
    text = hand_in_text("short", short_function(), sections)
    fence = "```" + max(re.findall("`+", text), key=len, default="")
    return f"{fence}text\n{text}{fence}"


def hand_in(name: str, sentence: str) -> None:
    name, sentence = " ".join(str(name).split()), " ".join(str(sentence).split())
    Path(SIGNATURE).write_text(f"{name}\n{sentence}", encoding="utf-8")
    write_transcript()
    if missing := what_is_missing(name, sentence):
        print("NOT READY. Still missing:", *missing, sep="\n  - ")
    else:
        print("READY. Nothing is missing.")
    if not sentence:
        which = "two GPUs" if has_two_gpus() else "one GPU"
        print(f"For your sentence, answer the question for {which}, above.")
    print("\nSaved transcript.txt. Or copy this block, with its first and last line:\n")
    print(short_block())
