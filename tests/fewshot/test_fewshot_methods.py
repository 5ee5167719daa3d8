from dataclasses import replace

import pytest

pytest.importorskip("transformers")
import torch

from lurelens.errors import LurelensError
from lurelens.train.fewshot.loop import build_network, fit_network, macro_f1
from lurelens.train.fewshot.network import ClassifierInput
from lurelens.train.fewshot.options import FewShotOptions

CLASSES = ["invoice", "login", "work"]
HEAD = 32 * 3 + 3


def trained(method, encoder, mails, **options):
    network = build_network(method, CLASSES, FewShotOptions(method, encoder=encoder, **{"epochs": 2, **options}))
    before = {name: value.clone() for name, value in network.named_parameters()}
    fit_network(network, mails, [mail.columns["rationale"] for mail in mails])
    return network, {name for name, value in network.named_parameters() if not torch.equal(value, before[name])}


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
@pytest.mark.parametrize(("method", "own"), [("head", []), ("duallm", ["perturbations"]), ("warp", ["prompts"])])
def test_frozen_methods_learn_by_their_own_parameters_alone(tiny, write_mails, family, method, own):
    network, changed = trained(method, tiny[family], write_mails(6))
    assert changed == {"head.linear.weight", "head.linear.bias", *own}
    assert network.trained_parameters() == HEAD + len(own) * 10 * 32
    unseen = write_mails(8, seed=1)
    assert macro_f1(unseen, network.predict([mail.sentences for mail in unseen])) > 0.85


@pytest.mark.parametrize(("method", "family"), [("finetune", "bert"), ("distill", "t5")])
def test_full_methods_train_the_whole_model(tiny, write_mails, method, family):
    network, changed = trained(method, tiny[family], write_mails(6), epochs=6)
    assert len(changed) > 15
    unseen = write_mails(8, seed=1)
    assert macro_f1(unseen, network.predict([mail.sentences for mail in unseen])) > 0.7


def test_duallm_loss_is_the_papers(tiny):
    options = FewShotOptions("duallm", encoder=tiny["bert"], perturbations=3)
    network = build_network("duallm", CLASSES, options)
    shots = [
        ClassifierInput(torch.tensor([9, 10, 11]), torch.tensor([12, 6]), 0),
        ClassifierInput(torch.tensor([20]), torch.tensor([8]), 2),
    ]
    expected = 0
    for shot in shots:
        embed = network.encoder.embed
        vectors = torch.cat([embed([2]), embed(shot.rationale), embed(shot.mail), network.perturbations, embed([3])])
        states = network.encoder.model(inputs_embeds=vectors[None])[0][0]
        gap = states[0] - states[1 : 1 + len(shot.rationale)].amax(0)
        expected += -network.head(states[0]).log_softmax(0)[shot.label] + 0.5 * gap.square().mean()
    assert network.loss(shots).item() == pytest.approx(expected.item() / 2, rel=1e-4)


def test_hiding_rationales_changes_what_is_learnt(tiny, write_mails):
    mails = write_mails(6)
    shown, hidden = (trained("duallm", tiny["bert"], mails, rationale_dropout=share)[0] for share in (0, 0.5))
    assert not torch.equal(shown.perturbations, hidden.perturbations)
    assert macro_f1(mails, hidden.predict([mail.sentences for mail in mails])) > 0.85


def test_a_seed_repeats_a_run_and_rationales_change_it(tiny, write_mails):
    mails = write_mails(4)
    other = [replace(mail, columns={"rationale": "team"}) for mail in mails]
    first, again, changed = (trained("duallm", tiny["bert"], each)[0].perturbations for each in (mails, mails, other))
    assert torch.equal(first, again)
    assert not torch.equal(first, changed)


def test_validation_keeps_the_best_epoch(tiny, write_mails, monkeypatch):
    mails = write_mails(4)
    after_two = trained("duallm", tiny["bert"], mails, validation=mails[:1], epochs=2)[0]
    scores = iter([0.5, 0.9, 0.6])
    monkeypatch.setattr("lurelens.train.fewshot.loop.macro_f1", lambda *_: next(scores))
    chosen = trained("duallm", tiny["bert"], mails, validation=mails[:1], epochs=3)[0]
    torch.testing.assert_close(chosen.trained_state(), after_two.trained_state())


def test_unfit_encoders_are_named(tiny, tmp_path):
    for method, options, cause in [
        ("duallm", {"encoder": str(tmp_path)}, "cannot load the model"),
        ("distill", {"encoder": tiny["bert"]}, "cannot load the model"),
        ("duallm", {"encoder": tiny["t5"]}, "not an encoder like"),
        ("duallm", {"encoder": tiny["bert"], "max_tokens": 500}, "lower max_tokens"),
    ]:
        with pytest.raises(LurelensError, match=cause):
            build_network(method, CLASSES, FewShotOptions(method, **options))
