# @title Tools: the plots
import re

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from cell_example import EXAMPLE
from cell_runs import passed, runs_of

STEPS = {"upload": "#56B4E9", "kernel": "#D55E00", "download": "#009E73"}
FIGURE = r" +([\d.]+|-)"  # a dash is the time of an empty shard


def number(text: str) -> float:
    return 0.0 if text == "-" else float(text)


def is_one_card_as_two(text: str) -> bool:
    return bool(re.search(r"^(path:|RESULT:).* one card", text, re.M))


def what_ran(text: str) -> str:
    """A title that says on what the figures were measured."""
    fields = text[text.rindex("RESULT: PASS") :].split(" | ")
    path, cards = fields[2:4]
    if is_one_card_as_two(text):
        title = "ONE GPU, shown as two devices: not a two-GPU measurement"
    elif path == "split":
        title = cards
    elif cards.startswith("1 x") and " + " not in cards:
        title = f"ONE GPU ({cards[4:]}): not a two-GPU measurement"
    else:
        title = f"Shards share a GPU ({cards}): this does not show scaling"
    return f"SIMULATED, not measured. {title}" if "Simulated" in cards else title


def last_output(lesson: str) -> str:
    runs = runs_of(lesson)
    if runs and passed(runs[-1]):
        return runs[-1].text
    print("There is nothing to plot until the run above has passed.")
    return ""


def plot_timeline() -> None:
    if not (text := last_output("add")):
        return
    rows = re.findall(rf"^(one card|\w+ \d+) *\|[ uKd]*?{FIGURE * 4}$", text, re.M)
    figure, panel = plt.subplots(figsize=(9, 1.7 + 0.5 * len(rows)))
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
    figure.suptitle(what_ran(text), fontweight="bold", fontsize=11)
    figure.tight_layout()
    plt.show()


def draw_chart(panel: Axes, text: str, scope: str) -> None:
    chart = re.split(rf"^{scope} +(?=\w+ \d+ \(o\))", text, flags=re.M)[1]
    chart = chart.split("\n\n")[0]
    first, other = re.findall(r"(\w+ \w+) \([ox]\)", chart)[:2]
    lines: dict[str, dict[float, float]] = {first: {}}
    row = rf"^ +([\d.]+) +\d+{FIGURE} +\d+{FIGURE} +(\w+ \d+)? *\|"
    for weight, first_ms, other_ms, name in re.findall(row, chart, re.M):
        lines[first][float(weight)] = number(first_ms)
        lines.setdefault(name or other, {})[float(weight)] = number(other_ms)
    weights = sorted(lines[first])

    best = re.search(r"best weight, [a-z ]+: ([\d.]+)", chart)
    if best:
        slowest = [max(line[w] for line in lines.values()) for w in weights]
        panel.plot(weights, slowest, c="0.85", lw=9, label="the slowest shard")
        panel.axvline(float(best[1]), c="black", ls=":", label=f"best: {best[1]}")
    for k, (name, line) in enumerate(lines.items()):
        times = [line[w] for w in weights]
        panel.plot(weights, times, marker="x" if k else "o", ms=4, label=name)

    balance = re.search(r"the balance [a-z ]+", chart)
    finding = balance[0] if balance else "no best weight"
    if "timed alone" in chart:
        finding = "each shard timed alone, no best weight"
    panel.set_title(f"{scope}: {finding}", fontsize=10)
    panel.set(xlabel=f"weight: the share of {first}", ylabel="time (ms)")
    panel.set_ylim(0, 1.25 * panel.get_ylim()[1])  # room for the legend
    panel.legend(loc="upper center", ncol=2, fontsize=9, framealpha=1)


def draw_sweep(text: str, title: str) -> None:
    figure, panels = plt.subplots(1, 2, figsize=(10, 4.2))
    for panel, scope in zip(panels, ("with copies", "kernel only"), strict=True):
        draw_chart(panel, text, scope)
    figure.suptitle(title, fontweight="bold", fontsize=11)
    figure.tight_layout()
    plt.show()


def plot_sweep() -> None:
    if text := last_output("sweep"):
        draw_sweep(text, what_ran(text))


def has_two_gpus() -> bool:
    texts = [run.text for run in runs_of("add") + runs_of("sweep")]
    return any("path: split" in t and not is_one_card_as_two(t) for t in texts)


def plot_example(always: bool = False) -> None:
    if has_two_gpus() and not always:
        print("You have a run on two GPUs. To see the example: plot_example(True)")
    else:
        draw_sweep(EXAMPLE, "SIMULATED EXAMPLE, not your run: two unequal GPUs")
