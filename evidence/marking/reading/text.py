"""Turns bytes into text, and undoes what terminals and mail programs do to it."""

import json
import re

LOST = "\ufffd"  # stands for a letter that could not be read
INVISIBLE = "[\0\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"
COLOUR = r"\x1b\[[0-9;?]{0,40}[a-zA-Z]"


def decode(data: bytes) -> str:
    """From UTF-8, UTF-16 or UTF-32. Any other encoding loses letters beyond ASCII."""
    return data.decode(json.detect_encoding(data), "replace")


def plain(text: str) -> str:
    """The text with no colours, quoting or fences, and one space between words."""
    text = re.sub(f"{COLOUR}|{INVISIBLE}", "", text)
    text = re.sub(r"[\x00-\x08\x0e-\x1f]", LOST, text)
    if re.search(
        r"multi\\_gpu|size\\_t|PASS \\\|", text
    ):  # Markdown has escaped it all
        text = re.sub(r"\\([^\w\s]|_)", r"\1", text)
    text = "\n".join(" ".join(line.split()) for line in text.splitlines())
    return re.sub(r"(?m)^(?=[>`])[> ]*(?:```+\w* ?|(?!\d)|(?<= ))", "", text)


def flat(text: str) -> str:
    """The text on one line. In the program's output, a lost letter was a space."""
    return " ".join(
        re.sub("[\u2010-\u2014\u2212]", "-", text).replace(LOST, " ").split()
    )


def squeezed(text: str) -> str:
    """For comparing a name, which a terminal may have broken between any letters."""
    return text.replace(" ", "").lower()


def loosely(pattern: str) -> re.Pattern[str]:
    """Matches although the text was wrapped, or an editor put in capitals."""
    return re.compile(pattern.replace(" ", rf"[\s{LOST}]+"), re.IGNORECASE)
