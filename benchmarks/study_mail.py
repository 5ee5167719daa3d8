"""The mail of AI2TALE's study, read once and kept in the work folder; and the measures of a chosen sentence."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np

from lurelens.data.examples import read_examples
from lurelens.data.lures import is_hit, lures_in, read_lures
from lurelens.evaluate.measures import auc
from lurelens.judge.judge import Judge
from lurelens.model.folder import open_folder
from lurelens.model.selector.lure_prior import lure_prior
from lurelens.signals.cues import find_cues
from lurelens.train.weighting import labels_of
from lurelens.train.written import written_examples


class Corpus:
    def __init__(self, folder, work, rows):
        self.folder, self.work = folder, work
        self.rows = [rows] if rows else []
        self.examples = cache(lambda name: self.kept(name, lambda: self._read(name)))

    def kept(self, name, make):
        path = self.work / f"{name}.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps(make()))
        return pickle.loads(path.read_bytes())

    def table(self, name):
        return next(self.folder.glob(f"{name.removeprefix('paper-')}*"), None)

    def _read(self, name):
        """The column `hits` says of each sentence whether it is a lure. Only the measures read it."""
        if name == "written":
            return [replace(example, message=None) for example in written_examples()]
        examples = read_examples([self.table(name)], self.rows * name.startswith("paper-"))
        lures = read_lures(path) if (path := self.folder / "lures.jsonl").exists() else {}
        for example in examples:
            columns, message = example.columns, example.message
            known = lures[columns["id"]].sentences if columns.get("id") in lures else lures_in(columns)
            hits = [is_hit(message.text[start:end], known) for start, end in message.spans] if known else None
            example.columns, example.message = {**columns, "hits": hits, "lures": None, "raw": None}, None
        if name == "paper-test":
            reader = self._reader()
            for example in examples:
                example.columns["read"] = np.array(reader.score_words([[one] for one in example.sentences])) >= 0.5
        return examples

    def _reader(self):
        """The independent classifier: the phrase model, on the same training mail and nothing else."""
        from lurelens.train.phrases.run import train_phrases

        if not (self.work / "reader" / "model.json").exists():
            train_phrases(read_examples([self.table("train")], self.rows), self.work / "reader", written=False)
        reader = Judge(open_folder(self.work / "reader"))
        # It reads single sentences, so it must not discount short texts.
        reader.text_model.parameters = replace(reader.text_model.parameters, brevity=0.0)
        return reader


def best(scores):
    return np.arange(len(scores)) == np.argmax(scores)


def controls(sentences, encoder):
    """Choices that need no network, as each sentence's chance."""
    sums = encoder.word_sums(encoder.tokenise(sentences)).cpu().numpy()
    return {
        "A random sentence": np.full(len(sentences), 1 / len(sentences)),
        "The first sentence": np.arange(len(sentences)) == 0,
        "The longest sentence": best(list(map(len, sentences))),
        "The most coverage": best(sums @ sums.sum(0) / (np.linalg.norm(sums, axis=1) + 1e-9)),
        "The lure prior alone": best(lure_prior(sentences)),
    }


def measure(examples, choices, answers):
    """`choices` has each sentence's chance of being chosen, and `answers` each mail's of being called phishing."""
    labels, answers = labels_of(examples), np.array(answers, float)
    missed, false = (1 - answers[labels]).sum(), answers[~labels].sum()
    phishing_f1, honest_f1 = (
        2 * right / (2 * right + missed + false) for right in (labels.sum() - missed, (~labels).sum() - false)
    )
    cues, read, hits = [], [], {True: [], False: []}
    for example, label, chances in zip(examples, labels, choices, strict=True):
        if label:
            cues.append(sum(chances[at] for at in chances.nonzero()[0] if find_cues(example.sentences[at])))
        if "read" in example.columns:
            read.append(np.dot(chances * 1.0, example.columns["read"] == label))
        if example.columns["hits"]:
            hits[example.columns.get("lang") == "en"].append(np.dot(chances * 1.0, example.columns["hits"]))
    shares = {"cognitive": cues, "reader": read, "lure_hit": hits[True] + hits[False]}
    shares |= {"lure_hit_english": hits[True], "lure_hit_other": hits[False]}
    measures = {
        "label_accuracy": 1 - (missed + false) / len(labels),
        "f1": phishing_f1,
        "macro_f1": (phishing_f1 + honest_f1) / 2,
        "fpr": false / (~labels).sum(),
        "fnr": missed / labels.sum(),
        **{name: np.mean(values) for name, values in shares.items() if values},
    }
    return {name: round(float(value), 5) for name, value in measures.items()}


def measure_model(examples, logits, weights):
    ranking = {"auc": round(auc(labels_of(examples), logits), 5)}
    return measure(examples, list(map(best, weights)), logits >= 0) | ranking
