"""Finds the files under a path. Each is read only when it is asked for."""

import io
import os
import stat
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PureWindowsPath

LIMIT_MIB = 8
LIMIT = LIMIT_MIB << 20
CLASS_ZIP = (20_000, 4096)  # the most files, and the most MiB when unpacked
INNER_ZIP = (2_000, 64)  # the same, for a zip in a zip or in a mail
TOO_LARGE = "it has over {} files or {} MiB: unpack it first"
SIDE_FILES = ("__MACOSX", "Thumbs.db", "desktop.ini", "submission_metadata.yml")
ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")  # the second is a zip with no files
# An office document is a zip too. These members show that, and two hold its text.
TEXT_MEMBERS = {"word/document.xml", "content.xml"}
OFFICE_MEMBERS = {
    *TEXT_MEMBERS,
    "[Content_Types].xml",
    "mimetype",
    "Index/Document.iwa",
}


class Unreadable(Exception):
    """Says, in words for the teacher, why a file cannot be read."""


@dataclass
class File:
    name: str
    read: Callable[[], bytes]
    is_folder: bool = False  # an empty one, which may be all that a student has


def reason(error: Exception) -> str:
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"it is damaged ({type(error).__name__}), so read it by eye"


def refuse(why: str) -> bytes:
    raise Unreadable(why)


def empty_folder(name: str) -> File:
    return File(name, bytes, is_folder=True)


def is_hidden(name: str) -> bool:
    return (name.startswith((".", "~$")) and name != "..") or name in SIDE_FILES


def open_zip(stream: io.RawIOBase | io.BytesIO) -> zipfile.ZipFile | None:
    """The zip of files that the stream holds, if any. Its name does not matter."""
    if stream.read(4) not in ZIP_STARTS:
        return None
    archive = zipfile.ZipFile(stream)
    return None if OFFICE_MEMBERS.intersection(archive.namelist()) else archive


def check_size(size: int) -> None:
    if size > LIMIT:
        raise Unreadable(f"it is over the limit of {LIMIT_MIB} MiB")


def read_file(path: str) -> bytes:
    check_size(os.path.getsize(path))
    with open(path, "rb") as stream:
        return stream.read(LIMIT)


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    check_size(member.file_size)
    if member.flag_bits & 1:
        raise Unreadable("it has a password")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("it is packed in an unusual way: unpack it first")
    with archive.open(member) as stream:
        return stream.read(LIMIT)


class ZipOnDisk(io.FileIO):
    """zipfile reads the list of members in one piece. This refuses a vast one."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > LIMIT:
            raise Unreadable(TOO_LARGE.format(*CLASS_ZIP))
        return super().read(size)


def members(
    name: str, archive: zipfile.ZipFile, limits: tuple[int, int]
) -> Iterator[File]:
    found = []
    for member in archive.infolist():
        parts = PureWindowsPath(member.filename).parts  # it takes either slash
        if parts and not any(map(is_hidden, parts)):
            found.append((parts, member))
    if not (files := sum(not member.is_dir() for _, member in found)):
        raise Unreadable("it is a zip with no files")
    if files > limits[0] or sum(m.file_size for _, m in found) > limits[1] << 20:
        raise Unreadable(TOO_LARGE.format(*limits))
    parents = {parts[:k] for parts, _ in found for k in range(len(parts))}
    for parts, member in sorted(found, key=lambda each: each[0]):
        path = "/".join([name, *parts])
        if not member.filename.endswith(("/", "\\")):
            yield File(path, partial(read_member, archive, member))
        elif parts not in parents:
            yield empty_folder(path)


def unpacked(files: Iterable[File]) -> Iterator[File]:
    """The files, with each zip replaced by what is in it."""
    for file in files:
        try:
            data = file.read()
            if archive := open_zip(io.BytesIO(data)):
                yield from members(file.name, archive, INNER_ZIP)
            else:
                yield replace(file, read=partial(bytes, data))
        except Exception as error:  # a damaged zip can raise nearly anything
            yield File(file.name, partial(refuse, reason(error)))


def find_files(path: str, entered: set[str] | None = None) -> Iterator[File]:
    """Every file, in order. No folder is entered twice, so a loop of links ends."""
    try:
        mode = os.stat(path).st_mode
        if stat.S_ISREG(mode):
            with ZipOnDisk(path) as stream:
                if archive := open_zip(stream):
                    yield from members(path, archive, CLASS_ZIP)
                elif os.path.basename(path) not in SIDE_FILES:
                    yield File(path, partial(read_file, path))
        elif not stat.S_ISDIR(mode):  # to open a pipe is to wait for ever
            raise Unreadable("it is not a regular file")
        elif os.path.realpath(path) not in (entered := entered or set()):
            entered.add(os.path.realpath(path))
            names = sorted(name for name in os.listdir(path) if not is_hidden(name))
            if not names:
                yield empty_folder(path)
            for name in names:
                yield from find_files(os.path.join(path, name), entered)
    except Exception as error:
        yield File(path, partial(refuse, reason(error)))
