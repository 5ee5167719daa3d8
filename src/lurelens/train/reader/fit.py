"""Fine-tuning the second reader on all of its labels at once."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from lurelens.progress import track
from lurelens.train.pretrained import best_device, half_precision
from lurelens.train.reader.drawing import UNLABELLED, Batch, Drawer, ReaderInput, cut_to_fit, to_batch, token_count
from lurelens.train.reader.network import Answers, LureHead, ReaderNetwork
from lurelens.train.reader.switching import nearest_words, switch_words

BATCH = 32
ENCODER_RATE, HEAD_RATE = 4e-4, 1e-3
WARM_UP = 0.06
DOUBT = 0.04  # some labels are wrong
LURE_SHARE, ASK_SHARE, CATEGORY_SHARE = 0.5, 0.3, 0.2  # of the loss, beside 1 for the harm
LURE_EPOCHS = 6


def fit(network: ReaderNetwork, drawer: Drawer, draws: int) -> None:
    device = best_device()
    network.to(device).train()
    steps = max(1, draws // BATCH)
    heads = [value for name, value in network.named_parameters() if not name.startswith("encoder.")]
    trained = [value for value in network.encoder.parameters() if value.requires_grad]
    groups: list[dict] = [{"params": trained, "lr": ENCODER_RATE}, {"params": heads}]
    optimiser = torch.optim.AdamW(groups, HEAD_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * steps), 1 - step / steps)
    )
    neighbours = nearest_words(network.encoder.words.weight)
    for mails in track(drawer.batches(steps, BATCH), "Training the second reader", steps):
        batch = to_batch(mails, device)
        with half_precision(device):
            answers = network(switch_words(batch.ids, neighbours), batch.members)
        label_loss(answers, batch).backward()
        torch.nn.utils.clip_grad_norm_([*trained, *heads], 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    _refit_lure_head(network, [cut_to_fit(mail) for mail in drawer.mails if any(mail.grades)])
    network.cpu().eval()


def label_loss(answers: Answers, batch: Batch) -> Tensor:
    harm = binary_cross_entropy_with_logits(
        answers.harm, batch.harm.clamp(DOUBT, 1 - DOUBT), (batch.harm != UNLABELLED).float(), reduction="sum"
    )
    lure = cross_entropy(answers.lure, batch.lure, reduction="sum")
    ask = cross_entropy(answers.ask, batch.ask, reduction="sum")
    category = cross_entropy(answers.category, batch.category, reduction="sum")
    return (harm + LURE_SHARE * lure + ASK_SHARE * ask + CATEGORY_SHARE * category) / len(batch.ids)


def _refit_lure_head(network: ReaderNetwork, mails: Sequence[ReaderInput]) -> None:
    """Few mails have lure labels, so the head learns more from many passes over their finished vectors."""
    device = network.harm.weight.device
    mails = sorted(mails, key=token_count)
    found: list[tuple[Tensor, ...]] = []  # of each mail: its sentences' vectors, lengths and shares of the lure
    with torch.no_grad(), half_precision(device):
        for start in range(0, len(mails), BATCH):
            some = mails[start : start + BATCH]
            batch = to_batch(some, device)
            sentences = network.sentences(batch.ids, batch.members)
            for mail, *values in zip(some, sentences, batch.members.sum(2), batch.lure, strict=True):
                found.append(tuple(value[: len(mail.rows)] for value in values))
    if not found:
        return
    head = network.lure = LureHead(2 * network.encoder.width).to(device)
    every_vector = torch.cat([vectors for vectors, _, _ in found])
    head.centre, head.scale = every_vector.mean(0), every_vector.std(0) + 1e-6
    batches = [rows.tolist() for _ in range(LURE_EPOCHS) for rows in torch.randperm(len(found)).split(BATCH)]
    optimiser = torch.optim.AdamW(head.parameters(), 2 * HEAD_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    for rows in batches:
        columns = zip(*(found[row] for row in rows), strict=True)
        vectors, lengths, shares = (pad_sequence(list(column), batch_first=True) for column in columns)
        cross_entropy(head(vectors, lengths), shares).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
