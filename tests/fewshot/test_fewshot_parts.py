from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lurelens.data.examples import Example
from lurelens.errors import LurelensError
from lurelens.model.fewshot.linear import LinearModel
from lurelens.model.fewshot.passages import PassageJudge, _heaviest_run
from lurelens.model.fewshot.views import CharacterView
from lurelens.model.subwords import Tokens
from lurelens.train.fewshot.shots import check_validation, choose_harmful, draw_examples

quick = settings(max_examples=60, derandomize=True, deadline=None)


class BlindEncoder:
    """Finds all text alike, and notes the first word of what it reads."""

    width = 1

    def __init__(self):
        self.passages = []

    def read(self, sentences):
        self.passages.append(sentences[0].split()[0])
        return np.ones((len(sentences), 1), np.float32)

    def vector(self, entries):
        return np.arange(1), np.ones(1)


@quick
@given(st.lists(st.integers(0, 50), min_size=1, max_size=20), st.integers(1, 40))
def test_passages_hold_every_token_once(lengths, size):
    tokens = Tokens(np.arange(sum(lengths)), np.cumsum([0, *lengths]))
    passages = tokens.passages(size)
    assert np.array_equal(np.concatenate(passages), tokens.ids)
    assert all(size / 2 < len(passage) <= size for passage in passages[:-1])
    assert len(passages[-1]) <= size
    assert [len(sentence) for sentence in tokens.sentences()] == lengths


@quick
@given(st.lists(st.integers(-9, 9), min_size=1, max_size=12))
def test_no_run_is_heavier_than_the_heaviest(values):
    start, stop = _heaviest_run(np.array(values))
    assert start < stop
    assert sum(values[start:stop]) == max(sum(values[a:b]) for a, b in combinations(range(len(values) + 1), 2))


@quick
@given(st.integers(1, 9), st.integers(0, 1000))
def test_category_and_verdict_agree(passages, seed):
    logits = np.random.default_rng(seed).normal(0, 2, (passages, 4))
    judged = PassageJudge(list("abcd"), ["b", "d"], 1.0).judge(lambda a, b: logits[a:b].mean(0), passages, np.ones(1))
    assert (judged.logit > 0) == (judged.category in "bd")


@pytest.mark.parametrize(("harm", "flagged"), [([0.5], False), ([1.5], True), ([0.8, 0.8, 0.8], True)])
def test_padding_hides_only_faint_passages(harm, flagged):
    logits = np.array([[0, value] for value in [-3] * 500 + harm + [-3]])
    judged = PassageJudge(["ham", "spam"], ["spam"], 1.0).judge(
        lambda a, b: logits[a:b].mean(0), len(logits), np.ones(1)
    )
    assert (judged.logit > 0) == flagged


@pytest.mark.parametrize(("padding", "flagged"), [(1, False), (8, True)])
def test_a_passage_needs_more_margin_when_little_is_left_out(padding, flagged):
    logits = np.array([[0, value] for value in [-3] * padding + [1.5]])
    judged = PassageJudge(["ham", "spam"], ["spam"], 1.0).judge(
        lambda a, b: logits[a:b].mean(0), len(logits), np.ones(1)
    )
    assert (judged.logit > 0) == flagged


def test_the_evidence_is_a_harmful_sentence_and_not_a_sign_off():
    sentences = [
        "Regards,",
        "Confirm your password today, or lose your mail.",
        "The office is closed for the holidays.",
    ]
    weights = PassageJudge(["ham", "spam"], ["spam"], 1.0).weigh(sentences, np.array([[0, 6], [0, 1], [0, -1]]))
    assert weights.argsort().tolist() == [0, 2, 1]


def test_a_sentence_counts_for_no_more_once_it_is_full():
    sentences = ["今すぐ確認" * 8, "word " * 90]
    weights = PassageJudge(["ham", "spam"], ["spam"], 1.0).weigh(sentences, np.array([[0, 4], [0, 0]]))
    assert weights == pytest.approx([1 / (1 + np.exp(-1)), 0.5])


