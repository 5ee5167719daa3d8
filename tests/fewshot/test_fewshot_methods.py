from dataclasses import replace

import pytest

pytest.importorskip("transformers")
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lurelens.errors import LurelensError
from lurelens.train.fewshot.duallm import alignment_loss, pool_rationales
from lurelens.train.fewshot.loop import build_network, fit_network, macro_f1, make_shots
from lurelens.train.fewshot.network import BATCH, batches, label_loss
from lurelens.train.fewshot.options import FewShotOptions

CLASSES = ["invoice", "login", "work"]
HEAD = 32 * 3 + 3


def prepare(method, encoder, mails, **options):
    network = build_network(CLASSES, FewShotOptions(method, encoder=encoder, **{"epochs": 3, **options}))
    return network, make_shots(network, mails, [mail.columns["rationale"] for mail in mails])


def trained(method, encoder, mails, **options):
    network, shots = prepare(method, encoder, mails, **options)
    before = {name: value.clone() for name, value in network.named_parameters()}
    fit_network(network, shots)
    return network, {name for name, value in network.named_parameters() if not torch.equal(value, before[name])}


def score(network, mails):
    return macro_f1(mails, network.predict([network.encode(mail.sentences) for mail in mails]))


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
@pytest.mark.parametrize(("method", "own"), [("head", []), ("duallm", ["perturbations"]), ("warp", ["prompts"])])
def test_frozen_methods_train_their_own_parameters_alone(tiny, write_mails, family, method, own):
    network, changed = trained(method, tiny[family], write_mails(3))
    assert changed == {"head.weight", "head.bias", *own}
    assert network.trained_parameters() == HEAD + len(own) * 10 * 32


@pytest.mark.parametrize(("method", "family"), [("finetune", "bert"), ("distill", "t5")])
def test_full_methods_train_the_whole_model(tiny, write_mails, method, family):
    assert len(trained(method, tiny[family], write_mails(3))[1]) > 15


@pytest.mark.parametrize(
    ("method", "family", "options"),
    [
        ("head", "bert", {}),
        ("duallm", "bert", {"learning_rate": 1e-3}),
        ("finetune", "bert", {}),
        ("warp", "lively", {"learning_rate": 0.03, "epochs": 100}),  # random weights know no label words
        ("distill", "t5", {"learning_rate": 0.01}),
    ],
)
def test_training_lowers_the_loss_and_carries_over_to_other_mail(tiny, write_mails, method, family, options):
    network, shots = prepare(method, tiny[family], write_mails(10), **{"epochs": 40, **options})

    def loss():  # not the network's own, whose sign is under test
        scores = network.likelihoods if method == "distill" else network.logits  # before its readout
        return label_loss(scores([shot.mail for shot in shots]), shots).item()

    before = loss()
    fit_network(network, shots)
    assert loss() < 0.7 * before
    assert score(network, write_mails(10, seed=1)) > 0.8


def test_duallms_steps_bring_mails_nearer_their_rationales(tiny, write_mails):
    def gap(alignment):
        network, shots = prepare("duallm", tiny["bert"], write_mails(4), epochs=20, alignment=alignment)
        guided = network.states([torch.cat([shot.rationale, shot.mail]) for shot in shots])
        targets = pool_rationales(guided, [len(shot.rationale) for shot in shots])
        fit_network(network, shots)
        return alignment_loss(network.summaries(shots), targets, centred=True).item()

    assert gap(10) < gap(0)


def test_a_seed_repeats_a_run_and_rationales_change_it(tiny, write_mails):
    mails = write_mails(4)
    other = [replace(mail, columns={"rationale": "team"}) for mail in mails]
    first, again, changed = (trained("duallm", tiny["bert"], each)[0].perturbations for each in (mails, mails, other))
    assert torch.equal(first, again)
    assert not torch.equal(first, changed)


@pytest.mark.parametrize("explained", [0, 1, 5])
@pytest.mark.parametrize("dropout", [0, 0.5, 1])
def test_duallm_trains_when_few_mails_have_a_rationale(tiny, write_mails, explained, dropout):
    mails = write_mails(15)  # more than one batch
    mails[explained:] = [replace(mail, columns={"rationale": ""}) for mail in mails[explained:]]
    network, changed = trained("duallm", tiny["bert"], mails, rationale_dropout=dropout)
    assert "perturbations" in changed
    assert network.perturbations.isfinite().all()


def test_validation_keeps_the_best_epoch(tiny, write_mails, monkeypatch):
    mails = write_mails(4)
    after_two = trained("duallm", tiny["bert"], mails, epochs=2)[0]
    scores = iter([0.5, 0.9, 0.6])
    monkeypatch.setattr("lurelens.train.fewshot.loop.macro_f1", lambda *_: next(scores))
    chosen = trained("duallm", tiny["bert"], mails, validation=mails[:1], epochs=3)[0]
    torch.testing.assert_close(chosen.state_dict(), after_two.state_dict())


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 300))
def test_batches_hold_everything_and_none_is_a_small_remainder(count):
    split = batches(list(range(count)))
    assert [item for batch in split for item in batch] == list(range(count))
    assert all(min(count, BATCH // 2) <= len(batch) <= BATCH for batch in split)


def test_unfit_encoders_are_named(tiny, tmp_path):
    for method, options, cause in [
        ("duallm", {"encoder": str(tmp_path)}, "cannot load the model"),
        ("distill", {"encoder": tiny["bert"]}, "cannot load the model"),
        ("duallm", {"encoder": tiny["t5"]}, "not an encoder like"),
        ("duallm", {"encoder": tiny["bert"], "max_tokens": 500}, "lower max_tokens"),
    ]:
        with pytest.raises(LurelensError, match=cause):
            build_network(CLASSES, FewShotOptions(method, **options))
