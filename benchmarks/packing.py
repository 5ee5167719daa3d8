"""Training time per epoch: packed batches against the same network padded to 100 sentences of 50 tokens.

python benchmarks/packing.py CORPUS/train.parquet
"""

import argparse
import random
import time

import numpy as np
import torch

from lurelens.data.examples import read_examples
from lurelens.model.selector.words import WordTokeniser
from lurelens.train.selector.encoders import E1D
from lurelens.train.selector.inputs import SelectorInput, to_inputs
from lurelens.train.selector.loop import fit
from lurelens.train.selector.methods.ai2tale import Method
from lurelens.train.selector.network import SelectorNetwork
from lurelens.train.selector.options import Options
from lurelens.train.selector.vocabulary import build_vocabulary

SENTENCES, TOKENS = 100, 50
TIMED_MAILS = 640


class PaddedE1D(E1D):
    def collate(self, rows):
        return {"ids": np.stack(rows), "lengths": np.full(len(rows), TOKENS)}

    def forward(self, ids, lengths):
        embedded = self.dropout(self.embedding(ids)).transpose(1, 2)
        return torch.conv1d(embedded, self.taps.permute(2, 1, 0), self.bias, padding=1).max(2).values.relu()


def pad(mail):
    rows = np.zeros((SENTENCES, TOKENS), np.int64)
    for row, ids in zip(rows, mail.rows, strict=False):
        row[: len(ids)] = ids[:TOKENS]
    return SelectorInput(list(rows), mail.label)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    examples = read_examples([parser.parse_args().data], ["paper=true"])
    tokeniser, options = WordTokeniser(build_vocabulary(examples)), Options(epochs=1)
    words = len(tokeniser.vocabulary)
    inputs = to_inputs(random.Random(0).sample(examples, TIMED_MAILS), E1D(tokeniser, words, options), options)
    runs = {"warm-up": (E1D, inputs), "packed": (E1D, inputs), "padded": (PaddedE1D, list(map(pad, inputs)))}
    for name, (encoder, data) in runs.items():
        network = SelectorNetwork(encoder(tokeniser, words, options), Method(150, options))
        started = time.process_time()
        fit(network, data, options)
        seconds = (time.process_time() - started) * len(examples) / TIMED_MAILS
        print(f"{name}: {seconds:.0f} s of CPU for an epoch of {len(examples):,} mails, from {TIMED_MAILS} timed")


if __name__ == "__main__":
    main()
