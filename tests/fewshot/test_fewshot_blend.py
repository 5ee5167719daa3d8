"""The default recipe: unlabelled mail, and its model for other languages."""

from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("transformers")
from scipy import sparse
from sklearn.linear_model import Ridge

from lurelens.model.folder import open_folder
from lurelens.train.fewshot import blend, run
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.fewshot.self_training import RIDGE, fit_with_guesses, held_out_scores
from lurelens.train.fewshot.shots import draw_unlabelled


def points(rng, count, distance):
    """Two classes in 100 dimensions, that far apart."""
    labels = np.arange(count) % 2
    features = rng.normal(0, 0.1, (count, 100)) + (labels[:, None] - 0.5) * distance / 10
    return sparse.csr_array(features), labels


@pytest.mark.parametrize("seed", range(3))
def test_unlabelled_mail_sharpens_the_boundary(seed):
    rng = np.random.default_rng(seed)
    (features, labels), (test, truth) = points(rng, 300, 0.55), points(rng, 10_000, 0.55)

    def errors(rows):
        weights, bias, _ = fit_with_guesses(rows, labels[:10])
        return np.sum((test @ weights.T + bias).argmax(1) != truth)

    assert errors(features) < 0.7 * errors(features[:10])


@pytest.mark.parametrize(("count", "distance", "used"), [(20, 1.0, 80), (20, 0.0, 0), (8, 1.0, 0)])
def test_guesses_are_used_only_where_the_shots_bear_them_out(count, distance, used):
    features, labels = points(np.random.default_rng(0), 100, distance)
    assert fit_with_guesses(features, labels[:count])[2] == used


@pytest.mark.parametrize(("odd_shots", "used"), [(2, 80), (3, 0)])
def test_guesses_need_nine_in_ten_of_the_held_out_shots_right(odd_shots, used):
    features, labels = points(np.random.default_rng(0), 100, 2.0)
    labels[:odd_shots] = 1 - labels[:odd_shots]
    assert fit_with_guesses(features, labels[:20])[2] == used


def test_a_rare_class_does_not_swallow_mail_that_no_shot_is_like():
    rng = np.random.default_rng(1)
    features, labels = points(rng, 140, 1.0)
    common = features[20::2]
    strangers = rng.normal(0, 0.1, (60, 100)) + 0.1 * (-1) ** np.arange(100)  # as far from one class as from the other
    rows = sparse.csr_array(sparse.vstack([features[:20], common, sparse.csr_array(strangers)]))
    weights, bias, used = fit_with_guesses(rows, labels[:20])
    assert used == 0
    assert (strangers @ weights.T + bias).argmax(1).mean() < 0.5


def test_a_row_is_scored_by_a_ridge_regression_that_never_saw_it():
    rng = np.random.default_rng(0)
    features, labels, importance = rng.normal(size=(9, 5)), np.arange(8) % 3, rng.uniform(0.2, 1, 8)
    scores = held_out_scores(features @ features.T, np.arange(8), labels, importance)
    for row in range(9):
        kept = np.arange(8) != row
        ridge = Ridge(RIDGE).fit(features[:8][kept], np.eye(3)[labels[kept]], importance[kept])
        np.testing.assert_allclose(scores[row], ridge.predict(features[[row]])[0], atol=1e-8)


def test_the_unlabelled_draw_sees_no_label_and_no_excluded_mail(write_mails):
    mails = write_mails(10)
    drawn = draw_unlabelled(mails, mails[:5], 12, 0)
    assert len(drawn) == 12
    assert not any(mail.sentences in drawn for mail in mails[:5])
    assert drawn == draw_unlabelled([replace(mail, label="any") for mail in reversed(mails)], mails[:5], 12, 0)


def translate(mail):
    return replace(mail, sentences=[sentence[-2::-1] + "." for sentence in mail.sentences])


@pytest.fixture(scope="module")
def train(tiny, tmp_path_factory):
    """With one tiny encoder for both parts, whose vocabulary is the English."""
    exported = run.export_encoder(tiny["distilbert"], blend.ENGLISH.depths)

    def train(mails):
        out = tmp_path_factory.mktemp("blend")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(run, "export_encoder", lambda *_: exported)
            run.train_fewshot(mails, out, FewShotOptions(shots=8, harmful=["login"]))
        return open_folder(out)

    return train


def test_each_mail_goes_to_the_part_for_its_language(train, write_mails):
    english, foreign = write_mails(8), list(map(translate, write_mails(8)))
    folder = train(
        [mail for index, mail in enumerate(english) if index % 8 < 5] + foreign[5:8] + foreign[13:16] + foreign[21:]
    )
    assert "english-weights.npz" in folder.settings.files
    model = folder.load_text_model()
    unseen = write_mails(2, seed=1)
    assert [judged.category for judged in model.judge([mail.sentences for mail in unseen])] == [m.label for m in unseen]
    assert model.others.cache_info().currsize == 0
    judged = model.judge([translate(mail).sentences for mail in unseen])
    assert [one.category for one in judged] == [mail.label for mail in unseen]


def test_shots_in_other_languages_get_no_english_part_and_learn_from_the_undrawn(train, write_mails):
    folder = train(list(map(translate, write_mails(10))))
    assert not any(name.startswith("english-") for name in folder.settings.files)
    assert folder.settings.options["training"]["mails used without their labels"] == 6
