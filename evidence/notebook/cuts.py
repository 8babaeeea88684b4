"""Cuts multi_gpu.cu and starter.cu into the notebook's files.

Each piece is replaced by an #include of its file, so no line is there twice.
"""

import re

CALL = r"worked answer: begin.*\n((?:.*\n)*?).*worked answer: end"
ANSWER = r"usedWorkedAnswer = true;\n\n((?: .*\n)+)"
HINT = r"(?m)^// (Hint \d\.) (.*(?:\n// .+)*)"


def banner(words: str) -> str:
    return rf"^(?=// (?:####|====) {re.escape(words)})"


def definition(function: str) -> str:
    return rf"\w[^\n(]* {function}\([^;{{]*{{\n"


def before(function: str) -> str:
    return rf"^(?=(?://.*\n)*{definition(function)})"


def after(function: str) -> str:
    return rf"^{definition(function)}(?:.*\n)*?}}\n"


def only(function: str) -> tuple[str, str]:
    return before(function), after(function)


# A piece reaches from the end of one pattern's match to the end of the other's.
SHOWN = {
    "kernel.cu": only("vectorAdd"),
    "shards.cu": (r"^(?=(?://.*\n)*struct Shard {)", after("equalShards")),
    "create_shards.cu": only("createShards"),
    "open.cu": (before("openStream"), after("openShard")),
    "queue.cu": (after("closeHostArrays"), after("queueAdd")),
    "run.cu": only("runOnEveryDevice"),
    "across.cu": only("queueCopyAcross"),
    "peer.cu": only("enablePeerAccess"),
}
# The check of an attempt needs only these two, so it builds quickly.
FOLDED = {
    "beginning.cu": (r"\A", r"^(?=// ---- The two clocks)"),
    "rules.cu": (banner("4."), after("planShards")),
}
PROBLEM = {
    "your_problem.cu": (r"^(?=// ---- your problem: begin)", r"your problem: end.*")
}


def find(pattern: str, text: str, what: str) -> re.Match[str]:
    found = re.search(pattern, text, re.M)
    if found is None:
        raise SystemExit(f"cuts.py cannot find {what}")
    return found


def answer(source: str) -> str:
    return find(ANSWER, source, "the worked answer")[1]


def hints(source: str) -> str:
    """As a Markdown list."""
    items = (f"- **{label}** {text}" for label, text in re.findall(HINT, source))
    return "\n".join(items).replace("\n// ", " ")


def cut(source: str, places: dict[str, tuple[str, str]], rest: str) -> dict[str, str]:
    pieces = {}
    for name, edges in places.items():
        start, end = (find(edge, source, name).end() for edge in edges)
        pieces[name] = source[start:end].strip("\n")
        source = source.replace(pieces[name], f'#include "{name}"', 1)
    return pieces | {rest: source.strip("\n")}


def files(source: str) -> dict[str, str]:
    """Each file's text, with a blank line in the place of the worked answer's call."""
    source = source.replace(find(CALL, source, "the markers")[1], "\n", 1)
    return cut(source, SHOWN | FOLDED, "multi_gpu.cu")


def place(starter: str) -> str:
    """The one type that the student's part needs from the rest."""
    return find(r"^(?://.*\n)*struct Place {\n(?: .*\n)+};", starter, "Place")[0]


def lessons(source: str) -> list[str]:
    table = find(r"^constexpr Lesson kLessons\[\] = {\n((?: .*\n)+)", source, "lessons")
    return re.findall(r'{"(\w+)",', table[1])
