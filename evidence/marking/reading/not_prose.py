"""Recognises lines that are never a student's sentence, by their labels and shapes."""

import re

from ..earlier_formats import EXPLANATIONS_OF_1_3_0
from .tables import MS, SCOPE, WEIGHT
from .text import loosely

CODE = re.compile(
    r"//|/\*|#(?:include|if|endif|define|pragma)|std::|(?:count|begin)\[[01]\] ?=.*;"
    r"|.*(?:[{}]|};|\*/)(?: ?//.*)?$"
)

# What may stand before each line of a paste, such as a comment's mark or a log's time.
MARGIN = r"(?:[^\w\n]|[\d_]|(?<=\d)s){,20}?"
# The program's labels and figures, in small letters.
BEST = rf"best weight, {SCOPE}: {WEIGHT}$"
OUTPUT = re.compile(
    rf"{MARGIN}(?:multi_gpu \d|result: \w+ \||path: \w+,|weight: [\d.]+$"
    r"|check: (?:all \d|the result was)"
    rf"|balance point, {SCOPE}: {WEIGHT}(?: \(|$)|{BEST}|warning: (?:the |\d)"
    r"|rows to hand in(?: time|$)"
    r"|shard \d+: device \d|leg \d: |\d\.\d\d \d+ "
    rf"|device \d+(?:: .* at \S+, c| ->)|{SCOPE} \w+ \d+ \(o|staged total \d"
    r"|\d\. .* (?:held|did not hold|pending)$|pass: every row|fail: "
    r"|(?:whole array|split|tuned|cudamemcpypeer), [a-z ]+(?:\d+ )?\d+\.\d+ \d"
    rf"|(?:{SCOPE}, weight \S+|(?:device|shard) \d+|start to finish) {MS} {MS}"
    rf"|{SCOPE}, weight {WEIGHT}$|no best weight[:,] |note: this run used )"
    r"|.*time \(ms\)"
)
# The program's own sentences. Each must fill its lines, since a student's sentence may
# begin in the same way.
TOOK = rf"\w+ \d+ took {MS} ms"
EXPLANATION = loosely(
    rf"(?m)^{MARGIN}(?:it lies between {WEIGHT} and {WEIGHT}"
    rf"|(?:at weight|timed (?:alone|together) at) {WEIGHT}, {TOOK} and {TOOK}"
    r"|the times cross there without meeting: they stay over \S+ apart"
    r"|it is \S+ as fast as the equal share|no other weight was clearly faster"
    r"|it can differ from the balance point if the devices slow each other down"
    r"|on a shared link, unequal shards let one download while the other uploads"
    r"|for a narrower range, use a larger --n, or run it again"
    r"|wherever both have work, \w+ \d+ is the slower\. try a larger --n"
    r"|device \d+ uploaded at \S+ GB/s alone, and at \S+ GB/s in the split"
    r"|warning: (?:the \w+ took turns|\d+ GB/s)(?s:.{,250}?)"
    rf"(?:ms|cache|memory|another|both)|{EXPLANATIONS_OF_1_3_0})\.$"
)

SHELL = (
    r"[$!%]|\./|nvcc |tests/simulat|\S+\.cu[(:]\d"  # a command, or a compiler's message
    r"|(?:\(\S+\) |\[)?[\w.-]+@[\w.-]+[: ]\S*[$#%\]]|PS \S+>|[A-Z]:\\\S*>"  # a prompt
)
RULE = r"(?:[-=_*+#~]{3,}|[\d.]+s \d+)$"  # a line across the page, or a log's empty one
# What tests/simulate, the program and the notebook say outside a run.
TOOLS = (
    r"building(?:\.\.\.| \S+ for the simulator| \S+ from \d+ cells)|simulator: "
    r"|that call is in the cell |this cell (?:waits|compares) "
    r"|note: .{1,20} does not use |(?-i:PASS|FAIL): |(?:over)?writing \S+$"
    r"|saved \S+\.txt|the hand-in of [\d:.]+ utc|run (?:the hand-in's|these) cell"
    r"|first run (?:each of these cells|a cell)|if that gives a syntaxerror, delete"
    r"|if those are not your latest lines|this gpu cannot run the build|use printf here"
    r"|the files are not here\.|this page\. so download|today, hand in the file"
    r"|a test called createshards with n \d|\S+: \S+\.cu:\d+: .*assertion"
)
# Part I has no header, and begins with a line for each GPU.
CARD_LINES = r"(?:device \d+:\s.{1,300}\n+){,64}(?!device \d+:)"
CARDS = re.compile(rf"(?im)^(?=device){CARD_LINES}(?=path: |shard 0: |{TOOLS})")
MAIL_HEADERS = (
    r"(?:from|to|b?cc|reply-to|subject|date|sent|attachments|importance|message-id"
    r"|mime-version|content-[\w-]+|x-[\w-]+):|\w{1,20} ?: .{,80}\w@[\w-]+\.\w"
    r"|on .{,120} wrote:$|-+ ?(?:original|forwarded) message|begin forwarded message"
)
NUMBER = r"[\w .-]{1,20}: ?\w*\d{3}[\w-]*$"  # such as "ID: 12345"
APART = re.compile(f"(?i){SHELL}|{RULE}|{TOOLS}|{MAIL_HEADERS}|{NUMBER}")

# Greetings and titles are known only in English. Any other text may be a sentence.
GREETING = re.compile(
    r"(?i)\b(?:hello|hi|hey|dear|good|thanks?|regards|wishes|cheers|sincerely|yours)\b"
)
STOCK_WORD = re.compile(
    r"(?i)\b(?:here|it|this|that|these|is|are|s|my|me|the|a|an|and|for|of|from|to|in"
    r"|with|as|i|m|am|ve|have|you|your|all|asked|please|find|see|attached|enclosed"
    r"|below|hope|well|let|know|if|any|questions|morning|afternoon|evening|best|kind"
    r"|many|warm|very|much|advance|time|sorry|late|delay|sent|iphone|ipad|phone|android"
    r"|prof|professor|dr|mr|mrs|ms|sir|madam|teacher|everyone|there|submission|solution"
    r"|answer|work|hand|code|function|rows|output|results|transcript|notebook|files?"
    r"|createshards"
    r"|(?:homework|assignment|exercise|lesson|lab|day|week)(?: \d+)?)\b"
)
MOST_NAMES = 6  # in a greeting and a signature together


def is_greeting_or_title(passage: str) -> bool:
    """Whether it has only stock words and, if it greets, a few names."""
    rest, greetings = GREETING.subn("", passage)
    others = re.findall(r"\w+", STOCK_WORD.sub("", rest))
    are_names = len(others) <= MOST_NAMES and all(map(str.istitle, others))
    return not others or (greetings > 0 and are_names)
