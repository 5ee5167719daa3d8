import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import HONEST, LURE, PHISH, lurelens, write_table

from lurelens.data.lures import is_hit
from lurelens.evaluate import measures


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=40))
def test_measures_agree_with_scikit_learn(rows):
    metrics = pytest.importorskip("sklearn.metrics", reason="needs the train extra")
    labels, scores = map(np.array, zip(*rows, (True, 3), (False, 2), strict=True))
    assert measures.auc(labels, scores) == pytest.approx(metrics.roc_auc_score(labels, scores))
    assert measures.f1(labels, scores > 2) == pytest.approx(metrics.f1_score(labels, scores > 2))
    assert measures.macro_f1(labels, scores > 2) == pytest.approx(metrics.f1_score(labels, scores > 2, average="macro"))
    assert measures.recall_at_1_percent(labels, scores) == np.mean(scores[labels] > scores[~labels].max())


def test_wilson_interval():
    measure = measures.share([True] * 8 + [False] * 2)
    assert (measure.low, measure.high) == pytest.approx((0.490, 0.943), abs=1e-3)


def test_lure_hit_needs_half_of_the_word_pairs():
    assert is_hit("VERIFY your 2 password, friend", [LURE])
    assert not is_hit("Verify your other good friend", [LURE])
    assert not is_hit("Verify", [LURE])


@pytest.fixture
def data(tmp_path):
    rows = [
        {"id": 1, "label": "phishing", "text": PHISH, "lang": "en", "source": "a"},
        {"id": 2, "label": "phishing", "subject": "<script>x</script>", "text": HONEST, "lang": "en", "source": "b"},
        {"id": 3, "label": "benign", "text": HONEST, "lang": "de", "source": "b"},
        {"id": 4, "label": "Benign", "text": "", "lang": "de", "source": "b"},
    ]
    return write_table(tmp_path / "data.jsonl", rows)


def test_evaluate_counts_rightly(data, tmp_path):
    lures = write_table(tmp_path / "lures.jsonl", [{"id": 1, "lures": [LURE], "kind": "credential"}])
    results = json.loads(lurelens("evaluate", data, "--lures", lures, "--format", "json").stdout)
    assert (results["mails"], results["unreadable"]) == (4, 1)
    assert [results["overall"][name]["value"] for name in ("accuracy", "fpr", "fnr")] == [0.75, 0, 0.5]
    assert results["by"]["source"]["a"]["phishing_recall"]["value"] == 1
    assert results["by"]["lang"]["de"]["flagged_recall"] is None
    assert [results["sentence"][choice]["lure_hit"]["value"] for choice in ("top", "first")] == [1, 0]


def test_text_and_page(data):
    assert "75.00" in lurelens("evaluate", data).stdout.decode()
    page = lurelens("evaluate", data, "--format", "html").stdout.decode()
    assert all(words in page for words in ("ROC", "Calibration", "Worst misses", "&lt;script&gt;"))
    assert "<script" not in page
