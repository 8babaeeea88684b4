"""The samples, and two ways to mark: in this process, and by the command."""

import csv
import io
import re
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "evidence"))

from marking.hand_in import HandIn  # noqa: E402
from marking.reading.files import File  # noqa: E402
from marking.reading.gather import add_files  # noqa: E402
from marking.reporting.sheet import BRIEF, COLUMNS, as_text, mark  # noqa: E402

COMMAND = [sys.executable, "-B", str(ROOT / "evidence/mark")]
Row = dict[str, str]


def sample(name: str) -> str:
    return (ROOT / f"tests/mark/samples/simulated-{name}.txt").read_text()


def between(text: str, first: str, after: str) -> str:
    start = text.index(first)
    return text[start : text.index(after, start)]


FORMAT_1 = sample("1.0.0-transcript")
FORMAT_2 = sample("1.1.0-transcript")
SHORT = sample("1.1.0-short-block")
FORMAT_3 = sample("1.2.0-transcript")

# Pieces of format 2, whose sample never changes.
FUNCTION = between(FORMAT_2, "// One shard", "$ ./multi_gpu")
LINES = between(FUNCTION, "    count[0] =", "    // ---- worked answer: end")
ANSWER = " ".join(LINES.split())
ADD = between(FORMAT_2, "multi_gpu 1.1.0", "$ ./multi_gpu sweep")
SWEEP = between(FORMAT_2.replace(ADD, ""), "multi_gpu 1.1.0", "end of hand-in")
HEADER = between(ADD, "multi_gpu", "path:")
FAILURE = HEADER + "RESULT: FAIL | a cause\n"
ROWS = SWEEP[SWEEP.index("Rows to hand in") :]
SENTENCE = "One link carries all the copies, so uneven shares overlap better."


def runs_in(name: str) -> list[str]:
    """Each run of a sample, without the command above it."""
    return re.split(r"(?m)^\$ .*\n", sample(name))[1:]


def rows_of(sweep: str) -> str:
    """From the heading of the rows to hand in, up to the RESULT line."""
    return between(sweep, "Rows to hand in", "RESULT:")


# Runs that print a balance point. The name says what is special about each sweep.
(
    MAIN,
    PLAIN,
    SLOWED,
    ONE_GPU,
    ONE_GPU_SLOWED,
    UNEQUAL,
    THREE_GPUS,
    AT_HALF,
    AT_BEST,
) = runs_in("balance-point-runs")
# Runs of release 1.4.0, with a student's answer unless the name says otherwise.
(
    NEW_MAIN,
    NEW_PLAIN,
    ALONE,
    ALONE_SLOWED,
    NOISY,
    NOT_MEETING,
    WORKED_SWEEP,
    PART_ONE,
    WORKED_PART_ONE,
    PEER_LOST_DATA,
) = runs_in("1.4.0-runs")
SOURCE = (ROOT / "multi_gpu.cu").read_text()
WORKED_LINES = between(SOURCE, "    count[0] = static_cast", "}")
FORMAT_4 = f"""\
multi_gpu hand-in, format 4
name: Placeholder Name
sentence: {SENTENCE}
other lines: none
edited cells: none
made: 2026-12-26 10:03 UTC

$ cat create_shards.cu
{FUNCTION}
$ ./multi_gpu
{MAIN}$ ./multi_gpu sweep
{PLAIN}end of hand-in
"""


LATE_FAILURE_NOTE = "a run failed, and none like it passed later"
UNREAD_NOTE = "mark cannot read all the rows of"


def renamed(text: str, card: str = "Placeholder") -> str:
    """mark tells simulated cards by name, so this makes a sample count as real."""
    return text.replace("Simulated", card)


def marked(
    content: str | bytes, ending: str = "txt", columns: list[str] = COLUMNS
) -> Row:
    data = content.encode() if isinstance(content, str) else content
    name = f"hand-in.{ending}"
    row = mark(add_files(HandIn(name), [File(name, lambda: data)])).row
    return {column: as_text(row, column) for column in columns[1:]}


def brief(content: str | bytes, ending: str = "txt") -> Row:
    return marked(content, ending, BRIEF)


def edited(text: str, before: str, after: str, times: int = 1) -> str:
    if before not in text:
        raise AssertionError(f"the sample has no {before!r}")
    return text.replace(before, after, times)


def with_line(text: str, label: str, value: str) -> str:
    """Changes a line at the top of the notebook's hand-in."""
    line = re.findall(rf"(?m)^{label}:.*", text)[0]
    return edited(text, line, f"{label}: {value}")


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def write(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = content.encode() if isinstance(content, str) else content
        (folder / name).write_bytes(data)


def run_mark(folder: Path, *arguments: str) -> tuple[int, dict[str, Row], str]:
    """The exit code, the rows by file, and standard error."""
    command = [*COMMAND, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=300)
    rows = list(csv.DictReader(io.StringIO(done.stdout.decode())))
    by_file = {row["file"]: row for row in rows}
    if len(by_file) < len(rows):
        raise AssertionError("two rows have one name")
    return done.returncode, by_file, done.stderr.decode()
