"""Finds the labels `Name:` and `Sentence:`, in the ways that students type them."""

import re

from .not_prose import OUTPUT, is_greeting_or_title

# As in "1.", "(2)", "c)", "iv." or a number in a circle.
NUMBER = r"(?:\d{1,9}|[\u2460-\u2473]|(?:[a-z]|[iv]{2,3})(?=[.)\uff09]))"
BEFORE = rf"[^\w\n]{{0,8}}(?:{NUMBER}[^\w\n]{{0,8}})?"  # a list's marker, or Markdown
COLON = r"[^\w\n]{0,3}?[:\uff1a]"  # the second is a Chinese or Japanese keyboard's
SENTENCE = rf"{BEFORE}(?:my |one )?sentence{COLON}"
NAME_LABEL = rf"{BEFORE}(?:student |full )?name{COLON}"
LABEL = re.compile(f"(?im)^{SENTENCE}")
NAME = re.compile(rf"(?im)^{NAME_LABEL} ?(.+)")
# Markdown's marks for code or emphasis may close after the label, or after the words.
IN_MARKS = re.compile(
    r"(?im)^([^`*_\n]{,12}|\* )([`*_])[`*_]{,3}((?:\w+ )?(?:name|sentence)[:\uff1a].*?)"
    r"(?:(?<=[:\uff1a])[`*_]+|\2[`*_]*$)"
)
NAME_BELOW = re.compile(rf"(?im)^({NAME_LABEL})\n+([^\n:\uff1a;{{}}|=<$%!/]{{1,60}})$")
NUMBERED = re.compile(rf"(?im)^\(?{NUMBER}[.)\uff09\u3001] ")


def with_plain_labels(text: str) -> str:
    """The text with no marks around a label, and with each name beside its label.

    A name may stand on the line under its label. Code, output or a title may not.
    """

    def joined(found: re.Match[str]) -> str:
        label, line = found.groups()
        is_other = OUTPUT.match(line.lower()) or NUMBERED.match(line)
        return found[0] if is_other or is_greeting_or_title(line) else f"{label} {line}"

    return NAME_BELOW.sub(joined, IN_MARKS.sub(r"\1\3", text))


def sentence_in_cell(cell: str) -> str:
    """In the hand-in's cell, it is all that follows its label but for the labels."""
    below = "\n".join(LABEL.split(cell)[1:])
    return " ".join(re.sub(f"(?im)^{NAME_LABEL}.*", "", below).split())
