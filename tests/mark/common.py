"""The samples, and two ways to mark: in this process, and by the command."""

import csv
import io
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "evidence"))

from marking.files import File  # noqa: E402
from marking.sheet import row_for  # noqa: E402
from marking.verdict import mark  # noqa: E402

COMMAND = [sys.executable, "-B", str(ROOT / "evidence/mark")]
Row = dict[str, str]


def sample(name: str) -> str:
    return (ROOT / f"tests/mark/samples/simulated-{name}.txt").read_text()


OLD = sample("1.0.0-transcript")
NEW = sample("1.1.0-transcript")
SHORT = sample("1.1.0-short-block")


def marked(content: str | bytes) -> Row:
    data = content.encode() if isinstance(content, str) else content
    return row_for(mark(File("hand-in", data)))


def edited(text: str, before: str, after: str, times: int = 1) -> str:
    if before not in text:
        raise AssertionError(f"the sample has no {before!r}")
    return text.replace(before, after, times)


def run_mark(folder: Path, *paths: str) -> tuple[int, dict[str, Row], str]:
    """The exit code, the rows by file, and standard error."""
    done = subprocess.run(
        [*COMMAND, *paths], cwd=folder, capture_output=True, timeout=120, check=False
    )
    rows = csv.DictReader(io.StringIO(done.stdout.decode()))
    return done.returncode, {row["file"]: row for row in rows}, done.stderr.decode()
