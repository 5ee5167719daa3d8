"""AI2TALE's study: tuning, the paper's Tables 1 and 3, ablations, E1D beside EBERT, and what makes the lure win.

    python benchmarks/study.py CORPUS --work DIR --jobs 8
    python benchmarks/study.py CORPUS --work DIR --rows "" --sections tuning methods   # a corpus with no `paper` column

CORPUS holds the tables train, validation and test, and for lures modern-train and modern-test. Each finished run is a
line of DIR/results.jsonl; the same command resumes, then prints the tables as Markdown.
"""

import argparse
import gc
import json
import multiprocessing
import random
import statistics
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

import numpy as np
from study_mail import Corpus, controls, measure, measure_model
from study_plan import SECTIONS

from lurelens.train.pretrained import best_device
from lurelens.train.selector.inputs import to_inputs
from lurelens.train.selector.options import choose_options
from lurelens.train.selector.trainer import Trainer, encoder_maker
from lurelens.train.weighting import assign_folds

WHOLE_MAIL = 10_000  # sentences
HALVES = 2  # of modern-train: each is measured by a network that learnt from the other
corpus = None  # set before the workers are forked


def options_of(run):
    settings = dict(run["settings"])
    return choose_options(settings.pop("method", "ai2tale"), settings)


def training_mail(run):
    if run["data"] == "today":
        recent = [replace(example, is_validation=True) for example in corpus.examples("modern-train")]
        return [*corpus.examples("train"), *corpus.examples("validation"), *corpus.examples("written"), *recent]
    return sample("paper-train", run["mails"])


def sample(name, count):
    examples = corpus.examples(name)
    return random.Random(0).sample(examples, min(count, len(examples))) if count else examples


def encoder_for(run):
    options = options_of(run)
    kind = Path(options.word_vectors or options.encoder).name
    return corpus.kept(f"{kind}-{run['data']}-{run['mails']}", lambda: encoder_maker(training_mail(run), options))


def whole_mails(network, examples):
    return to_inputs(examples, network.encoder, replace(network.head.options, sentences=WHOLE_MAIL))


def measure_controls(network, examples):
    """The network's classifier reads the sentence that each control chooses."""
    alone = [replace(example, sentences=[sentence]) for example in examples for sentence in example.sentences]
    logits, _ = network.predict(whole_mails(network, alone), 1024)
    says = np.split(logits >= 0, np.cumsum([len(example.sentences) for example in examples])[:-1])
    chosen = [controls(example.sentences, network.encoder) for example in examples]
    return {
        name: measure(
            examples,
            [choices[name] for choices in chosen],
            [np.dot(choices[name] * 1.0, said) for choices, said in zip(chosen, says, strict=True)],
        )
        for name in chosen[0]
    }


def perform(run):
    started = time.process_time()
    examples, options = training_mail(run), options_of(run)
    trainer = Trainer(examples, options, encoder_for(run))
    gc.freeze()  # or the collector walks the whole corpus again and again
    if run["data"] == "today":
        halves = np.where([example.is_validation for example in examples], assign_folds(examples, HALVES), -1)
        held_out, logits, weights = [], [], []
        for half in range(HALVES):
            network, unseen = trainer.fit(halves != half), [examples[row] for row in np.flatnonzero(halves == half)]
            answers = network.predict(whole_mails(network, unseen))
            held_out, logits, weights = held_out + unseen, [*logits, *answers[0]], weights + answers[1]
        found = {"modern-train": measure_model(held_out, np.array(logits), weights)}
    else:
        validation = sample("paper-validation", run.get("validation_mails"))
        network, found = trainer.fit(validation=validation), {}
        network.to(best_device())
        for name in filter(corpus.table, run["on"]):
            unseen = validation if name == "paper-validation" else corpus.examples(name)
            found[name] = measure_model(unseen, *network.predict(whole_mails(network, unseen)))
            if (run["section"], run["name"]) in (("methods", "ai2tale"), ("levers", "on the paper's mail")):
                found[name]["controls"] = measure_controls(network, unseen)
    return run | found | {"cpu_seconds": round(time.process_time() - started)}


def print_tables(results):
    tables = defaultdict(lambda: defaultdict(list))
    for result in results:
        is_trial = result["section"].endswith("tuning")
        name = f"{result['name']} {result['settings']}" if is_trial else result["name"]
        for split in filter(result.__contains__, result["on"]):
            measures = dict(result[split])
            for control, found in measures.pop("controls", {}).items():
                tables[result["section"], split][control].append(found)
            tables[result["section"], split][name].append(measures)
    for (section, split), rows in tables.items():
        columns = list(dict.fromkeys(column for runs in rows.values() for column in runs[0]))
        print(f"\n{section}, on {split}\n\n| | Runs | {' | '.join(columns)} |\n|---{'|--:' * (len(columns) + 1)}|")
        for name, runs in sorted(rows.items()):
            cells = [spread([100 * run[column] for run in runs if column in run]) for column in columns]
            print(f"| {name} | {len(runs)} | {' | '.join(cells)} |")


def spread(values):
    if len(values) < 2:
        return "".join(f"{value:.2f}" for value in values)
    return f"{statistics.mean(values):.2f} ± {statistics.stdev(values):.2f}"


def read_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--rows", default="paper=true", help="the rows of train, validation and test to use")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="processes; give each one thread, by OMP_NUM_THREADS=1")
    parser.add_argument("--sections", nargs="*", choices=SECTIONS, default=SECTIONS, help="with none, only print")
    parser.add_argument("--only", nargs="+", metavar="ROW", help="the rows to run, such as EBERT")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--word-vectors", default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    return parser.parse_args()


def main():
    global corpus
    arguments = read_arguments()
    arguments.work.mkdir(parents=True, exist_ok=True)
    corpus = Corpus(arguments.corpus, arguments.work, arguments.rows)
    log = arguments.work / "results.jsonl"
    results = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    for section in arguments.sections:
        runs = [{"section": section, **run} for run in SECTIONS[section](results, arguments)]
        runs = [run for run in runs if not any(run.items() <= result.items() for result in results)]
        runs = [run for run in runs if not arguments.only or run["name"] in arguments.only]
        for run in runs:  # what the workers share
            training_mail(run)
            for name in filter(corpus.table, ("paper-validation", *run["on"])):
                corpus.examples(name)
        # In a worker too, since a process that has used a GPU cannot fork.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            list(pool.map(prepare, runs))
        with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("fork")) as pool:
            for future in as_completed([pool.submit(perform, run) for run in runs]):
                results.append(future.result())
                with log.open("a") as stream:
                    print(json.dumps(results[-1]), file=stream)
    print_tables(results)


def prepare(run):
    encoder_for(run)


if __name__ == "__main__":
    main()
