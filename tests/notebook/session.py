"""The notebook in a real Jupyter kernel, with the simulator as its nvcc."""

import base64
import contextlib
import csv
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import nbformat
from jupyter_client.blocking.client import BlockingKernelClient
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[2]
KEPT = ROOT / ".build/notebook"  # the notebooks and their plots, to be looked at
END_MARKER = "    // ---- worked answer: end"
FORMAT: Any = nbformat  # it has no type annotations


class Session:
    """Cells are named by their ids. An exception in a cell fails the test."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.book = FORMAT.read(ROOT / "evidence/multi_gpu.ipynb", as_version=4)
        self.cells = {cell.id: cell for cell in self.book.cells}
        self.exercise: str = self.cells["create_shards-cu"].source
        self.kernel = contextlib.ExitStack()
        self.edit("main-run", "multi_gpu()", 'multi_gpu("--n 100003")')
        self.edit("sweep", '"sweep"', '"sweep --n 20003"')
        self.edit("slow", '"sweep', '"sweep --n 2003')
        self.edit("reuse", '"reuse"', '"reuse --n 2003"')
        self.edit("starter-run", "run_starter()", 'run_starter("100 2")')
        self.edit("starter-run-image", "250000 5000", "400 9")

    def restart(self) -> None:
        self.kernel.close()
        as_on_kaggle = ["--IPKernelApp.matplotlib=inline"]
        self.client = NotebookClient(
            self.book,
            timeout=1200,
            iopub_timeout=600,
            raise_on_iopub_timeout=True,
            extra_arguments=as_on_kaggle,
        )
        self.kernel.enter_context(self.client.setup_kernel(cwd=str(self.folder)))
        self.count = 0

    def delete_the_files(self) -> None:
        """As a host does overnight."""
        for path in self.folder.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def edit(self, name: str, before: str, after: str) -> None:
        if before not in self.cells[name].source:
            raise AssertionError(f"the cell {name} has no {before!r}")
        self.cells[name].source = self.cells[name].source.replace(before, after)

    def answer(self, lines: str) -> None:
        self.cells["create_shards-cu"].source = self.exercise
        self.edit("create_shards-cu", END_MARKER, f"{lines}\n{END_MARKER}")

    def write(self, words: str) -> None:
        first_line = self.cells["hand-in"].source.split("\n")[0]
        self.cells["hand-in"].source = f"{first_line}\n{words}"

    def run(self, *names: str) -> str:
        """Runs the cells, and returns what the last one printed."""
        for name in names:
            self.count += 1
            # For a moment after an error, the kernel drops whatever it is sent.
            while self.send(name) == "aborted":
                time.sleep(0.05)
        return self.printed(names[-1])

    def send(self, name: str) -> str:
        """Sends one cell, waits for its answer, and returns its status."""
        statuses = ["not code"]

        def note(execute_reply: dict[str, Any], **_: object) -> None:
            statuses.append(execute_reply["content"]["status"])

        self.client.on_cell_executed = note
        index = list(self.cells).index(name)
        self.client.execute_cell(self.cells[name], index, self.count)
        return statuses[-1]

    def run_all(self) -> None:
        self.run(*self.cells)

    def send_all(self) -> list[str]:
        """Run all as a browser does it: it sends the later cells a moment after the
        first, and does not wait for answers. Returns each cell's status."""
        kernel: Any = BlockingKernelClient()
        manager: Any = self.client.km
        kernel.load_connection_info(manager.get_connection_info())
        kernel.start_channels()
        first, *later = (c.source for c in self.book.cells if c.cell_type == "code")
        kernel.execute(first)
        time.sleep(1)
        for source in later:
            kernel.execute(source)
        replies = [kernel.get_shell_msg(timeout=600) for _ in (first, *later)]
        kernel.stop_channels()
        return [reply["content"]["status"] for reply in replies]

    def save_files(self) -> None:
        saving = [n for n, c in self.cells.items() if c.source.startswith("%%write")]
        self.run("gpus", *saving)

    def stop(self, name: str, when: Callable[[], bool]) -> None:
        """Runs the cell, and presses Stop as soon as `when` is true."""

        def press() -> None:
            while not when():
                time.sleep(0.05)
            manager: Any = self.client.km
            os.killpg(manager.provisioner.pgid, signal.SIGINT)

        threading.Thread(target=press, daemon=True).start()
        self.run(name)

    def evaluate(self, code: str) -> str:
        """Runs code as a student would, in a new cell."""
        cell = FORMAT.v4.new_code_cell(code)
        self.book.cells.append(cell)
        self.cells[cell.id] = cell
        return self.run(cell.id)

    def printed(self, name: str) -> str:
        outputs = self.cells[name].get("outputs", [])
        return "".join(out.get("text", "") for out in outputs)

    def pictures(self, name: str) -> list[bytes]:
        shown = [
            out.data for out in self.cells[name].get("outputs", []) if "data" in out
        ]
        return [base64.b64decode(data["image/png"]) for data in shown]

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")

    def block(self) -> str:
        printed = self.printed("hand-in")
        return printed[printed.index("```") :]

    def keep(self, label: str) -> None:
        KEPT.mkdir(parents=True, exist_ok=True)
        FORMAT.write(self.book, KEPT / f"simulated-{label}.ipynb")
        for name in self.cells:
            for picture in self.pictures(name):
                (KEPT / f"simulated-{label}-{name}.png").write_bytes(picture)

    def marks(self, *flags: str) -> dict[str, dict[str, str]]:
        """mark's rows for the saved notebook, and any transcript and block."""
        FORMAT.write(self.book, self.folder / "saved.ipynb")
        files = ["saved.ipynb"]
        is_there = (self.folder / "transcript.txt").exists()
        if is_there and self.printed("hand-in").startswith("READY"):
            (self.folder / "block.md").write_text(self.block(), encoding="utf-8")
            files += ["transcript.txt", "block.md"]
        command = [sys.executable, str(ROOT / "evidence/mark"), *flags, *files]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, encoding="utf-8", check=True
        )
        return {row["file"]: row for row in csv.DictReader(done.stdout.splitlines())}


@contextlib.contextmanager
def open_notebook(machine: str) -> Iterator[Session]:
    path = f"{ROOT / 'tests/simulator'}:{os.environ['PATH']}"
    settings = {"PATH": path, "SIM_MACHINE": f"{machine} strict=yes"}
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, settings):
        session = Session(Path(folder))
        with session.kernel:
            session.restart()
            yield session
