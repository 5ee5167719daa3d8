"""Adapting on 20 honest mails of one source: false warnings on the rest of it, and what recall it costs.

python benchmarks/adapting.py CORPUS/wild.parquet [--model DIR]
"""

import argparse
import random
from collections import defaultdict

from lurelens.data.examples import read_examples
from lurelens.data.labels import is_harmful
from lurelens.model.folder import open_folder
from lurelens.train.phrases.adapt import Adapter

SHOTS = 20
SEEDS = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    examples = read_examples([arguments.data])
    adapter = Adapter(open_folder(arguments.model))
    phishing = [example for example in examples if is_harmful(example.label)]
    caught = adapter.count_flagged(adapter.base, phishing)
    sources = defaultdict(list)
    for example in examples:
        if not is_harmful(example.label):
            sources[example.columns["source"]].append(example)
    print("| Source | Other mails | Warnings before | After | Most recall lost, points |\n|---|--:|--:|--:|--:|")
    for source, mails in sorted(sources.items()):
        if len(mails) <= SHOTS or not adapter.count_flagged(adapter.base, mails):
            continue
        before = after = lost = 0
        for seed in range(SEEDS):
            shuffled = random.Random(seed).sample(mails, len(mails))
            model = adapter.adapt(shuffled[:SHOTS])
            before += adapter.count_flagged(adapter.base, shuffled[SHOTS:])
            after += adapter.count_flagged(model, shuffled[SHOTS:])
            lost = max(lost, caught - adapter.count_flagged(model, phishing))
        print(f"| {source} | {SEEDS} × {len(mails) - SHOTS} | {before} | {after} | {100 * lost / len(phishing):.1f} |")


if __name__ == "__main__":
    main()
