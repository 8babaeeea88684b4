import re

import matplotlib.pyplot as plt


def plot_sweep(runs: dict[str, str]) -> None:
    """Plots each shard's time by weight, from the latest sweep."""
    text = [text for command, text in runs.items() if "sweep" in command][-1]
    figure, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for panel, how in zip(panels, ("with copies", "kernel only"), strict=True):
        heading, table = text.split(f"\n{how}", 1)[1].split("\n\n")[0].split("\n", 1)
        rows = re.findall(r"^ +([\d.]+) +\d+ +(\S+) +\d+ +(\S+) +\|", table, re.M)
        points = sorted([float(x.replace("-", "0")) for x in row] for row in rows)
        weights = [point[0] for point in points]
        for k, (name, mark) in enumerate(re.findall(r"(\w+ \w+) \((.)\)", heading)):
            panel.plot(weights, [p[k + 1] for p in points], marker=mark, label=name)
        if best := re.search(r"best weight, .*: (.*)", table):
            panel.axvline(float(best[1]), c="grey", ls=":", label=f"best: {best[1]}")
        panel.set(title=how, xlabel="weight: shard 0's share", ylabel="time (ms)")
        panel.legend()
    figure.suptitle(text.splitlines()[-1])
    plt.show()
