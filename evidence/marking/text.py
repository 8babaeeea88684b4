"""Undoes what editors, course sites and mail programs do to plain text."""

import codecs
import html
import quopri
import re

from .files import Unreadable

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
BLOCK_TAGS = "br|p|div|pre|li|tr|h[1-6]|blockquote|w:p|w:br|text:p|text:line-break"
SPACE_TAGS = "td|th|w:tab|text:s|text:tab"
INVISIBLE = r"[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"


def decode(data: bytes) -> str:
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    start = data[:2000]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 3 and min(even, odd) < len(start) / 20:
        return data.decode("utf-16-le" if odd > even else "utf-16-be", "replace")
    if b"\0" in data.rstrip(b"\0") and b"multi_gpu " not in data:
        raise Unreadable("it is not text: ask for transcript.txt")
    if len(re.findall(rb"=(?<=[^\n]{71})\r?\n", data[:100_000])) > 1:
        data = quopri.decodestring(data)  # the body of a mail, without its headers
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def without_tags(markup: str) -> str:
    pieces = re.split(r"(?i)(</?(?:script|style)\b[^<>]*>)", markup)
    kept = [
        piece
        for tag, piece in zip(["</", *pieces[1::2]], pieces[0::2], strict=True)
        if tag.startswith("</")
    ]
    text = re.sub(rf"(?i)</?(?:{BLOCK_TAGS})(?:[\s/][^<>]*)?>", "\n", "".join(kept))
    text = re.sub(rf"(?i)</?(?:{SPACE_TAGS})(?:[\s/][^<>]*)?>", " ", text)
    return re.sub(r"<[/!?a-zA-Z][^<>]*>", "", text)


def from_rtf(rtf: str) -> str:
    def replace(found: re.Match[str]) -> str:
        byte, word, symbol = found.groups()
        if byte:
            return bytes.fromhex(byte).decode("cp1252", "replace")
        if word:
            return {"par": "\n", "line": "\n", "tab": " "}.get(word, "")
        return {"~": " ", "*": ""}.get(symbol, symbol) if symbol else ""

    control = r"\\'([0-9a-f]{2})|\\([a-z]{1,32})(?:-?\d{1,9})? ?|\\([\s\S])|[{}\r\n]"
    return re.sub(control, replace, rtf)


def plain(text: str) -> str:
    """The text with no markup, no empty lines, and one space between words."""
    if text.startswith("{\\rtf"):
        text = from_rtf(text)
    elif re.search(r"(?i)</(?:html|body|p|div|pre|span|td|code)>|<br ?/?>", text):
        text = without_tags(text)
    text = re.sub(r"&#?\w{2,8};", lambda found: html.unescape(found[0]), text)
    text = re.sub(r"\x1b\[[0-9;?]{0,40}[a-zA-Z]", "", text)  # colours
    text = re.sub(r"\\([|_*.()$\[\]>#-])", r"\1", text)  # Markdown's escapes
    if not text.isascii():
        text = re.sub("[\u2010\u2011\u2212]", "-", text)
    text = re.sub(INVISIBLE, "", text)
    lines = (" ".join(line.split()).lstrip("> ") for line in text.splitlines())
    return re.sub(r"(?m)^```+\w* ?", "", "\n".join(filter(None, lines)))
