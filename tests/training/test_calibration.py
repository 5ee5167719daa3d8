"""The judge's weights and thresholds, on made-up scores whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from lurelens.signals.codes import CODES
from lurelens.train.calibrate import LEAST, MOST, RATES, HeldOut, calibrate, capped_weights
from lurelens.train.phrases.run import held_out_verdicts

COUNT = 6000


def made_up(seed=0):
    """Each score's log-odds are twice its value. A shortener triples the odds, and an address says nothing."""
    generator = np.random.default_rng(seed)
    labels = np.arange(COUNT) % 2 == 1
    text, reader = generator.normal(np.where(labels, 1, -1), 1, (2, COUNT))
    chances = {"link_shortener": np.where(labels, 0.3, 0.125), "link_ip_address": 0.2, "form": labels * 0.5}
    found = {code: generator.random(COUNT) < chance for code, chance in chances.items()}
    return HeldOut(
        labels=labels,
        weights=np.ones(COUNT),
        kinds=np.array(["validation"] * COUNT),
        text=text,
        reader=reader,
        codes=[{code for code in found if found[code][row]} for row in range(COUNT)],
        has_real_sender=np.ones(COUNT, bool),
        is_text_only=np.zeros(COUNT, bool),
    )


@pytest.fixture(scope="module")
def combiner():
    return calibrate(made_up())


def test_the_true_weights_are_found(combiner):
    assert (combiner.text, combiner.second.text, combiner.second.reader) == pytest.approx((2, 2, 2), abs=0.25)
    assert combiner.findings["link_shortener"] == pytest.approx(np.log(3), abs=0.35)


def test_a_weight_stays_within_reach_of_its_prior(combiner):
    assert combiner.findings["link_ip_address"] == LEAST * CODES["link_ip_address"].prior
    assert combiner.findings["form"] == MOST * CODES["form"].prior
    assert combiner.findings["qr_code"] == CODES["qr_code"].prior


def test_thresholds_give_their_rates_on_other_mail(combiner):
    other = made_up(seed=1)
    verdicts = held_out_verdicts(other, combiner)[~other.labels]
    flagged, phishing = RATES["validation"]
    assert np.mean(verdicts != "benign") == pytest.approx(flagged, abs=0.012)
    assert np.mean(verdicts == "phishing") == pytest.approx(phishing, abs=0.004)


def test_the_strictest_kind_of_honest_mail_decides(combiner):
    mail = made_up()
    is_template = np.arange(COUNT) % 10 == 0
    harder = replace(mail, kinds=np.where(is_template, "template", "validation"), text=mail.text + is_template)
    stricter = calibrate(harder)
    assert stricter.thresholds["suspicious"] > combiner.thresholds["suspicious"]
    assert np.mean(held_out_verdicts(harder, stricter)[is_template] != "benign") <= RATES["template"][0]


def test_the_first_pass_lets_next_to_no_phishing_by(combiner):
    mail = made_up(seed=1)
    first = [
        combiner.words(text) + combiner.base + sum(map(combiner.findings.get, codes))
        for text, codes in zip(mail.text, mail.codes, strict=True)
    ]
    is_read = expit(first) >= combiner.second.from_score
    assert np.mean(is_read[mail.labels & (held_out_verdicts(mail, combiner) != "benign")]) > 0.98
    assert not is_read.all()


def test_no_name_counts_for_more_than_the_cap():
    assert capped_weights(["a"] * 4 + ["b"], 2).tolist() == [0.5] * 4 + [1]
