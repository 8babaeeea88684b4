"""Recognises lines that are never a student's sentence, by their labels and shapes."""

import re

from .tables import MS, SCOPE, WEIGHT

CODE = re.compile(
    r"//|/\*|#(?:include|if|endif|define|pragma)|std::|(?:\S+ ){1,3}= .*;(?: ?//.*)?$"
    r"|.*(?:[{}]|};|\*/)(?: ?//.*)?$"
)

# The program's labels and figures, in small letters. Its prose may be reworded.
BEST = rf"best weight, {SCOPE}: {WEIGHT}$"
FINDING = rf"(?:balance point|best weight), {SCOPE}: {WEIGHT}|warning: (?:the |\d)"
OUTPUT = re.compile(
    rf"multi_gpu \d|result: \w+ \||path: \w+,|check: all \d|{FINDING}"
    r"|.*time \(ms\)|rows to hand in(?: time|$)"
    r"|shard \d+: device \d|leg \d: |\d\.\d\d \d+ "
    rf"|device \d+(?:: .* at \S+, c| ->)|{SCOPE} \w+ \d+ \(o|staged total \d"
    r"|\d\. .* (?:held|did not hold|pending)$|pass: every row|fail: "
    r"|(?:whole array|split|tuned|cudamemcpypeer), [a-z ]+(?:\d+ )?\d+\.\d+ \d"
    rf"|(?:{SCOPE}, weight \S+|(?:device|shard) \d+|start to finish) {MS} {MS}"
    rf"|{SCOPE}, weight {WEIGHT}$|no best weight[:,] |note: this run used "
)
DEVICE = re.compile(r"(?i)device \d+: ")  # Part I begins with these lines

SHELL = (
    r"[$!%]|\./|nvcc |\S+\.cu[(:]\d"  # a command, or a compiler's message
    r"|(?:\(\S+\) |\[)?[\w.-]+@[\w.-]+[: ]\S*[$#%\]]|PS \S+>|[A-Z]:\\\S*>"  # a prompt
)
LAYOUT = r"\||[-=_*+#~]{3,}$"  # a table's line, or a rule
# What tests/simulate, the program and the notebook say outside a run.
TOOLS = (
    r"building(?:\.\.\.| \S+ for the simulator| \S+ from \d+ cells)|simulator: "
    r"|tests/simulat|that call is in the cell |this cell (?:waits|compares) "
    r"|note: .{1,20} does not use |(?-i:PASS|FAIL): |(?:over)?writing \S+$"
    r"|saved \S+\.txt|the hand-in of [\d:.]+ utc|run (?:the hand-in's|these) cell"
)
MAIL_HEADERS = (
    r"(?:from|to|b?cc|reply-to|subject|date|sent|attachments|importance|message-id"
    r"|mime-version|content-[\w-]+|x-[\w-]+):|\w{1,20} ?: .{,80}\w@[\w-]+\.\w"
    r"|on .{,120} wrote:$|-+ ?(?:original|forwarded) message|begin forwarded message"
)
NUMBER = r"[\w .-]{1,20}: ?\w*\d{3}[\w-]*$"  # such as "ID: 12345"
APART = re.compile(f"(?i){SHELL}|{LAYOUT}|{TOOLS}|{MAIL_HEADERS}|{NUMBER}")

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
