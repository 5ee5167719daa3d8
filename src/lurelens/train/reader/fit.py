"""Fine-tuning the second reader on all of its tasks at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from lurelens.model.reader.inputs import SENTENCES, TOKENS, pack
from lurelens.progress import track
from lurelens.train.pretrained import best_device
from lurelens.train.reader.network import Answers, LureHead, ReaderNetwork

BATCH = 16
ENCODER_RATE, HEAD_RATE = 1.5e-4, 1e-3
WARM_UP = 0.06
DOUBT = 0.04  # some labels are wrong
LESSER_LURE = 0.3  # its share of the target, beside 1 for the best
NO_SUBJECT, NO_SENTENCE, FOREIGN_SENTENCE = 0.15, 0.08, 0.15  # chances of each change to a drawn mail
UNLABELLED = -100
LURE_EPOCHS = 6

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ReaderInput:
    rows: list[np.ndarray]  # the tokens of each sentence
    grades: list[int]  # of each: 2 for the best lure, 1 for another, else 0
    harmful: bool
    ask: int = UNLABELLED
    category: int = UNLABELLED
    lure_trust: float = 1.0


def fit(
    network: ReaderNetwork,
    inputs: Sequence[ReaderInput],
    chances: np.ndarray,
    asides: Sequence[np.ndarray],
    draws: int,
    seed: int,
) -> None:
    """Train on `draws` mails, drawn by `chances`. `asides` are sentences that any mail may gain, such as banners."""
    device = best_device()
    network.to(device).train()
    torch.manual_seed(seed)
    heads = [value for name, value in network.named_parameters() if not name.startswith("encoder.")]
    trained = [value for value in network.encoder.parameters() if value.requires_grad]
    groups: list[dict] = [{"params": trained, "lr": ENCODER_RATE}, {"params": heads}]
    optimiser = torch.optim.AdamW(groups, HEAD_RATE, fused=True)
    batches = list(_batches(inputs, chances, asides, draws, np.random.default_rng(seed)))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * len(batches)), 1 - step / len(batches))
    )
    for batch in track(batches, "Training the second reader"):
        loss(run(network, batch, device), batch).backward()
        torch.nn.utils.clip_grad_norm_([*trained, *heads], 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    _refit_lure_head(
        network, [mail for mail, chance in zip(inputs, chances, strict=True) if chance and any(mail.grades)]
    )
    network.cpu().eval()


def _refit_lure_head(network: ReaderNetwork, inputs: list[ReaderInput]) -> None:
    """Few mails have lure labels, so the head learns more from many passes over their finished vectors."""
    device = network.harm.weight.device
    inputs = sorted(inputs, key=lambda mail: sum(map(len, mail.rows)))
    vectors: list[Tensor] = []
    with torch.no_grad():
        for start in range(0, len(inputs), BATCH):
            batch = inputs[start : start + BATCH]
            found = run(network.sentences, batch, device)
            vectors += (sentences[: len(mail.rows)] for sentences, mail in zip(found, batch, strict=True))
    if not vectors:
        return
    lengths = [torch.tensor([float(len(row)) for row in mail.rows], device=device) for mail in inputs]
    head = network.lure = LureHead(vectors[0].shape[1]).to(device)
    head.centre, head.scale = torch.cat(vectors).mean(0), torch.cat(vectors).std(0) + 1e-6
    batches = [rows.tolist() for _ in range(LURE_EPOCHS) for rows in torch.randperm(len(inputs)).split(2 * BATCH)]
    optimiser = torch.optim.AdamW(head.parameters(), 2 * HEAD_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    for rows in batches:
        padded = (pad_sequence([values[row] for row in rows], batch_first=True) for values in (vectors, lengths))
        (lure_loss(head(*padded), [inputs[row] for row in rows]) / len(rows)).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()


def run(function: Callable[..., T], batch: Sequence[ReaderInput], device: torch.device) -> T:
    arrays = pack([mail.rows for mail in batch])
    # Twice as fast where the processor has bfloat16, and many times slower where it has not.
    is_fast = device.type == "cuda" or (device.type == "cpu" and torch.cpu._is_avx512_bf16_supported())
    with torch.autocast(device.type, torch.bfloat16, enabled=is_fast):
        return function(**{name: torch.from_numpy(array).to(device) for name, array in arrays.items()})


def loss(answers: Answers, batch: Sequence[ReaderInput]) -> Tensor:
    def tensor(values: list) -> Tensor:
        return torch.tensor(values, device=answers.harm.device)

    harm = binary_cross_entropy_with_logits(
        answers.harm, tensor([1 - DOUBT if mail.harmful else DOUBT for mail in batch]), reduction="sum"
    )
    ask = cross_entropy(answers.ask, tensor([mail.ask for mail in batch]), reduction="sum")
    category = cross_entropy(answers.category, tensor([mail.category for mail in batch]), reduction="sum")
    return (harm + 0.5 * lure_loss(answers.lure, batch) + 0.3 * ask + 0.2 * category) / len(batch)


def lure_loss(logits: Tensor, batch: Sequence[ReaderInput]) -> Tensor:
    """Cross-entropy over each mail's sentences, summed. A mail with no marked lure adds nothing."""
    shares = [
        torch.tensor([(0, LESSER_LURE, 1.0)[grade] for grade in mail.grades], dtype=torch.float) for mail in batch
    ]
    targets = [share / share.sum().clamp(min=1e-6) * mail.lure_trust for share, mail in zip(shares, batch, strict=True)]
    return -(pad_sequence(targets, batch_first=True).to(logits.device) * logits.log_softmax(1)).sum()


def _batches(
    inputs: Sequence[ReaderInput],
    chances: np.ndarray,
    asides: Sequence[np.ndarray],
    draws: int,
    generator: np.random.Generator,
) -> Iterator[list[ReaderInput]]:
    """Mails of like length go together, which spends little on padding."""
    # At even steps through the summed chances, so that no mail is drawn more often than its share.
    marks = (np.arange(draws) + generator.random()) / draws * chances.sum()
    drawn = generator.permutation(chances.cumsum().searchsorted(marks).clip(max=len(inputs) - 1))
    for pool in np.array_split(drawn, max(1, draws // (20 * BATCH))):
        mails = sorted((_vary(inputs[row], asides, generator) for row in pool), key=lambda m: sum(map(len, m.rows)))
        for start in generator.permutation(range(0, len(mails), BATCH)):
            yield mails[start : start + BATCH]


def _vary(mail: ReaderInput, asides: Sequence[np.ndarray], generator: np.random.Generator) -> ReaderInput:
    """The mail as it might be pasted, abridged or stamped by a gateway."""
    chances = [NO_SUBJECT] + [NO_SENTENCE] * (len(mail.rows) - 1)
    sentences = list(zip(mail.rows, mail.grades, strict=True))
    kept = [one for one, chance in zip(sentences, chances, strict=True) if one[1] == 2 or generator.random() > chance]
    kept = kept if len(kept) > 2 else sentences
    if asides and generator.random() < FOREIGN_SENTENCE:
        first = int(generator.integers(len(asides)))
        kept[1:1] = [(aside, 0) for aside in asides[first : first + int(generator.integers(1, 3))]]
    fitting = min(SENTENCES, int(np.cumsum([len(row) for row, _ in kept]).searchsorted(TOKENS, "right")))
    return replace(mail, rows=[row for row, _ in kept[:fitting]], grades=[grade for _, grade in kept[:fitting]])
