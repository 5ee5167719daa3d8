"""The tasks' mail, for fewshot.py."""

import random
from functools import cache

import pyarrow.parquet
from fewshot_plan import WRITTEN_TASKS

from lurelens.data.examples import Example
from lurelens.mail.parse import parse_text
from lurelens.train.fewshot.loop import macro_f1
from lurelens.train.fewshot.shots import draw_examples
from lurelens.train.written import written_examples

VALIDATION_MAILS = 300
CASE_STUDY = Example(
    parse_text(
        "Hi, we’re offering a student empowerment program for part-time jobs with attractive wages. "
        "Reply with your details if interested."
    ).plain_sentences,
    "",
)


read_written = cache(written_examples)


@cache
def read_split(corpus, task, split, limit=None):
    """In a fixed random order, so that any opening part is a sample."""
    if task in WRITTEN_TASKS:
        is_test = split == "test"
        return [mail for mail in read_written(is_test) if WRITTEN_TASKS[task][is_test](mail.columns["lang"])]
    table = pyarrow.parquet.read_table(corpus / "fewshot" / f"phishing-{task}.parquet", filters=[("split", "=", split)])
    rows = table.to_pylist()
    random.Random(0).shuffle(rows)
    return [Example(parse_text(row["text"]).plain_sentences, row["label"], row) for row in rows[:limit]]


def read_shots(corpus, run):
    """The shots, and the rest of the pool."""
    pool = read_split(corpus, run.task, "pool")
    shots = draw_examples(pool, run.shots, run.seed)
    drawn = set(map(id, shots))
    return shots, [mail for mail in pool if id(mail) not in drawn]


def read_validation(corpus, run):
    """Type's own 32 mails are too few to choose by, so its undrawn pool joins them."""
    undrawn = read_shots(corpus, run)[1] if run.task == "type" else []
    return read_split(corpus, run.task, "validation", VALIDATION_MAILS) + undrawn


def score(examples, predict):
    return round(100 * macro_f1(examples, predict(examples)), 2)
