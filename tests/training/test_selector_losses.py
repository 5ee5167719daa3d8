"""Each method's loss against a value worked from its equations, on two mails and with the noise held still."""

from math import exp, log, sqrt

import pytest
import torch
from torch import nn

from lurelens.train.selector.methods import ai2tale, aim, base, icvh, invase, l2x, vibi
from lurelens.train.selector.network import Batch
from lurelens.train.selector.options import choose_options
from lurelens.train.selector.segments import Mails

# A phishing mail of two sentences, and an honest one of one.
MAILS = Mails(torch.tensor([0, 0, 1]), torch.tensor([0, 1, 0]), torch.tensor([2, 1]), torch.tensor([5, 9, 3]))
BATCH = Batch(MAILS, torch.tensor([1, 0]), torch.tensor([0.9, 0.4, 1.0]))
X = [[0.0, 2.0], [1.0, 0.0], [3.0, 1.0]]
LOGITS = [log(3), 0.0, -log(3)]  # p is 3/4, 1/2 and 1/4; at τ = 0.5, z is 0.9, 0.5 and 0.1


def error(margin):
    """The cross-entropy of an answer whose right class leads by `margin`."""
    return log(1 + exp(-margin))


class Fixed(nn.Module):
    def __init__(self, values):
        super().__init__()
        self.values = nn.Parameter(torch.tensor(values))

    def forward(self, *_):
        return self.values


@pytest.fixture
def still(monkeypatch):
    for module in (base, l2x):
        monkeypatch.setattr(module, "gumbel", torch.zeros_like)
    monkeypatch.setattr(torch, "randn_like", lambda x: torch.tensor([0.0, 1.0]).expand_as(x))


def head_of(module, **settings):
    """Its classifier answers with the pooled vector, and its selector with `LOGITS`."""
    head = module.Method(2, choose_options(module.__name__.rpartition(".")[2], settings)).eval()
    head.classifier, head.fixed = nn.Identity(), Fixed(LOGITS)
    head.rank = head.fixed.forward
    return head


def losses(head):
    return [loss.item() for loss in head.objectives(torch.tensor(X), BATCH)]


def test_a_relaxed_sample_is_above_a_half_with_its_chance():
    torch.manual_seed(0)
    logits = torch.full((40_000,), log(3))
    soft, sharp = base.concrete(logits, 1.0), base.concrete(logits, 0.1)
    assert (soft > 0.5).float().mean() == pytest.approx(0.75, abs=0.01)
    assert sharp.mean() == pytest.approx(0.75, abs=0.01)
    assert (soft > 0.75).float().mean() == pytest.approx(0.5, abs=0.01)


def test_equation_7_weighs_each_chance_by_its_vector():
    penalty = head_of(ai2tale, sigma=0.2).penalty(torch.tensor(X), torch.tensor(LOGITS), MAILS)
    assert penalty == pytest.approx(((0.75 * 4 + 0.5 * 1) + 0.25 * 10) / 2 / (2 * 0.04))


def test_the_printed_form_steps_on_equation_9_and_then_on_equation_8(still):
    equation_9 = (error(0.5 * 2 - 0.5) + error(0.5 * 2)) / 2
    equation_8 = (error(0.9 * 2 - 0.5) + error(0.1 * 2)) / 2 + 0.01 * 3 / (2 * 0.09)
    assert losses(head_of(ai2tale, form="printed", bottleneck=0.01)) == pytest.approx([equation_9, equation_8])
    assert losses(head_of(ai2tale, form="printed", bottleneck=0.01, random_mask=False)) == pytest.approx([equation_8])


@pytest.mark.parametrize(("form", "reaches_encoder"), [("printed", False), ("noisy", True)])
def test_equation_9_never_moves_the_selector(form, reaches_encoder):
    head, x = head_of(ai2tale, form=form), torch.tensor(X, requires_grad=True)
    head.classifier, head.selection_loss = nn.Linear(2, 2), lambda *_: 0
    next(head.objectives(x, BATCH)).backward()
    assert head.classifier.weight.grad.any()
    assert head.fixed.values.grad is None
    assert (x.grad is not None) == reaches_encoder


# The noise adds σ = 0.3 to each sentence's side of phishing: the margins are 2.3, -0.7 and, for the honest mail, 1.7.
NOISY = (error((0.9 * 2.3 - 0.5 * 0.7) / 1.4) + error(0.1 * 1.7)) / 2 + 0.001 * 3 / (2 * 0.09)
NOISY += (error(0.5 * 2.3 - 0.5 * 0.7) + error(0.5 * 1.7)) / 2


def test_the_default_form_counts_each_equation_once(still):
    assert losses(head_of(ai2tale)) == pytest.approx([NOISY])


def test_the_normalised_penalty_only_counts_sentences(still):
    free, penalised = (
        next(head_of(ai2tale, form="normalised", bottleneck=weight).losses(torch.tensor(X), BATCH)) for weight in (0, 1)
    )
    assert (penalised - free).item() == pytest.approx((0.75 + 0.5 + 0.25) / 2 / (2 * 0.09), rel=1e-3)


