"""Recognises a saved mail, and takes it apart into its sender and its files."""

import email
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from email.policy import EmailPolicy
from functools import partial
from itertools import count
from typing import Any

from .files import File, Unreadable, unpacked
from .text import LOST, decode

MOST_PARTS = 100
LONGEST_HEADER = 1000  # characters
BODY = "the body"  # its name, in a note
HEADERS = re.compile(rb"(?m)^(?:From .*\n)?(?:[\w-]{1,80}:.*\n(?:[ \t].*\n)*)+")
MAILS_OWN = re.compile(rb"(?im)^(?:from|mime-version|content-type):")
STUDENTS_OWN = re.compile(rb"(?im)^(?:name|sentence|answer):")
ENCODED = re.compile(rb"(?im)^content-transfer-encoding: *(?:quoted-printable|base64)")


class ShortHeaders(EmailPolicy):
    """Python takes minutes over a very long header, so only its start is kept."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:LONGEST_HEADER]


def mail_in(file: File) -> bytes:
    """The file from a mail's headers on, or nothing if it is no mail."""
    data = file.read()
    if data.startswith(b"{"):  # a notebook, which would take long to search
        return b""
    if LOST not in (text := decode(data)):  # an editor may have saved it as UTF-16
        data = text.lstrip().encode()
    if file.name.lower().endswith(".eml"):
        return data
    for headers in HEADERS.finditer(data[:100_000]):
        is_at_top = headers.start() == 0 and not STUDENTS_OWN.search(headers[0])
        # A body may begin with the headers of a mail that it quotes.
        is_own = is_at_top and MAILS_OWN.search(headers[0]) and file.name != BODY
        if is_own or ENCODED.search(headers[0]):
            return data[headers.start() :]
    return b""


def parse(data: bytes) -> Message:
    policy, parts = ShortHeaders(), count()

    def new_part() -> Message:
        if next(parts) > MOST_PARTS:
            raise Unreadable(f"it has over {MOST_PARTS} parts: save its attachments")
        return Message(policy)

    return email.message_from_bytes(data, new_part, policy=policy)


def content_of(part: Message) -> bytes:
    """In UTF-8, unless the charset that the part names is unknown or does not fit."""
    data: Any = part.get_payload(decode=True)
    with suppress(LookupError, ValueError):
        data = data.decode(part.get_content_charset("utf-8")).encode()
    return bytes(data)


def sender_of(mail: Message) -> str:
    try:
        header: Any = mail["From"]
        sender = header.addresses[0]
    except Exception:  # there is none, or it is malformed, which raises nearly anything
        return ""
    name = sender.display_name or sender.addr_spec.strip("<>")  # <> is no address
    return decode(name.encode(errors="surrogateescape"))


def open_mail(data: bytes) -> tuple[str, Iterator[File]]:
    """The sender, and the body and attachments. Of two forms of a body, the plain."""
    mail = parse(data)
    parts = [part for part in mail.walk() if not part.is_multipart()]
    bodies = {part.get_content_type() for part in parts if not part.get_filename()}
    files = []
    for part in parts:
        name, is_html = part.get_filename(), part.get_content_subtype() == "html"
        if name or not is_html or "text/plain" not in bodies:
            name = name or (f"{BODY}.html" if is_html else BODY)
            files.append(File(name, partial(content_of, part)))
    return sender_of(mail), unpacked(files)
