"""The neural methods for fewshot.py. They train as `lurelens train` does, but nothing is loaded or tokenised twice."""

import random
from copy import deepcopy
from functools import cache

from fewshot_data import CASE_STUDY, read_shots, read_split, read_validation, score

from lurelens.train.fewshot.loop import build_network, encoder_name, fit_network, make_shots
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.pretrained import best_device, load_pretrained

_openings, _summaries = {}, {}


@cache
def load_once(name, **loading):
    model, tokenizer = load_pretrained(name, **loading)
    return model.to(best_device()), tokenizer


def load_copy(name, **loading):
    model, tokenizer = load_once(name, **loading)
    return deepcopy(model), tokenizer


def read_rationales(run, shots):
    rationales = [shot.columns["rationale"] for shot in shots]
    if run.rationales == "shuffled":
        random.Random(run.seed).shuffle(rationales)
    return [] if run.rationales == "none" else rationales


def remembering(states, encoder):
    """Under `head` the encoder's answers are the same for every seed."""

    def summaries(mails):
        key = (encoder, *(tuple(mail.tolist()) for mail in mails))
        if key not in _summaries:
            _summaries[key] = states(mails)[:, :1].clone()
        return _summaries[key]

    return summaries


def train_network(run, corpus):
    """A function from mails to their classes, and the number of trained parameters."""
    shots, _ = read_shots(corpus, run)
    options = FewShotOptions(run.method, seed=run.seed, encoder=run.encoder).with_settings(dict(run.settings))
    network = build_network(sorted({shot.label for shot in shots}), options, load_copy)
    if run.method == "head":
        network.states = remembering(network.states, encoder_name(options))
    fit_network(network, make_shots(network, shots, read_rationales(run, shots)))

    def opening(mail):
        key = (encoder_name(options), options.max_tokens, *mail.sentences)
        if key not in _openings:
            _openings[key] = network.encode(mail.sentences)
        return _openings[key]

    return lambda mails: network.predict(list(map(opening, mails))), network.trained_parameters()


def measure_network(run, corpus):
    predict, parameters = train_network(run, corpus)
    if run.is_tuning:
        return {"validation": score(read_validation(corpus, run), predict)}
    return {
        "test": score(read_split(corpus, run.task, "test", run.test_mails), predict),
        "case_study": predict([CASE_STUDY])[0],
        "parameters": parameters,
    }
