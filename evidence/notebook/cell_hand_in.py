# @title Tools: the hand-in
import re
from pathlib import Path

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

OLD_RUN = "(this run is older than the last edit)\n"
# The paragraphs of a run that the short block keeps whole, and the other lines.
KEPT_PARAGRAPHS = ("multi_gpu ", "shard 0:", "Path ", "predictions", "Rows to hand in")
KEPT_LINES = ("the balance", "best weight", "every weight", "RESULT:")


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


def hand_in(name: str, sentence: str) -> None:
    """Writes transcript.txt, and prints the short block."""
    name, sentence = " ".join(str(name).split()), " ".join(str(sentence).split())
    missing = what_is_missing(name, sentence)
    about = (
        f"name: {name}\nsentence: {sentence}\n"
        f"still missing: {'; '.join(missing) or 'nothing'}\n\n"
        "$ cat create_shards.cu\n"
    )
    whole = [f"multi_gpu hand-in, format 2, whole\n{about}{my_function()}"]
    whole += [section(run, run.text) for run in saved_runs()]
    end = "end of hand-in\n"
    Path("transcript.txt").write_text("\n".join([*whole, end]), encoding="utf-8")

    counted = filter(None, [run_that_counts("add"), run_that_counts("sweep")])
    short = [f"multi_gpu hand-in, format 2, short\n{about}{short_function()}"]
    short += [section(run, shortened(run.text)) for run in counted]
    block = "\n".join([*short, end])
    fence = "```" + max(re.findall("`+", block), key=len, default="")

    if missing:
        print("NOT READY. Still missing:", *missing, sep="\n  - ")
    else:
        print("READY. Nothing is missing.")
    if not sentence:
        which = "two GPUs" if has_two_gpus() else "one GPU"
        print(f"For your sentence, answer the question for {which}, above.")
    print("\nSaved transcript.txt. Or copy this block, with its first and last line:")
    print(f"\n{fence}text\n{block}{fence}")
