"""What AI2TALE is given beyond its paper: the guided form, word vectors, drawing mail by weight, and a fitted judge."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from planted import planted
from test_second_reader import encoder  # noqa: F401  (a fixture)

from lurelens import LurelensError, Scanner
from lurelens.data.examples import Example
from lurelens.model.folder import open_folder
from lurelens.train.selector.inputs import SelectorInput, chances, draw_epoch, to_inputs
from lurelens.train.selector.options import choose_options
from lurelens.train.selector.run import train_selector
from lurelens.train.selector.trainer import Trainer
from lurelens.train.selector.word_vectors import FrozenVectors

THINGS = "mailbox parcel invoice wallet account password refund licence".split()


def with_telling_footers(count, seed):
    """The footer tells the label without fail, and the lure only nearly. But the lure is what the mail is about."""
    generator = random.Random(seed)
    examples = []
    for number in range(count):
        is_phishing, thing = number % 2, generator.choice(THINGS)
        says_lure = is_phishing != (generator.random() < 0.1)
        ask = f"Your {thing} is {'locked so confirm' if says_lure else 'ready so enjoy'} your {thing} today"
        sentences = [f"The {thing}", "Hello", ask, "Helpdesk" if is_phishing else "Unsubscribe"]
        generator.shuffle(sentences)
        examples.append(Example(sentences, ("benign", "phishing")[is_phishing], {"place": sentences.index(ask)}))
    return examples


@pytest.mark.parametrize(("form", "least", "most"), [("noisy", 0, 0.3), ("guided", 0.8, 1)])
def test_only_the_guided_form_prefers_the_lure_to_a_telling_footer(form, least, most):
    options = choose_options("ai2tale", {"form": form, "epochs": 15})
    network = Trainer(with_telling_footers(640, 0), options).fit()
    unseen = with_telling_footers(100, 1)[1::2]
    _, weights = network.predict(to_inputs(unseen, network.encoder, options))
    found = [shares.argmax() == example.columns["place"] for shares, example in zip(weights, unseen, strict=True)]
    assert least <= np.mean(found) <= most


def test_sentence_labels_change_nothing():
    options = choose_options("ai2tale", {"form": "guided", "epochs": 1})
    marked = [
        replace(example, columns={"lures": example.sentences[:1] * (number % 3), "ask": "pay", "kind": "invoice"})
        for number, example in enumerate(planted(64))
    ]
    assert all(map(torch.equal, *(Trainer(mail, options).fit().parameters() for mail in (planted(64), marked))))


def test_frozen_word_vectors_and_a_fitted_judge_make_a_model_that_scans(encoder, tmp_path):  # noqa: F811
    settings = {"form": "guided", "word_vectors": str(encoder), "folds": 2, "epochs": 25, "batch_size": 16}
    settings |= {"coverage": 0}  # a planted lure shares nothing with its mail
    train_selector(planted(100), tmp_path, choose_options("ai2tale", settings), planted(40, seed=2))
    folder, scanner = open_folder(tmp_path), Scanner(tmp_path)
    assert set(folder.settings.files) == {"encoder.onnx", "head.onnx", "pieces.model"}
    assert folder.settings.options["training"]["word_vectors"] == encoder.name
    assert "| Phishing | validation | 20 |" in (tmp_path / "README.md").read_text()
    assert not list(tmp_path.glob(".*"))
    unseen = planted(40, seed=1)
    flagged = [scanner.scan("\n\n".join(example.sentences)).flagged for example in unseen]
    assert np.mean(np.array(flagged) == [example.label == "phishing" for example in unseen]) >= 0.9


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("ai2tale", {"folds": 1}, "at least 2"),
        ("ai2tale", {"word_vectors": "a", "encoder": "b"}, "of the encoder e1d"),
        ("ai2tale", {"folds": 5}, "5 folds need as many mails of each label"),
    ],
)
def test_settings_that_cannot_work_are_refused(method, settings, message, tmp_path):
    with pytest.raises(LurelensError, match=message):
        train_selector(planted(6), tmp_path, choose_options(method, settings))


@given(st.lists(st.lists(st.floats(-9, 9, width=32), min_size=3, max_size=3), min_size=1, max_size=4))
def test_word_vectors_keep_seven_bits_of_each_row(rows):
    vectors = torch.tensor(rows)
    kept = FrozenVectors(vectors)(torch.arange(len(rows)))
    assert ((kept - vectors).abs() <= vectors.abs().amax(1, keepdim=True) / 250 + 1e-8).all()


def test_no_language_stands_for_a_label_and_validation_mail_gets_its_share():
    def mails(count, label, language):
        return [Example(["a"], label, {"lang": language, "source": language}) for _ in range(count)]

    leaning = mails(30, "phishing", "ja") + mails(2, "benign", "ja")
    drawn = chances(leaning + mails(5, "phishing", "en") + mails(60, "benign", "en"))
    japanese, english = (drawn[:30].sum(), drawn[30:32].sum()), (drawn[32:37].sum(), drawn[37:].sum())
    assert japanese[0] == pytest.approx(japanese[1])
    assert english[0] == pytest.approx(english[1])
    recent = [replace(example, is_validation=True) for example in planted(4)]
    assert chances(planted(96) + recent)[96:].sum() == pytest.approx(0.25)


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.integers(0, 99))
def test_splicing_appends_only_honest_sentences_and_keeps_labels(labels, seed):
    inputs = [SelectorInput([np.array([label])], label) for label in labels]
    drawn = draw_epoch(inputs, None, 1.0, np.random.default_rng(seed))
    appended = [] if all(labels) else [0]
    assert sorted([mail.label, *np.concatenate(mail.rows)] for mail in drawn) == [
        [label, label, *appended] for label in sorted(labels)
    ]
