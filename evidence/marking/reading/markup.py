"""Gets the text out of HTML, a word processor's XML, and RTF."""

import re
from html.parser import HTMLParser

from .text import LOST

BLOCKS = re.compile(r"p|div|pre|li|tr|h\d|blockquote|w:p|text:[ph]")
A_PICTURE = "![]()"  # as Markdown shows one
PICTURES = {"img", "a:blip", "v:imagedata", "draw:image"}
# The class of a cell's output, in a notebook that Jupyter has saved as HTML.
CELLS_OUTPUT = re.compile("RenderedImage|output_subarea")
LETTERS = {
    **dict.fromkeys(["br", "w:br", "w:cr", "text:line-break"], "\n"),
    **dict.fromkeys(["td", "th", "w:tab", "text:tab"], " "),
    **{"text:s": "  ", "w:nobreakhyphen": "-", "w:sym": LOST},
}
UNSEEN = {"script", "style", "title", "w:deltext", "w:instrtext", "text:deletion"}

RTF_TOKEN = re.compile(
    r"((?:\\'[\da-f]{2})+)|\\([a-z]{1,32})(-?\d{1,9})? ?|\\(.)|([{}])|([^\\{}\r\n]+)",
    re.DOTALL | re.IGNORECASE,
)
RTF_LETTERS = {
    **dict.fromkeys(["par", "line", "row", "\n", "\r"], "\n"),
    **{"tab": " ", "cell": " ", "~": " ", "_": "-", "{": "{", "}": "}", "\\": "\\"},
    **{"lquote": "\u2018", "rquote": "\u2019", "endash": "\u2013", "emdash": "\u2014"},
    **{"ldblquote": "\u201c", "rdblquote": "\u201d", "bullet": "\u2022"},
}
RTF_UNSEEN = {"*", "fonttbl", "colortbl", "stylesheet", "info", "pict"}


class Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces = ["\n"]
        self.inside = ""  # the element whose text is not shown
        self.title = ""
        self.is_output = False  # whether the latest div holds what a cell drew

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_endtag(tag)
        if tag == "div":
            self.is_output = bool(CELLS_OUTPUT.search(dict(attrs).get("class") or ""))
        if tag in UNSEEN:
            self.inside = tag
        elif tag in LETTERS:
            self.pieces.append(LETTERS[tag])
        elif tag in PICTURES and not self.is_output:
            self.pieces.append(A_PICTURE)

    def handle_endtag(self, tag: str) -> None:
        if tag == self.inside:
            self.inside = ""
        elif BLOCKS.fullmatch(tag) and self.pieces[-1] != "\n":
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if self.inside == "title":
            self.title = data
        elif not self.inside and data != self.title:  # Canvas repeats it as a heading
            self.pieces.append(data)


def from_markup(markup: str) -> str:
    page = Page()
    page.feed(markup + "<br>")  # close() can take hours over tags that never end
    return "".join(page.pieces)


def from_rtf(rtf: str) -> str:
    """Python has no reader for RTF. Bytes in a font of another alphabet are lost."""
    foreign = re.findall(r"\\f(\d+)[\\a-z ]{0,40}\\fcharset[1-9]", rtf)
    state = {"uc": "1", "ansicpg": "1252"}
    pieces, groups, skip = [], [], 0
    for match in RTF_TOKEN.finditer(rtf):
        escaped, word, number, symbol, brace, letters = match.groups("")
        if brace == "{":
            groups.append(state)
        elif brace:
            state, skip = groups.pop() if groups else state, 0
        elif (word or symbol) in RTF_UNSEEN or "unseen" in state:
            state = {"unseen": "yes"}
            pieces += [A_PICTURE] if word == "pict" else []
        elif word in ("uc", "ansicpg", "f"):
            state = state | {word: number}
        elif word == "u":  # a letter by its number, then a stand-in for old readers
            pieces.append(chr(int(number) % 0x10000))
            skip = int(state["uc"])
        elif escaped:
            data = bytes.fromhex(escaped.replace("\\'", ""))
            page = "ascii" if state.get("f") in foreign else f"cp{state['ansicpg']}"
            pieces.append(data[skip:].decode(page, "replace"))
            skip = max(0, skip - len(data))
        else:
            pieces.append(letters[skip:] or RTF_LETTERS.get(word or symbol, ""))
            skip = max(0, skip - len(letters))
    # Its numbers are UTF-16's, in which some letters take two.
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
