"""Draws a run that passed, from its rows and its RESULT line."""

import base64
import io
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, FigureBase

STEPS = {"upload": "#56B4E9", "kernel": "#D55E00", "download": "#009E73"}
FIGURE = r" +([\d.]+|-)"  # a dash is the time of an empty shard


def number(text: str) -> float:
    return 0.0 if text == "-" else float(text)


def result_fields(text: str) -> list[str]:
    return text.rpartition("RESULT: ")[2].splitlines()[0].split(" | ")


def why_not_two_gpus(text: str) -> str:
    """Empty if each shard had a GPU of its own, and there were two or more."""
    if re.search(r"^(path:|RESULT:).* one card", text, re.M):
        return "ONE GPU, shown as two devices"
    reasons = {"fallback": "ONE GPU", "rehearsal": "Shards share a GPU"}
    return reasons.get(result_fields(text)[2], "")


def title_of(text: str) -> str:
    """On what the run was measured, with its n and its shares."""
    _, lesson, _, gpus, n, shares, *_ = result_fields(text)
    title = f"{gpus}, {n}" if lesson == "sweep" else f"{gpus}, {n}, {shares}"
    for slow in re.findall(r"\| slow ([2-9])\b", text):
        title += f", slowed on purpose with --slow {slow}"
    if why := why_not_two_gpus(text):
        title += f"\n{why}: not a two-GPU measurement"
    return f"SIMULATED, not measured: {title}" if "Simulated" in gpus else title


def timeline(figure: "Figure", text: str) -> None:
    rows = re.findall(rf"^(\w+ \w+) *\|[ uKd]*?{FIGURE * 4}$", text, re.M)
    figure.set_size_inches(9, 2 + 0.5 * len(rows))
    panel = figure.subplots()
    names = ["whole array,\non one GPU"] + [row[0] for row in rows[1:]]
    ends = [number(row[1]) for row in rows]
    for column, (step, colour) in enumerate(STEPS.items(), start=2):
        lengths = [number(row[column]) for row in rows]
        panel.barh(names, lengths, 0.6, ends, color=colour, label=step)
        ends = [end + length for end, length in zip(ends, lengths, strict=True)]
    for name, end in zip(names, ends, strict=True):
        panel.annotate(f" {end:.3g} ms", (end, name), va="center")
    panel.invert_yaxis()
    panel.set(xlabel="time (ms)", xlim=(0, 1.13 * max(ends)))
    panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=3, frameon=False)


def point_at(panel: "Axes", label: str, height: float, shape: str, colour: str) -> None:
    """Marks the weight that ends the label. Lines at one weight would merge."""
    weight, along_the_axis = float(label.split()[-1]), panel.get_xaxis_transform()
    panel.plot(weight, height, shape, c=colour, label=label, transform=along_the_axis)


