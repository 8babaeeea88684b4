"""Chooses the reader for a file by what it holds, since its ending may be wrong."""

import csv
import io
import re
import zipfile

from .documents import Document, from_notebook, from_text
from .files import (
    LIMIT,
    TEXT_MEMBERS,
    ZIP_STARTS,
    File,
    Unreadable,
    open_zip,
    read_member,
)
from .markup import from_markup, from_rtf
from .text import LOST, decode

SOURCES = ("cu", "cuh", "cpp", "h", "py", "sh", "yml", "csv", "json")
PICTURES = ("png", "jpg", "jpeg", "gif", "heic", "webp", "bmp", "tif", "tiff", "svg")
OTHER_KIND = "mark does not read this kind: save it as text"
BINARY = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|\x1f\x8b|7z\xbc|Rar!|<svg")
HTML = re.compile(r"(?i)<(?:!|\?xml|(?:html|head|body|meta|title|p|pre|div|span)\b)")
NOTEBOOK = re.compile(r'{\s*"(?:cells|metadata|nbformat|nbformat_minor)"\s*:')
QUOTED_CELL = re.compile(r'([,;\t])"')
WORK = re.compile(r"createShards|count\[0\]|Time \(ms\)")
A_CLASS = "it is a table that holds a whole class: give mark a file for each student"

csv.field_size_limit(LIMIT)


def is_a_class(text: str) -> bool:
    """Whether it is a CSV, as a web form saves one, with work in several records."""
    if not (found := QUOTED_CELL.search(text)):
        return False
    records = csv.reader(text.replace("\0", "").splitlines(True), delimiter=found[1])
    work = [[cell for cell in cells if "\n" in cell] for cells in records]
    return sum(any(map(WORK.search, cells)) for cells in work) > 1


def office_text(data: bytes) -> bytes:
    """The XML of a .docx or an .odt."""
    if open_zip(io.BytesIO(data)):
        raise Unreadable("it is a zip in a zip: unpack it first")
    archive = zipfile.ZipFile(io.BytesIO(data))
    for member in archive.infolist():
        if member.filename in TEXT_MEMBERS:
            return read_member(archive, member)
    raise Unreadable(OTHER_KIND)


def read_document(file: File) -> Document:
    data, ending = file.read(), file.name.lower().rpartition(".")[2]
    if re.search(r"_\w+_link\.html$", file.name.lower()):  # as Canvas saves a link
        raise Unreadable("it is a link, which mark does not follow")
    if data.startswith(b"%PDF"):
        raise Unreadable("it is a PDF: ask for transcript.txt, or copy its text out")
    if data.startswith(ZIP_STARTS):
        return from_text(from_markup(decode(office_text(data))))
    text = decode(data).rstrip("\0").strip()
    if BINARY.match(data) or 8 * "\0" in text or ending == "svg":
        is_picture = ending in PICTURES
        raise Unreadable(
            "it is a picture: ask for the text" if is_picture else OTHER_KIND
        )

    book = NOTEBOOK.search(text)  # it may be in a fence, or under a greeting
    if text.startswith("{\\rtf"):
        document = from_text(from_rtf(text))
    elif HTML.match(text):
        document = from_text(from_markup(text))
    elif book and (book.start() == 0 or '"cell_type":' in text):
        document = from_notebook(text[book.start() :])
    elif ending in ("html", "htm", "xhtml") or text.endswith(("</pre>", "</html>")):
        document = from_text(from_markup(text))
    elif is_a_class(text):
        raise Unreadable(A_CLASS)
    else:
        document = from_text(text, has_prose=ending not in SOURCES)
    document.is_utf8 = "\0" not in text and LOST not in text
    return document
