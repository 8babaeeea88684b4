"""Cuts multi_gpu.cu into the notebook's cells, by the names that it defines."""

import re

# Each cell after the first, and the definition with which it begins.
CUTS = {
    "shards.cu": "Shard",
    "open.cu": "openShard",
    "queue.cu": "queueUpload",
    "add.cu": "kSentinel",
}
COMMENT = r"^(?://.*\n)*"
ANSWER = r"(?<=\n)(.*worked answer: begin.*\n)((?:.*\n)*?)(.*worked answer: end.*\n)"


def find(pattern: str, text: str, what: str) -> re.Match[str]:
    found = re.search(pattern, text, re.M)
    if found is None:
        raise SystemExit(f"multi_gpu.cu has no {what} where the notebook expects it")
    return found


def first_chapter(source: str) -> str:
    pattern = r"^// ==== 1\..*\n((?:.*\n)*?)// ==== 2\."
    return find(pattern, source, "first chapter")[1]


def function(source: str, name: str) -> str:
    """One function of the first chapter, with the comment above it."""
    pattern = rf"{COMMENT}\w[^\n(]* {name}\((?:.*\n)*?}}\n"
    return find(pattern, first_chapter(source), name)[0]


def without_comment(code: str) -> str:
    return re.sub(COMMENT, "", code, count=1)


def parts(source: str) -> dict[str, str]:
    """The first chapter but for createShards, by the file that each cell writes."""
    rest = first_chapter(source).replace(function(source, "createShards") + "\n", "")
    cells, file = {}, "kernel.cu"
    for next_file, name in CUTS.items():
        cut = find(rf"{COMMENT}\w[^\n(=]* {name}(\(| [{{=])", rest, name).start()
        cells[file], rest, file = rest[:cut], rest[cut:], next_file
    cells[file] = rest
    return {file: text.strip("\n") + "\n" for file, text in cells.items()}


def answer(source: str) -> str:
    return find(ANSWER, function(source, "createShards"), "worked answer")[2]


def exercise(source: str) -> str:
    """createShards, with a blank line in the place of the worked answer."""
    return function(source, "createShards").replace(answer(source), "\n")


def lessons(source: str) -> list[str]:
    table = find(r"^constexpr Lesson kLessons\[\] = {\n((?: .*\n)+)", source, "lessons")
    return re.findall(r'{"(\w+)",', table[1])
