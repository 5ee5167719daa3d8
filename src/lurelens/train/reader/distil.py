"""Teaching a small reader what a large one has learnt."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, cross_entropy, mse_loss

from lurelens.progress import track
from lurelens.train.reader.drawing import Drawer, to_batch
from lurelens.train.reader.fit import (
    ASK_SHARE,
    CATEGORY_SHARE,
    LURE_SHARE,
    descent,
    device_of,
    label_loss,
    read,
)
from lurelens.train.reader.network import Answers, ReaderNetwork
from lurelens.train.reader.switching import nearest_words, switch_words

BATCH = 128
RATE = 4e-4
HARM_SHARE, LABELS_SHARE, MEANING_SHARE = 0.15, 0.3, 1.0
HONEST_SHARE = 0.15  # how much an honest mail's lure and category count: they matter only in a false alarm


def distil(student: ReaderNetwork, teacher: ReaderNetwork, drawer: Drawer, draws: int) -> None:
    device, steps = device_of(student), max(1, draws // BATCH)
    to_teacher = nn.Linear(student.encoder.width, teacher.encoder.width).to(device)
    descend = descent(nn.ModuleList([student.train(), to_teacher]), student.encoder, RATE, steps)
    neighbours = nearest_words(student.encoder.words.weight)
    for step, mails in enumerate(track(drawer.batches(steps, BATCH), "Teaching the second reader", steps)):
        batch = to_batch(mails, device)
        is_present = batch.members.sum(2) > 0
        with torch.no_grad():
            taught = read(teacher, batch)
            wanted = teacher.answer(taught, batch.members)
        vectors = read(student, batch._replace(ids=switch_words(batch.ids, neighbours)))
        if step == 0:
            student.lure.standardise(vectors[is_present].detach())
        answers = student.answer(vectors, batch.members)
        meaning = meaning_loss(to_teacher(vectors[..., : student.encoder.width]), taught, is_present)
        descend(answer_loss(answers, wanted) + LABELS_SHARE * label_loss(answers, batch) + MEANING_SHARE * meaning)
    student.eval()


def answer_loss(answers: Answers, wanted: Answers) -> Tensor:
    lure, ask, category = (
        cross_entropy(given, target.softmax(1), reduction="none")
        for given, target in zip(answers[1:], wanted[1:], strict=True)
    )
    matters = wanted.harm.sigmoid().clamp(min=HONEST_SHARE)
    explanation = matters * (2 * LURE_SHARE * lure + CATEGORY_SHARE * category) + ASK_SHARE * ask
    return HARM_SHARE * mse_loss(answers.harm, wanted.harm) + explanation.mean()


def meaning_loss(vectors: Tensor, taught: Tensor, is_present: Tensor) -> Tensor:
    """How far each sentence's direction is from the teacher's, once what all of those share is taken off."""
    taught = taught[..., : vectors.shape[2]]
    centre = taught.sum((0, 1)) / is_present.sum()
    return ((1 - cosine_similarity(vectors, taught - centre, 2)) * is_present).sum() / is_present.sum()