def test_the_guided_form_adds_coverage_and_the_rest(still):
    chosen = 0.75 * (error(2) - 5 * 0.9 + 0.5 * log(0.75)) + 0.25 * (error(-1) - 5 * 0.4 + 0.5 * log(0.25))
    first = 1 / (1 + 3**0.3)  # its share of the rest
    rest = first * error(-2) + (1 - first) * error(1)
    honest = error(2) - 5 * 1.0 + 2 * error(2)
    found = losses(head_of(ai2tale, form="guided", coverage=5, rest=2, bottleneck=0.001))
    assert found == pytest.approx([NOISY + (chosen + 2 * rest + honest) / 2])


def test_coverage_is_the_cosine_with_the_whole_mail():
    assert MAILS.coverage(torch.tensor(X)).tolist() == pytest.approx([2 / sqrt(5), 1 / sqrt(5), 1])


def test_icvh_is_the_cross_entropy_of_a_bernoulli_mask(still):
    assert losses(head_of(icvh)) == pytest.approx([(error((0.9 * 2 - 0.5) / 1.4) + error(0.1 * 2)) / 2])


def test_l2x_shares_one_choice_among_a_mails_sentences(still):
    assert losses(head_of(l2x)) == pytest.approx([(error(0.9 * 2 - 0.1) + error(2)) / 2])


def test_l2x_takes_the_largest_of_k_draws(monkeypatch):
    monkeypatch.setattr(l2x, "gumbel", lambda _: torch.tensor([[0, 0], [0, log(6)], [0, 0]]))
    assert head_of(l2x, selected=2).sample(torch.tensor(LOGITS), MAILS).tolist() == pytest.approx([0.9, 0.8, 1])


@pytest.mark.parametrize("k", [1, 2])
def test_vibi_adds_the_divergence_from_a_uniform_choice(still, k):
    first = 1 / (1 + 3 ** (-1 / 0.7))  # at its own τ
    bits = (error(2 * first - (1 - first)) + error(2)) / 2 / log(2)
    divergence = (0.75 * log(2 * 0.75) + 0.25 * log(2 * 0.25)) / 2
    assert losses(head_of(vibi, selected=k)) == pytest.approx([bits + 0.1 * k * divergence])


def test_invase_rewards_its_actor_by_the_critics_lead(monkeypatch):
    monkeypatch.setattr(torch, "bernoulli", lambda _: torch.tensor([1.0, 0.0, 0.0]))
    head = head_of(invase)
    head.baseline = nn.Identity()
    critic, baseline = (error(2), error(0)), (error(0.5), error(2))
    phishing = -(baseline[0] - critic[0]) * log(0.75 * 0.5) + 0.1 * 0.625
    honest = -(baseline[1] - critic[1]) * log(0.75) + 0.1 * 0.25
    assert losses(head) == pytest.approx([(sum(critic) + sum(baseline)) / 2, (phishing + honest) / 2])


def test_aim_fits_its_approximator_to_true_labels(still):
    head = head_of(aim, temperature=0.5)
    head._select, head.explainer, head.approximator = head.fixed.forward, nn.Identity(), Fixed([[0.0, 1], [0, 3]])
    head.classifier = Fixed([[1.0, 0], [0, 2]])  # a black box that is wrong on both mails
    black_box = (error(-1) + error(-2)) / 2
    explainer = (error(-(0.9 * 2 - 0.5)) + error(-0.1 * 2)) / 2
    approximator = (error(1) + error(-3)) / 2
    assert losses(head) == pytest.approx([black_box + explainer + 1.8 * approximator + 0.001 * (1 + 2 + 3 + 1)])


@pytest.mark.parametrize(("k", "margins"), [(1, [2, -2]), (2, [0.5, -2]), (3, [0.5, -2])])
def test_the_verdict_reads_the_top_k_sentences(k, margins):
    logits, weights = head_of(ai2tale, selected=k).infer(torch.tensor(X), MAILS)
    assert logits.tolist() == pytest.approx(margins)
    assert weights.tolist() == pytest.approx([0.75, 0.25, 1])


def test_each_method_and_form_has_its_own_defaults():
    printed = choose_options("ai2tale", {"form": "printed", "epochs": 2})
    assert (printed.learning_rate, printed.batch_size, printed.epochs, printed.word_dropout) == (1e-3, 128, 2, 0)
    assert choose_options("l2x", {"form": "printed"}).epochs == 10
    assert [choose_options(name, {}).temperature for name in ("ai2tale", "vibi", "aim")] == [0.5, 0.7, 0.2]


@pytest.mark.parametrize("pretrained", [{"encoder": "bert"}, {"word_vectors": "minilm"}])
def test_pretrained_vectors_are_normalised_unless_a_form_is_given(pretrained):
    assert choose_options("ai2tale", pretrained).form == "normalised"
    assert choose_options("ai2tale", pretrained | {"form": "noisy"}).form == "noisy"


def test_invase_has_the_selector_of_ai2tale():
    actor, selector = head_of(invase).actor, head_of(ai2tale).selector
    assert [one.shape for one in actor.parameters()] == [one.shape for one in selector.parameters()]
    assert sum(isinstance(layer, nn.ReLU) for layer in actor.modules()) == 3
