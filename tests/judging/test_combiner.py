import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lurelens import Finding
from lurelens.judge.combiner import Combiner, SecondReading, load_combiner
from lurelens.model.folder import open_folder
from lurelens.signals.codes import CODES, Rule

BUNDLED = load_combiner(open_folder())
FLOORS = [name for name, code in CODES.items() if code.rule is Rule.FLOOR]
CREDITS = [name for name, code in CODES.items() if code.prior < 0]


def decide(combiner, words, *codes, is_text_only=False):
    return combiner.decide(words, combiner.weigh([Finding(code, "") for code in codes]), is_text_only)


def test_a_worked_sum():
    combiner = Combiner({"suspicious": 0.5, "phishing": 0.9}, 2.0, 1.0, {"form": 1.5, "auth_pass": -0.5}, base=-1.0)
    verdict, score, reasons = decide(combiner, combiner.words(0.5), "auth_pass", "form", "unread_content")
    assert (verdict, score) == ("suspicious", pytest.approx(1 / (1 + math.exp(-2))))
    assert [(r.code, r.weight, r.share) for r in reasons] == [
        ("words", 2, 0.5),
        ("form", 1.5, 0.375),
        ("auth_pass", -0.5, 0.125),
    ]


def test_words_are_limited_and_take_in_the_second_reader():
    combiner = Combiner({}, second=SecondReading(2.0, 0.5, 1.0, 0.1), words_limit=6)
    assert [
        combiner.words(1),
        combiner.words(1, 2),
    ] == [1, 4]
    assert [combiner.logit(20, {}), combiner.logit(-20, {}), combiner.logit(20, {}, is_text_only=True)] == [6, -6, 20]


def test_bare_text_has_its_own_base_and_threshold():
    combiner = Combiner({"suspicious": 0.5, "phishing": 0.99, "text_only": 0.8}, base=-2.0, base_text_only=0.5)
    assert [decide(combiner, 1.0, is_text_only=bare).verdict for bare in (True, False)] == ["phishing", "benign"]


@given(st.floats(-50, 50), st.sampled_from(FLOORS), st.sets(st.sampled_from([*CREDITS, "allowed"])))
def test_nothing_lowers_a_floor(text_score, floor, credits):
    for combiner in (BUNDLED, Combiner({"suspicious": 0.5, "phishing": 0.5})):
        verdict, score, _ = decide(combiner, combiner.words(text_score), floor, *credits)
        assert verdict != "benign"
        assert score >= combiner.thresholds["suspicious"]


def test_a_rule_that_overrides_is_among_the_reasons():
    reasons = decide(BUNDLED, -6.0, "risky_attachment").reasons
    assert [(reason.code, reason.rule) for reason in reasons] == [
        ("words", None),
        ("risky_attachment", "at least suspicious"),
    ]


def test_credit_outweighs_any_words_but_is_no_immunity():
    alarming = BUNDLED.words(100.0, 100.0)
    assert decide(BUNDLED, alarming).verdict != "benign"
    assert decide(BUNDLED, alarming, "sender_agrees").verdict == "benign"
    assert decide(BUNDLED, alarming, "sender_agrees", "disguised_text", "recipient_in_subject").verdict != "benign"


def test_in_a_model_of_format_1_credit_only_softens():
    stored = Combiner({"suspicious": 0.5, "phishing": 0.8}, findings={"sender_agrees": -5.0})
    assert [decide(stored, words, "sender_agrees").verdict for words in (1.0, 2.0)] == ["benign", "suspicious"]
    assert decide(stored, -1.0, "sender_without_site").score == decide(stored, -1.0).score
