"""AI2TALE's study: Tables 1 and 3, the ablations, the λ × σ × τ grid, a transformer encoder, and lure attempts.

    python benchmarks/study.py CORPUS --work DIR                  # CORPUS holds train, validation, test and wild tables
    python benchmarks/study.py CORPUS --work DIR --rows ""        # your own corpus, which has no `paper` column

Each finished run is a line of DIR/results.jsonl; the same command resumes, then prints the tables as Markdown.
"""

import argparse
import gc
import json
import random
import shutil
import statistics
import time
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

from lurelens import Scanner
from lurelens.data.examples import read_examples
from lurelens.data.labelled import read_labelled
from lurelens.data.lures import read_lures
from lurelens.evaluate.outcomes import judge_labelled
from lurelens.evaluate.summary import summarise
from lurelens.judge.judge import Judge
from lurelens.model.folder import open_folder
from lurelens.train.methods import PAPER_METHODS
from lurelens.train.selector.options import Options

ABLATIONS = {
    "no bottleneck": {"bottleneck": 0.0},
    "no random-mask step": {"random_mask": False},
    "neither": {"bottleneck": 0.0, "random_mask": False},
    "printed form": {"form": "printed"},
}
COLUMNS = {
    "label_accuracy": "Label-Accuracy",
    "cognitive_true_positive": "Cognitive-TP",
    "f1": "F1 (i)",
    "macro_f1": "F1 (ii)",
    "fpr": "FPR",
    "fnr": "FNR",
    "reader_accuracy": "Reader",
    "lure_hit": "Lure hit",
}


def plan(arguments):
    """Each run as (section, name, settings, training mails or None for all)."""
    for seed in range(arguments.seeds):
        yield from (("methods", method, {"method": method, "seed": seed}, None) for method in PAPER_METHODS)
    for seed in range(arguments.seeds):
        yield "lures", "with the lure prior", {"lure_prior": True, "seed": seed}, None
        yield "sizes", "1,000 mails", {"seed": seed}, 1000
        yield from (("ablations", name, {**change, "seed": seed}, None) for name, change in ABLATIONS.items())
    for weight, sigma, temperature in product((0.1, 0.01, 0.001), (0.1, 0.2, 0.3), (0.5, 1.0)):
        settings = {"bottleneck": weight, "sigma": sigma, "temperature": temperature}
        yield "grid", f"λ {weight}, σ {sigma}, τ {temperature}", settings, arguments.grid_mails
    for encoder in (arguments.encoder, "e1d"):
        short = {"epochs": 3, "batch_size": 16, "sentences": 20} if encoder != "e1d" else {"sentences": 20}
        yield "encoders", encoder, {"encoder": encoder, **short}, arguments.encoder_mails


class Study:
    def __init__(self, arguments):
        self.corpus, self.work = arguments.corpus, arguments.work
        self.rows = [arguments.rows] if arguments.rows else []
        self.lures = read_lures(path) if (path := self.corpus / "lures.jsonl").exists() else {}
        self.examples = cache(lambda split: read_examples([self.split(split)], self.rows))
        self.labelled = cache(lambda split: list(read_labelled([self.split(split)], self.rows * (split != "wild"))))

    def split(self, name):
        return next(self.corpus.glob(f"{name}*"), None)

    def reader(self):
        """The independent classifier: the phrase model, on the same training mail and nothing else."""
        from lurelens.train.phrases.run import train_phrases

        if not (self.work / "reader" / "model.json").exists():
            train_phrases(self.examples("train"), self.work / "reader", written=False)
        reader = Judge(open_folder(self.work / "reader"))
        # It reads single sentences, so it must not discount short texts.
        reader.text_model.parameters = replace(reader.text_model.parameters, brevity=0.0)
        return reader

    def measure(self, model, splits):
        scanner, judge = Scanner(model), Judge(open_folder(model))
        measured = {}
        for split in filter(self.split, splits):
            outcomes = list(judge_labelled(self.labelled(split), scanner, judge, self.lures, self.reader()))
            sentence = summarise(outcomes, "")["sentence"]
            measured[split] = {
                choice: {name: round(found[name].value, 5) for name in COLUMNS if found[name]}
                for choice, found in sentence.items()
            }
        return measured

    def run(self, section, settings, mails):
        from lurelens.train.selector.run import train_selector

        examples = self.examples("train")
        if mails and mails < len(examples):
            examples = random.Random(settings.get("seed", 0)).sample(examples, mails)
        validation = self.examples("validation")[: mails and mails // 4]
        gc.freeze()  # or the collector walks the whole corpus again and again
        started = time.process_time()
        train_selector(examples, self.work / "model", Options(**settings), validation)
        seconds = round(time.process_time() - started)
        splits = ("test",) if section in ("grid", "sizes", "encoders") else ("test", "wild")
        measured = self.measure(self.work / "model", splits)
        shutil.rmtree(self.work / "model")
        return {"cpu_seconds": seconds, **measured}


def print_tables(results):
    for section, split in product(dict.fromkeys(result["section"] for result in results), ("test", "wild")):
        rows = {}
        for result in results:
            if result["section"] == section and split in result:
                rows.setdefault(result["name"], []).append((result[split]["top"], result["cpu_seconds"]))
        for result in results:
            if result["name"] == "ai2tale" and section == "methods" and split in result:
                for control in ("random", "first"):
                    rows.setdefault(f"{control} sentence", []).append((result[split][control], 0))
        if rows:
            print(f"\n{section}, {split}\n\n| | Runs | {' | '.join(COLUMNS.values())} | CPU s |")
            print("|---" + "|--:" * (len(COLUMNS) + 2) + "|")
        for name, runs in rows.items():
            cells = [spread([100 * run[column] for run, _ in runs if column in run]) for column in COLUMNS]
            print(f"| {name} | {len(runs)} | {' | '.join(cells)} | {max(seconds for _, seconds in runs) or ''} |")


def spread(values):
    if len(values) < 2:
        return "".join(f"{value:.2f}" for value in values)
    return f"{statistics.mean(values):.2f} ± {statistics.stdev(values):.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--rows", default="paper=true", help="the rows of train, validation and test to use")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sections", nargs="*", help="methods, ablations, lures, sizes, grid, encoders; none: print")
    parser.add_argument("--grid-mails", type=int, default=3000)
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased")
    parser.add_argument("--encoder-mails", type=int, help="train the encoders on this many mails")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    log = arguments.work / "results.jsonl"
    results = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    study = Study(arguments)
    for section, name, settings, mails in plan(arguments):
        run = {"section": section, "name": name, "settings": settings, "mails": mails}
        is_wanted = arguments.sections is None or section in arguments.sections
        if is_wanted and not any(run.items() <= result.items() for result in results):
            results.append(run | study.run(section, settings, mails))
            with log.open("a") as stream:
                print(json.dumps(results[-1]), file=stream)
    print_tables(results)


if __name__ == "__main__":
    main()
