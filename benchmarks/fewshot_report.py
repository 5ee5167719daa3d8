"""Tables and the plot from the runs of fewshot.py."""

from dataclasses import replace
from pathlib import Path
from statistics import mean, stdev

import matplotlib
from fewshot_plan import (
    CANDIDATES,
    COMPONENTS,
    DUALLM,
    FORMS,
    HEAD,
    HIDDEN,
    LINEAR,
    PADDINGS,
    PERTURBATIONS,
    SHOTS,
    TABLE,
    TASKS,
    WEAK,
    repeat,
)
from matplotlib.figure import Figure

PLOT = Path(__file__).parents[1] / "docs" / "images" / "fewshot.png"
PAPER = {
    "DualLM-DistilBERT": (74.9, 90.9, 97.3),
    "DualLM-BERT": (74.9, 93.4, 96.5),
    "DualLM-RoBERTa": (68.4, 94.0, 97.2),
    "DistilBERT-H": (68.1, 90.8, 91.2),
    "BERT-H": (61.4, 85.8, 88.3),
    "RoBERTa-H": (60.9, 84.9, 92.5),
    "WARP": (63.5, 91.1, 92.9),
    "Distilling": (61.9, 89.0, 92.5),
    "DistilBERT-F": (16.6, 87.8, 90.6),
    "BERT-F": (14.9, 65.2, 38.9),
    "RoBERTa-F": (27.7, 60.8, 38.9),
}
MOST_SEEDS = 10


def values(results, run, task, key="f1", seeds=MOST_SEEDS):
    return [results[each][key] for each in repeat([run], seeds, [task]) if key in results.get(each, ())]


def cell(numbers):
    if len(numbers) > 1:
        return f"{mean(numbers):.1f} ± {stdev(numbers):.1f}"
    return f"{numbers[0]:.1f}" if numbers else "not run"


def print_table(title, header, rows):
    print(f"\n{title}\n\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |")


def report(results, budget):
    def scores(run, key="f1"):
        return [cell(values(results, run, task, key)) for task in TASKS]

    def parameters(run):
        counts = values(results, run, "spam", "parameters")
        return f"{round(mean(counts)):,}" if counts else ""

    def case_study(run, task):
        answers = values(results, run, task, "case_study")
        return f"{sum(answer in TASKS[task] for answer in answers)} of {len(answers)}"

    methods = LINEAR | TABLE
    print_table(
        "Table 2: macro F1 at 10 shots",
        ["Method", *TASKS, "Paper", "Seeds", "Trained parameters (spam)"],
        [
            [
                name,
                *scores(run),
                " / ".join(map(str, PAPER.get(name.partition(",")[0], ()))),
                len(values(results, run, "spam")),
                parameters(run),
            ]
            for name, run in methods.items()
        ],
    )
    rationales = {"good": HIDDEN, "weak": WEAK}
    print_table(
        "Rationales, half hidden", ["Rationales", *TASKS], [[name, *scores(run)] for name, run in rationales.items()]
    )
    print_table("Validation", ["Recipe", *TASKS], [[name, *scores(run)] for name, run in CANDIDATES.items()])
    print_table(
        "DualLM's forms, on validation", ["Form", *TASKS], [[name, *scores(run)] for name, run in FORMS.items()]
    )
    buried = {name: run for name, run in (CANDIDATES | LINEAR).items() if run.method == "blend"}
    print_table(
        "Buried lures found, %",
        ["Recipe", "Padding", *TASKS],
        [[name, size, *scores(run, f"found_behind_{size}")] for name, run in buried.items() for size in PADDINGS],
    )
    cases = {
        "DistilBERT-H": HEAD,
        "Distilling": TABLE["Distilling"],
        "DualLM-DistilBERT": DUALLM,
        "Blend": LINEAR["Blend"],
    }
    print_table(
        "Table 3: seeds that call the case study harmful",
        ["Method", *TASKS],
        [[name, *(case_study(run, task) for task in TASKS)] for name, run in cases.items()],
    )
    plot(results, budget)


def plot(results, budget):
    def series(runs, seeds=budget.other_seeds):
        measured = {key: values(results, run, "spam", seeds=seeds) for key, run in runs.items()}
        return [key for key in runs if measured[key]], [mean(each) for each in measured.values() if each]

    matplotlib.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    shots, perturbations, components = figure.subplots(1, 3)
    blend = {count: replace(LINEAR["Blend"], shots=count) for count in SHOTS}
    shots.plot(*series(SHOTS), "o-", label=f"DualLM, half hidden (seeds: {budget.other_seeds})")
    shots.plot(*series(blend, budget.linear_seeds), "s-", label=f"Blend (seeds: {budget.linear_seeds})")
    shots.set(title="(a) Shots", xlabel="mails a class", ylabel="macro F1, spam task", xticks=list(SHOTS))
    shots.legend(frameon=False, loc="lower right")
    perturbations.plot(*series(PERTURBATIONS), "o-")
    perturbations.set(
        title="(b) Perturbations, half hidden", xlabel="t", xticks=list(PERTURBATIONS), ylim=shots.get_ylim()
    )
    components.bar_label(components.barh(*series(COMPONENTS)), fmt="%.1f", padding=2)
    components.set(title="(c) Components", xlabel="macro F1", xlim=(0, 100))
    components.invert_yaxis()
    PLOT.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PLOT, dpi=110)
