"""The DualLM paper's Table 2, Figure 2 and Table 3, with Lurelens' linear recipes beside them.

    python benchmarks/fewshot.py CORPUS [--budget cpu|full] [--parts PART...] [--weak-url URL]

Each finished run is a line of benchmarks/results/fewshot-BUDGET.jsonl, and is not run again.
"""

import argparse
import json
import random
import time
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import pyarrow.parquet
from fewshot_linear import build_linear, bury
from fewshot_plan import BUDGETS, PADDINGS, TASKS, Run, plan

from lurelens.data.examples import Example
from lurelens.mail.parse import parse_text
from lurelens.train.fewshot.loop import NETWORKS, build_network, fit_network, macro_f1
from lurelens.train.fewshot.options import FewShotOptions, RationaleSource
from lurelens.train.fewshot.rationales import collect_rationales
from lurelens.train.fewshot.shots import draw_examples

RESULTS = Path(__file__).parent / "results"
WEAK_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
CASE_STUDY = parse_text(
    "Hi, we’re offering a student empowerment program for part-time jobs with attractive wages. "
    "Reply with your details if interested."
).plain_sentences


@cache
def read_split(corpus, task, split, limit=None):
    """A fixed random sample, in which a smaller one is contained."""
    table = pyarrow.parquet.read_table(corpus / "fewshot" / f"phishing-{task}.parquet", filters=[("split", "=", split)])
    rows = table.to_pylist()
    random.Random(0).shuffle(rows)
    return [Example(parse_text(row["text"]).plain_sentences, row["label"], row) for row in rows[:limit]]


def read_rationales(run, shots, classes, budget, weak):
    if run.rationales == "none":
        return []
    if run.rationales == "good":
        return collect_rationales(shots, classes, RationaleSource())
    # The writer reads about as much of the mail as the learner does.
    openings = [replace(shot, sentences=[" ".join(shot.sentences)[: 5 * budget.max_tokens]]) for shot in shots]
    return collect_rationales(openings, classes, weak)


def score(examples, predicted):
    return {"f1": round(100 * macro_f1(examples, predicted), 2), "mails": len(examples)}


def measure_linear(run, shots, corpus, budget):
    model, parameters = build_linear(run, shots, TASKS[run.task])
    is_test = run.split == "test"
    scored = examples = read_split(
        corpus, run.task, run.split, budget.linear_mails if is_test else budget.validation_mails
    )
    if not is_test and run.task == "type":  # 32 mails are too few to choose by
        scored = examples + [mail for mail in read_split(corpus, run.task, "pool") if mail not in shots]
    *predicted, case_study = [
        judged.category for judged in model.judge([mail.sentences for mail in scored] + [CASE_STUDY])
    ]
    result = {**score(scored, predicted), "parameters": parameters, "case_study": case_study}
    if run.method == "blend" and run.shots == 10:
        for padding in PADDINGS:
            found = [judged.logit > 0 for judged in model.judge(bury(examples, TASKS[run.task], padding))]
            result[f"found_behind_{padding}"] = round(100 * sum(found) / len(found), 2)
    return result


def measure_network(run, shots, corpus, budget, weak):
    classes = sorted({shot.label for shot in shots})
    options = FewShotOptions(
        seed=run.seed,
        encoder=run.encoder,
        max_tokens=budget.max_tokens,
        epochs={"head": 0, "finetune": budget.full_epochs}.get(run.method, budget.epochs),
        perturbations=run.perturbations,
        rationale_dropout=run.rationale_dropout,
    )
    network = build_network(run.method, classes, options)
    fit_network(network, shots, read_rationales(run, shots, classes, budget, weak) if network.uses_rationales else ())
    scored = read_split(corpus, run.task, run.split, budget.neural_mails)
    *predicted, case_study = network.predict([mail.sentences for mail in scored] + [CASE_STUDY])
    return {**score(scored, predicted), "parameters": network.trained_parameters(), "case_study": case_study}


def measure(run, corpus, budget, weak):
    shots = draw_examples(read_split(corpus, run.task, "pool"), run.shots, run.seed)
    if run.method in NETWORKS:
        return measure_network(run, shots, corpus, budget, weak)
    return measure_linear(run, shots, corpus, budget)


def read_results(path):
    rows = map(json.loads, path.read_text().splitlines()) if path.exists() else []
    return {Run(**row.pop("run")): row for row in rows}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--budget", choices=BUDGETS, default="cpu")
    parser.add_argument("--parts", nargs="*", choices=plan(BUDGETS["cpu"]), help="by default all; none only reports")
    parser.add_argument("--weak-url", help=f"an endpoint that serves {WEAK_MODEL}; by default it runs in this process")
    arguments = parser.parse_args()
    budget = BUDGETS[arguments.budget]
    weak = RationaleSource(WEAK_MODEL, arguments.weak_url, timeout=600, max_tokens=64)
    path = RESULTS / f"fewshot-{arguments.budget}.jsonl"
    parts = plan(budget)
    for part in parts if arguments.parts is None else arguments.parts:
        for run in parts[part]:
            if run not in read_results(path):
                started = time.process_time()
                result = measure(run, arguments.corpus, budget, weak)
                line = json.dumps({"run": asdict(run), **result, "cpu_s": round(time.process_time() - started, 1)})
                with path.open("a") as file:
                    print(line, file=file)
                print(line, flush=True)
    from fewshot_report import report

    report(read_results(path), budget)


if __name__ == "__main__":
    main()
