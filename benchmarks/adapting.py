"""Adapting on half of the honest mail of some data: false warnings on the other half, and what recall it costs.

python benchmarks/adapting.py CORPUS/modern-test.parquet CORPUS/wild.parquet [--model DIR]
"""

import argparse

from lurelens.data.examples import read_examples
from lurelens.data.labels import is_harmful
from lurelens.model.folder import open_folder
from lurelens.train.adapt.adapter import Adapter
from lurelens.train.adapt.run import copied_by_a_stranger, is_flagged


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    examples = read_examples(arguments.data)
    honest = [example for example in examples if not is_harmful(example.label)]
    adapter = Adapter(open_folder(arguments.model))
    adapted = adapter.adapt(honest[::2])
    print("| Flagged | Mails | Before | After |\n|---|--:|--:|--:|")
    for name, mails in {
        "The honest mail that it adapted to": honest[::2],
        "The other honest mail": honest[1::2],
        "Strangers' copies of the first": list(map(copied_by_a_stranger, honest[::2])),
        "Phishing": [example for example in examples if is_harmful(example.label)],
    }.items():
        before, after = (sum(is_flagged(judge, mail) for mail in mails) for judge in (adapter.base, adapted))
        print(f"| {name} | {len(mails)} | {before} | {after} |")


if __name__ == "__main__":
    main()
