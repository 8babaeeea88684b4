"""Finds the hand-ins under the given paths, and reads their bytes."""

import io
import os
import stat
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

LIMIT_MIB = 8
LIMIT = LIMIT_MIB << 20
MOST_MEMBERS = 2000
TOO_LARGE = f"it is over the limit of {LIMIT_MIB} MiB"


class Unreadable(Exception):
    """Says, in words for the marker, why a file cannot be read."""


@dataclass
class File:
    name: str
    data: bytes = b""
    fault: str = ""  # why it was not read


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > LIMIT:
        raise Unreadable(TOO_LARGE)
    if member.flag_bits & 1:
        raise Unreadable("it has a password")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("it is packed in an unusual way: unpack it first")
    with archive.open(member) as stream:
        return stream.read(LIMIT)


def document_part(archive: zipfile.ZipFile) -> zipfile.ZipInfo | None:
    """The text of a .docx or an .odt, each of which is a zip."""
    names = ("word/document.xml", "content.xml")
    return next((m for m in archive.infolist() if m.filename in names), None)


def unpacked(file: File) -> Iterator[File]:
    """The file itself or, if it is a zip, each file in it."""
    if not file.data.startswith(b"PK\x03\x04"):
        yield file
        return
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.data))
    except Exception:  # a damaged zip can raise nearly anything
        yield File(file.name, fault="it is a damaged zip")
        return
    members = [
        member
        for member in archive.infolist()
        if not member.filename.endswith("/")
        and not any(is_hidden(part) for part in parts_of(member))
    ]
    if document_part(archive):
        yield file
    elif not members:
        yield File(file.name, fault="it is a zip with no files")
    elif len(members) > MOST_MEMBERS or sum(m.file_size for m in members) > 8 * LIMIT:
        yield File(file.name, fault="it is a very large zip: unpack it first")
    else:
        for member in members:
            name = f"{file.name}/{member.filename}"
            try:
                yield File(name, read_member(archive, member))
            except Unreadable as why:
                yield File(name, fault=str(why))
            except Exception:
                yield File(name, fault="it is damaged")


def parts_of(member: zipfile.ZipInfo) -> list[str]:
    return [part for part in member.filename.split("/") if part not in (".", "..")]


def read_file(path: str, status: os.stat_result) -> File:
    if not stat.S_ISREG(status.st_mode):  # to open a pipe is to wait for ever
        return File(path, fault="it is not a regular file")
    if status.st_size > LIMIT:
        return File(path, fault=TOO_LARGE)
    with open(path, "rb") as stream:
        data = stream.read(LIMIT + 1)
    return File(path, fault=TOO_LARGE) if len(data) > LIMIT else File(path, data)


def find_files(paths: Iterable[str]) -> Iterator[File]:
    """Every file, in order. No folder is entered twice, so a loop of links ends."""
    waiting = list(dict.fromkeys(paths))[::-1]
    entered: set[str] = set()
    while waiting:
        path = waiting.pop()
        try:
            status = os.stat(path)
            if not stat.S_ISDIR(status.st_mode):
                yield from unpacked(read_file(path, status))
            elif os.path.realpath(path) not in entered:
                entered.add(os.path.realpath(path))
                names = sorted(os.listdir(path), reverse=True)
                waiting += [os.path.join(path, n) for n in names if not is_hidden(n)]
        except OSError as error:
            yield File(path, fault=(error.strerror or "it cannot be opened").lower())
