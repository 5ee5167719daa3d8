"""The bundled model's answers on the examples. They change only with the model, or on purpose."""

import json
from pathlib import Path

import pytest
from mailing import EXAMPLES

REFERENCE = json.loads(Path(__file__).with_name("reference_scores.json").read_text("utf-8"))


def test_every_example_has_a_reference():
    assert sorted(REFERENCE) == sorted(path.name for path in EXAMPLES.glob("*.eml"))


@pytest.mark.parametrize("name", REFERENCE)
def test_reference_scores(bundled, name):
    raw, expected = (EXAMPLES / name).read_bytes(), REFERENCE[name]
    report = bundled.scan(raw)
    assert (report.verdict, report.evidence[0].text) == (expected["verdict"], expected["lure"])
    # The second reader's 8-bit sums differ a little between processors.
    assert {reason.code: reason.weight for reason in report.reasons} == pytest.approx(expected["reasons"], abs=0.1)
    assert report.score == pytest.approx(expected["score"], abs=0.01)
    pasted = bundled.scan(report.text)  # its words are not limited, and always read twice
    assert next(r.weight for r in pasted.reasons if r.code == "words") == pytest.approx(
        expected["pasted_words"], abs=0.1
    )
