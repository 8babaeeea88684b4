"""Says whose each file is, from its place in a class's folder or zip."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from .files import File, find_files

Parts = tuple[str, ...]  # of a path

# Moodle: NAME_ID_assignsubmission_file, or _onlinetext. Gradescope: submission_ID.
MOODLE_OR_GRADESCOPE = re.compile(r".+?(?=_assignsubmission_)|submission_\d+$")
# NAME_ID_FILEID_FILE, or anon_CODE for NAME_ID. A late one has LATE before the ID.
CANVAS = re.compile(
    r"(?:(?:LATE_)?anon_([^_]+)|(.+?)_(\d+))(?=_\d+_|_(?:text|link)\.html$)"
)


class Student(NamedTuple):
    name: str
    may_be_a_class: bool


def canvas_folders(files: list[Parts]) -> set[Parts]:
    """A course or a day can look like NAME_ID. But in a class, both of those vary."""
    names, ids = defaultdict(set), defaultdict(set)
    for parts in files:
        for k, part in enumerate(parts):
            if found := CANVAS.match(part):
                code, name, number = found.groups()
                names[parts[:k]].add(code or name.lower())
                ids[parts[:k]].add(code or number)
    return {folder for folder in names if min(len(names[folder]), len(ids[folder])) > 1}


def is_one_students(files: list[Parts], level: int) -> bool:
    """Of several paths, one that holds only plain files is one student's."""
    return all(
        len(n) <= level + 1 and not n[-1].lower().endswith(".zip") for n in files
    )


def with_students(paths: list[str]) -> Iterator[tuple[Student, File]]:
    """Each file with its student. One student's files come one after another."""
    files = {path: [PurePath(f.name).parts for f in find_files(path)] for path in paths}
    canvas = canvas_folders([parts for own in files.values() for parts in own])
    for path in sorted(paths):
        # The folders that are around all the rest.
        wrapper = tuple(os.path.commonprefix(files[path]))
        level, top = len(wrapper), len(PurePath(path).parent.parts)
        is_class = len(paths) == 1 or wrapper in canvas
        is_guess = not is_class and is_one_students(files[path], level)
        if is_guess:
            level = top
        for file in find_files(path):
            if file.is_folder and [file.name] == paths:  # the class itself is empty
                continue
            parts = PurePath(file.name).parts
            student, at = PurePath(*parts[: level + 1]), min(level, len(parts) - 1)
            for k in reversed(range(top, len(parts))):
                is_top = k == at or parts[k - 1].startswith("submissions")
                found = MOODLE_OR_GRADESCOPE.match(parts[k])
                if not found and is_top and parts[:k] in canvas:
                    found = CANVAS.match(parts[k])
                if found:
                    student = PurePath(*parts[:k], found[0])  # the outermost one wins
            yield Student(str(student), is_guess and student == PurePath(path)), file
