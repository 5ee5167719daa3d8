"""Tables and the plot from the runs of fewshot.py."""

from dataclasses import replace
from math import sqrt
from pathlib import Path
from statistics import mean, stdev

import matplotlib
from fewshot_plan import (
    BLEND,
    CANDIDATES,
    LANGUAGES,
    LINEAR,
    OTHER_ENCODERS,
    PADDINGS,
    SHOTS,
    TASKS,
    WRITTEN_TASKS,
    choose,
    repeat,
    validation_scores,
)
from matplotlib.figure import Figure

PLOT = Path(__file__).parents[1] / "docs" / "images" / "fewshot.png"
PAPER = {
    ("duallm", "DistilBERT"): "74.9 / 90.9 / 97.3",
    ("duallm", "BERT"): "74.9 / 93.4 / 96.5",
    ("duallm", "RoBERTa"): "68.4 / 94.0 / 97.2",
    ("head", "DistilBERT"): "68.1 / 90.8 / 91.2",
    ("head", "BERT"): "61.4 / 85.8 / 88.3",
    ("head", "RoBERTa"): "60.9 / 84.9 / 92.5",
    ("finetune", "DistilBERT"): "16.6 / 87.8 / 90.6",
    ("finetune", "BERT"): "14.9 / 65.2 / 38.9",
    ("finetune", "RoBERTa"): "27.7 / 60.8 / 38.9",
    ("warp", "DistilBERT"): "63.5 / 91.1 / 92.9",
    ("distill", "Flan-T5-small"): "61.9 / 89.0 / 92.5",
}
MOST_SEEDS = 10


def values(results, run, task="spam", key="test"):
    return [results[each][key] for each in repeat([run], MOST_SEEDS, [task]) if each in results]


def cell(numbers):
    if len(numbers) > 1:
        return f"{mean(numbers):.1f} ± {stdev(numbers):.1f}"
    return f"{numbers[0]:.1f}" if numbers else "not run"


def scores(results, run, tasks=TASKS, key="test"):
    return [cell(values(results, run, task, key)) for task in tasks]


def gain(results, run, baseline, task):
    """The mean difference on the same shots, and its standard error."""
    gaps = [a - b for a, b in zip(values(results, run, task), values(results, baseline, task), strict=False)]
    return f"{mean(gaps):+.1f} ± {stdev(gaps) / sqrt(len(gaps)):.1f}" if len(gaps) > 1 else "not run"


def print_table(title, header, rows):
    print(f"\n{title}\n\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |")


def report_linear(results):
    print_table("Linear recipes", ["", *TASKS], [[name, *scores(results, run)] for name, run in LINEAR.items()])
    rows = [[name, *scores(results, run, WRITTEN_TASKS)] for name, run in LANGUAGES.items()]
    print_table("Languages", ["", *WRITTEN_TASKS], rows)
    rows = [[size, *scores(results, BLEND, key=f"found_behind_{size}")] for size in PADDINGS]
    print_table("Buried lures that `blend` finds, %", ["Padding", *TASKS], rows)


def report_tuning(results):
    rows = [
        [name, dict(run.settings), *(cell(validation_scores(run, results, task)) for task in ("type", "spam"))]
        for name, runs in CANDIDATES.items()
        for run in runs
    ]
    print_table("Tuning, on validation", ["Method", "Settings", "type", "spam"], rows)


def report_table(results, chosen):
    rows = []
    for (method, encoder), printed in PAPER.items():
        run = replace(chosen[method], encoder=OTHER_ENCODERS.get(encoder))
        counts = values(results, run, key="parameters")
        rows.append([f"`{method}`, {encoder}", *scores(results, run), printed, f"{max(counts, default=0):,}"])
    print_table("Table 2", ["Method", *TASKS, "Paper", "Trained parameters (spam)"], rows)


def report_gains(results, chosen):
    duallm, head = chosen["duallm"], chosen["head"]
    pairs = {
        "DistilBERT": (duallm, head),
        **{name: (replace(duallm, encoder=one), replace(head, encoder=one)) for name, one in OTHER_ENCODERS.items()},
        "DistilBERT, with shuffled rationales": (chosen["shuffled"], head),
        "DistilBERT, own rationales over shuffled ones": (duallm, chosen["shuffled"]),
    }
    rows = [[name, *(gain(results, *pair, task) for task in TASKS)] for name, pair in pairs.items()]
    print_table("DualLM's gain over the head", ["", *TASKS], rows)


def report(results):
    def called_harmful(run, task):
        answers = values(results, run, task, "case_study")
        return f"{sum(answer in TASKS[task] for answer in answers)} of {len(answers)}"

    chosen = choose(results)
    report_linear(results)
    report_tuning(results)
    report_table(results, chosen)
    report_gains(results, chosen)
    cases = [chosen["head"], chosen["distill"], chosen["duallm"], BLEND]
    rows = [[f"`{run.method}`", *(called_harmful(run, task) for task in TASKS)] for run in cases]
    print_table("Table 3: seeds that call the case study harmful", ["Method", *TASKS], rows)
    plot(results, chosen)


def plot(results, runs):
    matplotlib.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    figure = Figure(figsize=(13, 3.2), layout="constrained")
    shots, *panels = figure.subplots(1, 4, sharey=True)
    by_shots = [values(results, replace(BLEND, shots=count))[:5] for count in SHOTS]
    if all(len(numbers) > 1 for numbers in by_shots):
        shots.errorbar(SHOTS, list(map(mean, by_shots)), list(map(stdev, by_shots)), fmt="o-", capsize=3)
    shots.set(title="blend on spam: mean and deviation", xlabel="mails a class", ylabel="macro F1", xticks=SHOTS)
    names = {"head": "head", "duallm": "DualLM", "shuffled": "shuffled", "warp": "WARP"}
    names = {name: label for name, label in names.items() if values(results, runs[name])}
    for panel, task in zip(panels, TASKS, strict=True):
        for place, name in enumerate(names):
            if numbers := values(results, runs[name], task):
                panel.plot([place] * len(numbers), numbers, "o", color="C0", alpha=0.5)
                panel.hlines(mean(numbers), place - 0.25, place + 0.25, color="black")
        panel.set_xticks(range(len(names)), names.values())
        panel.set(title=f"{task}: each seed, and the mean", ylim=(50, 100))
    figure.savefig(PLOT, dpi=110)
