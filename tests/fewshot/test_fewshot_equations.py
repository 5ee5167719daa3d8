"""Each loss against a value worked by hand, or against the plain model fed one mail at a time."""

import math

import pytest

pytest.importorskip("transformers")
import torch

from lurelens.train.fewshot.duallm import alignment_loss, pool_rationales
from lurelens.train.fewshot.head import standardise
from lurelens.train.fewshot.loop import build_network
from lurelens.train.fewshot.network import Shot, label_loss
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.pretrained import load_pretrained

CLASSES = ["invoice", "login", "work"]
CLS, SEP, MASK = 2, 3, 4
SHOTS = [
    Shot(torch.tensor([9, 10, 11]), torch.tensor([12, 6]), 0),
    Shot(torch.tensor([20]), torch.tensor([8]), 2),
    Shot(torch.tensor([15, 16]), torch.tensor([17, 7, 18]), 1),
]


def build(method, encoder, **options):
    return build_network(CLASSES, FewShotOptions(method, encoder=encoder, **options)).cpu()


def test_cross_entropy_is_eq_3():
    logits = torch.tensor([[2.0, 1, 1], [1, 1, 6], [1, 1, 2]]).log()  # the labels get 1/2, 3/4 and 1/4
    assert label_loss(logits, SHOTS).item() == pytest.approx(math.log(2 * 4 / 3 * 4) / 3)


def test_max_pooling_reads_the_rationale_alone():
    states = torch.tensor([[[9.0, 9], [1, -4], [3, -5], [9, 9]], [[9, 9], [-2, 0], [9, 9], [9, 9]]])
    assert pool_rationales(states, [2, 1]).tolist() == [[3, -4], [-2, 0]]


def test_alignment_is_eq_4():
    summaries, targets = torch.tensor([[1.0, 2], [3, 2]]), torch.tensor([[5.0, 3], [5, 7]])
    assert alignment_loss(summaries, targets, centred=False).item() == pytest.approx((16 + 1 + 4 + 25) / 4)
    # Standardised, they are (∓1, 0) and (0, ∓1).
    assert alignment_loss(summaries, targets, centred=True).item() == pytest.approx(2)
    assert alignment_loss(summaries, 3 * summaries + 7, centred=True).item() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("hidden", [False, True])
def test_duallm_reads_eq_2_and_adds_its_losses(tiny, centred, hidden):
    network = build("duallm", tiny["bert"], perturbations=3, alignment=0.7, centred=centred, rationale_dropout=hidden)
    torch.nn.init.normal_(network.head.weight)
    torch.nn.init.normal_(network.perturbations)
    words = network.encoder.model.get_input_embeddings().weight

    def read(*parts):
        vectors = torch.cat([words[[CLS]], *(words[part] for part in parts), network.perturbations, words[[SEP]]])
        return network.encoder.model(inputs_embeds=vectors[None])[0][0]

    targets = torch.stack([read(shot.rationale, shot.mail)[1 : 1 + len(shot.rationale)].amax(0) for shot in SHOTS])
    summaries = torch.stack([read(*[shot.rationale][hidden:], shot.mail)[0] for shot in SHOTS])
    expected = label_loss(network.head(standardise(summaries)), SHOTS)
    expected += 0.7 * alignment_loss(summaries, targets, centred)
    assert network.loss(SHOTS).item() == pytest.approx(expected.item(), rel=1e-3)


def test_warp_starts_as_the_language_models_own_answer(tiny):
    network = build("warp", tiny["bert"], perturbations=0)
    model, tokenizer = load_pretrained(tiny["bert"], "AutoModelForMaskedLM")
    scores = model(torch.tensor([[CLS, MASK, 9, 10, SEP]])).logits[0, 1]
    torch.testing.assert_close(network(torch.tensor([9, 10])), scores[tokenizer.convert_tokens_to_ids(CLASSES)])


def test_distilling_mixes_its_two_tasks(tiny):
    network = build("distill", tiny["t5"])

    def surprise(prefix, shot, target):
        ids = torch.cat([network.encode([prefix]), shot.mail, torch.tensor([SEP])])
        return network.model(input_ids=ids[None], labels=torch.tensor([[*target, SEP]])).loss.item() * (len(target) + 1)

    labels = [surprise("predict:", shot, [6 + shot.label]) for shot in SHOTS]
    rationales = [surprise("explain:", shot, shot.rationale) for shot in SHOTS]
    assert network.loss(SHOTS).item() == pytest.approx(0.5 * sum(labels) / 6 + 0.5 * sum(rationales) / 9, rel=1e-4)
    likelihoods = network.likelihoods([shot.mail for shot in SHOTS])[range(3), [shot.label for shot in SHOTS]]
    assert (-likelihoods).tolist() == pytest.approx(labels, rel=1e-4)
