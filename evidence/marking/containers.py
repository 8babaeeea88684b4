"""Gets the text out of a notebook, a mail or a word processor's file."""

import email
import email.errors
import email.header
import email.utils
import io
import json
import re
import zipfile
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

from .files import File, Unreadable, document_part, read_member, unpacked
from .text import decode, plain, without_tags

MOST_PARTS = 50  # of a mail
NOTEBOOK = re.compile(r'{\s*"(cells|metadata|nbformat|nbformat_minor)"')


@dataclass
class Document:
    text: str
    sender: str = ""
    notes: list[str] = field(default_factory=list)


def joined(lines: Any) -> str:
    return lines if isinstance(lines, str) else "".join(lines)


def when_run(cell: dict[str, Any]) -> int:
    count = str(cell.get("execution_count"))
    return int(count) if count.isdecimal() else 0


def from_notebook(text: str) -> str:
    """What the cells printed. Of their source, only the exercise is the student's."""
    opening = NOTEBOOK.search(text)
    start = opening.start() if opening else 0
    try:
        cells = json.JSONDecoder(strict=False).raw_decode(text, start)[0]["cells"]
        printed, written = [], []
        # A cell that was run again holds a newer result than those under it.
        for cell in sorted(cells, key=when_run):
            source = joined(cell.get("source", ""))
            if source.startswith("%%writefile create_shards.cu"):
                written.append(source)
            elif cell.get("cell_type") == "markdown" and is_added(cell, source):
                printed.append(source)
            outputs = cell.get("outputs", [])
            printed.append("".join(joined(o.get("text", "")) for o in outputs))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable("it is a notebook that is damaged or cut short") from None
    return "\n".join(printed + written)


def is_added(cell: dict[str, Any], source: str) -> bool:
    """Whether a student wrote this text. The notebook's own has a heading or an id."""
    ids = (cell.get("id"), cell.get("metadata", {}).get("id"))
    own = any(str(each).startswith("about-") for each in ids)
    return not own and not source.startswith(("#", "**How to read", "You should see"))


def is_mail(text: str) -> bool:
    headers = re.split(r"\r?\n\r?\n", text[:100_000], maxsplit=1)[0]
    return bool(
        re.match(r"[\w-]{1,60}:|From ", headers)
        and re.search(r"(?im)^(From|MIME-Version|Content-Type):", headers)
        and "multi_gpu 1." not in headers
        and "multi_gpu hand-in, format" not in headers
    )


def sender_of(mail: Message) -> str:
    name, address = email.utils.parseaddr(str(mail.get("From", ""))[:300])
    try:
        return (
            str(email.header.make_header(email.header.decode_header(name))) or address
        )
    except (ValueError, LookupError, email.errors.HeaderParseError):
        return address


def parts_of(mail: Message) -> list[Message]:
    """The body and the attachments. Of two forms of one body, the first."""
    payload: Any = mail.get_payload()
    if not mail.is_multipart():
        return [mail]
    inner = payload[:1] if mail.get_content_subtype() == "alternative" else payload
    return [part for each in inner for part in parts_of(each)]


def bytes_of(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    if not isinstance(data, bytes):
        return b""
    try:
        return data.decode(part.get_content_charset() or "").encode()
    except (ValueError, LookupError):
        return data


def from_mail(data: bytes) -> Document:
    mail = email.message_from_bytes(data)
    document = Document("", sender_of(mail))
    for part in parts_of(mail)[:MOST_PARTS]:
        attached = File(part.get_filename() or "the body", bytes_of(part))
        for file in unpacked(attached):
            try:
                document.text += read_document(file, in_mail=True).text + "\n"
            except Unreadable as why:
                if file.data.strip() or file.fault:
                    document.notes.append(f"{file.name[:60]} was not read: {why}")
            if len(document.text) > 2 * len(data) + 1_000_000:
                raise Unreadable("its attachments are very large: save them first")
    return document


def from_word_processor(data: bytes) -> str:
    archive = zipfile.ZipFile(io.BytesIO(data))
    part = document_part(archive)
    if part is None:
        raise Unreadable("it is a zip in a zip: unpack it first")
    return without_tags(decode(read_member(archive, part)))


def read_document(file: File, in_mail: bool = False) -> Document:
    if file.fault:
        raise Unreadable(file.fault)
    if file.data.startswith(b"%PDF"):
        raise Unreadable("it is a PDF: ask for transcript.txt, or copy its text out")
    if file.data.startswith(b"PK\x03\x04"):
        return Document(plain(from_word_processor(file.data)))
    if file.data.startswith((b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise Unreadable("it is a .doc, .msg or .gz file: save it as text first")
    if not in_mail and is_mail(file.data[:100_000].decode("latin-1")):
        return from_mail(file.data)
    text = decode(file.data).lstrip("\ufeff \t\r\n")
    if not text:
        raise Unreadable("it is empty")
    if not in_mail and is_mail(text):
        return from_mail(text.encode())
    if NOTEBOOK.match(text) or '"cell_type"' in text:
        text = from_notebook(text)
    return Document(plain(text))