def test_the_opening_counts_for_more_in_training_as_in_scanning():
    pytest.importorskip("sklearn")
    from lurelens.train.fewshot.linear import Recipe, fit_linear

    first, second = "verify password " * 30, "team lunch agenda " * 30
    mails = [Example([first, second], "spam", {}), Example([second, first], "ham", {})]
    blind = BlindEncoder()
    fitted = fit_linear(Recipe(1.0, "", ((1.0, 0.0),)), blind, mails, opening=0.3)
    judge = PassageJudge(["ham", "spam"], ["spam"], 1e9)
    model = LinearModel([CharacterView(fitted.idf), blind], fitted.weights, fitted.bias, 0.3, judge)
    spam, ham = model.judge([mail.sentences for mail in mails])
    assert spam.logit > 1
    assert ham.logit == pytest.approx(-spam.logit, abs=0.01)


def test_character_features_are_scikit_learns():
    text = pytest.importorskip("sklearn.feature_extraction.text")
    vectoriser = text.TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    vectoriser.fit(["Verify your account now", "a lunch at your desk"])
    view = CharacterView(dict(zip(vectoriser.get_feature_names_out(), vectoriser.idf_, strict=True)))
    columns, values = view.vector(view.read(["Your LUNCH account.", "your a"]))
    expected = vectoriser.transform(["Your LUNCH account. your a"])
    assert columns.tolist() == expected.indices.tolist()
    np.testing.assert_allclose(values, expected.data, rtol=1e-5)


def test_draws_are_balanced_nested_and_seeded(write_mails):
    mails = write_mails(12)
    few, more = draw_examples(mails, 3, 0), draw_examples(mails, 5, 0)
    assert set(Counter(mail.label for mail in few).values()) == {3}
    assert all(mail in more for mail in few)
    assert few == draw_examples(mails, 3, 0) != draw_examples(mails, 3, 1)


def test_mails_with_a_rationale_are_drawn_first():
    mails = [Example([str(number)], "ham", {"rationale": "why" if number == 7 else None}) for number in range(30)]
    assert draw_examples(mails, 1, 0) == [mails[7]]


def test_validation_leaves_out_the_shots(write_mails):
    mails = write_mails(4)
    assert len(check_validation(mails, draw_examples(mails, 3, 0))) == 3
    with pytest.raises(LurelensError, match="work"):
        check_validation(mails, mails[:8])


def test_harm_is_guessed_only_when_obvious():
    assert choose_harmful(["Ham", "Spam"], []) == ["Spam"]
    assert choose_harmful(["benign", "phishing"], []) == ["phishing"]
    assert choose_harmful(["0", "1"], []) == ["1"]
    for classes, named in [
        (["benign", "phishing", "spam"], []),
        (["phishing", "spam"], []),
        (["a", "b"], []),
        (["spam"], []),
        (["a", "b"], ["a", "b"]),
    ]:
        with pytest.raises(LurelensError):
            choose_harmful(classes, named)


def test_a_thrifty_encoder_reads_the_opening_and_the_worst_passages():
    judge = PassageJudge(["ham", "spam"], ["spam"], 0.5)
    weights = [np.array([[0, 3.0], [0, 1.0], [0, -1.0]]), np.zeros((1, 2))]
    views = [CharacterView({"win": 1.0, "pay": 1.0, "tea": 1.0}), BlindEncoder()]
    mail = [f"{word} " * 140 for word in ["tea", "tea", "pay", *["tea"] * 50, "win", "tea"]]
    [judged] = LinearModel(views, weights, np.zeros(2), 0.3, judge, encoded_passages=3).judge([mail])
    assert sorted(views[1].passages) == ["pay", "tea", "win"]
    assert judged.logit > 0
    assert judged.weights.argmax() == 53