def chart(panel: "Axes", text: str, scope: str) -> None:
    heading = rf"^{scope} +(\w+ \d+) \(o\) +(\w+ \w+) \(x\)((?s:.*?))\n\n"
    first, other, rows = re.findall(heading, text, re.M)[0]
    lines: dict[str, dict[float, float]] = {first: {}}
    row = rf"^ +([\d.]+) +\d+{FIGURE} +\d+{FIGURE} +(\w+ \d+)? *\|"
    for weight, first_ms, other_ms, name in re.findall(row, rows, re.M):
        lines[first][float(weight)] = number(first_ms)
        lines.setdefault(name or other, {})[float(weight)] = number(other_ms)
    weights = sorted(lines[first])

    best = re.findall(rf"\| best {scope} (\S+)", text)[-1]
    balance = re.findall(rf"\| balance {scope} (\S+)", text)[-1]
    if best != "none":
        slowest = [max(line[w] for line in lines.values()) for w in weights]
        panel.plot(weights, slowest, c="0.85", lw=9, label="the slowest shard")
    for k, (name, line) in enumerate(lines.items()):
        times = [line[w] for w in weights]
        panel.plot(weights, times, marker="x" if k else "o", ms=4, label=name)
    share = re.findall(rf"(?m)^{scope}, weight (\S+)", text)[0]  # the first row
    panel.axvline(float(share), c="0.4", ls="--", lw=1, label=f"equal share {share}")
    point_at(panel, f"balance point {balance}", 0.03, "^", "black")
    said = rf"balance point, {scope}:.*\((.*)\)\n((?:  .*\n)*)"
    verdict, details = re.findall(said, text)[-1]
    for low, high in re.findall(r"It lies between (\S+) and (\S+)\.", details):
        label = f"its range, {low} to {high}"
        panel.axvspan(float(low), float(high), color="#E69F00", alpha=0.35, label=label)
    if "without meeting" in details:
        verdict += "\n(the times cross without meeting)"
    if best != "none":
        point_at(panel, f"best weight {best}", 0.1, "D", "#009E73")
    panel.set_title(f"{scope}: {verdict}", fontsize=10)
    panel.set(xlabel=f"weight: the share of {first}", ylabel="time (ms)")
    panel.set_ylim(0, 1.45 * panel.get_ylim()[1])  # room for the legend
    panel.legend(loc="upper center", ncol=2, fontsize=8, columnspacing=1, framealpha=1)


def sweep(figure: "FigureBase", text: str) -> None:
    for k, scope in enumerate(("with copies", "kernel only"), start=1):
        chart(figure.add_subplot(1, 2, k), text, scope)


def reuse(figure: "Figure", runs: dict[str, str]) -> None:
    """One line for each run, by its label."""
    times, gains = figure.subplots(1, 2)
    row = rf"^split, kernel x(\d+){FIGURE * 3}"
    for label, text in runs.items():
        rows = [[*map(float, each)] for each in re.findall(row, text, re.M)]
        passes, ms, _, speed_ups = zip(*rows, strict=True)
        times.plot(passes, ms, "o-", label=label)
        gains.plot(passes, speed_ups, "o-", label=label)
    times.set(ylim=(0, None), ylabel="the split's time (ms)")
    gains.axhline(1, c="0.5", ls=":", label="no gain")
    gains.set(ylim=(0, max(2.1, gains.get_ylim()[1])), ylabel="speed-up over one GPU")
    gains.legend(loc="lower right")
    for panel in (times, gains):
        panel.set(xscale="log", xlabel="K: runs of the kernel (logarithmic axis)")
        panel.set_xticks(passes, [f"{k:.0f}" for k in passes])


def new_figure(width: float, height: float) -> "Figure":
    # These imports wait until here, since the hand-in must work without them.
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="tight")


def show_figure(figure: "Figure") -> None:
    """With few colours it takes a third of the bytes, and Kaggle allows only 1 MB."""
    from IPython.display import display_png
    from PIL import Image  # which matplotlib needs too

    full, small = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="png", dpi=100, bbox_inches="tight")
    picture = Image.open(full).convert("RGB")
    picture.quantize(64, Image.Quantize.MAXCOVERAGE).save(small, "png")
    text = base64.b64encode(small.getvalue()).decode()
    display_png(text, raw=True)  # type: ignore[no-untyped-call]


def plot(text: str, heavier: str = "", label: str = "") -> None:
    """`heavier` is a second run of reuse, to draw beside the first."""
    lesson = result_fields(text)[1]
    if lesson not in ("add", "sweep", "reuse"):
        return
    figure = new_figure(9, 4.2)
    if lesson == "add":
        timeline(figure, text)
    elif lesson == "sweep":
        sweep(figure, text)
    elif heavier:
        reuse(figure, {"plain kernel": text, "heavier kernel": heavier})
    else:
        reuse(figure, {"plain kernel": text})
    figure.suptitle(label + title_of(text), fontweight="bold", fontsize=11)
    show_figure(figure)
