"""The cells that run the starter, with the student's own problem in it."""

import re
import shlex
from pathlib import Path

from tool_attempt import run_to_a_verdict
from tool_build import build, require_gpu
from tool_cells import IF_SYNTAX_ERROR, as_one_file, cells_of
from tool_plots import new_figure, show_figure

STARTER = "starter_main.cu"
WIDEST = 1000  # pixels. Of a larger image, only some rows and columns are read


def draw_image(file: str) -> None:
    """Draws a binary PGM. The figure is small, since even noise must fit Kaggle."""
    import numpy

    with open(file, "rb") as image:
        header = re.findall(rb"^P5\s(\d+)\s(\d+)\s255\s", image.read(40))[0]
    width, height = map(int, header)
    start = Path(file).stat().st_size - width * height
    pixels = numpy.memmap(file, "uint8", "r", start, (height, width))
    step = 1 + width // WIDEST
    figure = new_figure(3.9, 3.9)
    panel = figure.subplots()
    edges = (0, width, height, 0)
    panel.imshow(pixels[::step, ::step], "gray", vmin=0, vmax=255, extent=edges)
    panel.set_title(file, parse_math=False)
    show_figure(figure)


def run_starter(arguments: str = "") -> None:
    """Also saves the whole program as starter.cu, and draws any image of the grid."""
    require_gpu()
    words, cells = shlex.split(arguments), cells_of(STARTER)
    print("This runs the lines that the cell your_problem.cu last saved.")
    print("If you have edited that cell since, run it, and then this one.")
    print(IF_SYNTAX_ERROR, end="\n\n")
    if not build("starter", STARTER, cells):
        return
    Path("starter.cu").write_text(as_one_file(cells, STARTER) + "\n", encoding="utf-8")
    if run_to_a_verdict("starter", cells, words, 900) and words[2:]:
        draw_image(words[2])
