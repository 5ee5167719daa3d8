"""The linear recipes for fewshot.py. They run as in a model folder, but each mail is encoded once for all runs."""

from functools import cache
from itertools import cycle, pairwise

import numpy as np
from fewshot_data import CASE_STUDY, read_shots, read_split, score
from fewshot_plan import PADDINGS, TASKS

from lurelens.model.fewshot.linear import ENCODED_PASSAGES, ENGLISH_PREFIX, ByLanguage, LinearModel
from lurelens.model.fewshot.passages import MARGIN, PassageJudge
from lurelens.model.fewshot.views import CharacterView, EncoderView, passage_bounds
from lurelens.train.fewshot.blend import OPENINGS, fit_parts
from lurelens.train.fewshot.export import export_encoder
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.fewshot.shots import draw_unlabelled

BURIED_MAILS = 16


@cache
class RememberingEncoder(EncoderView):
    def __init__(self, recipe):
        super().__init__(*export_encoder(recipe.encoder, recipe.depths))
        self._read = cache(super().read)

    def read(self, sentences):
        passages = pairwise(passage_bounds(sentences))
        return np.concatenate([self._read(tuple(sentences[start:stop])) for start, stop in passages])


def train_linear(run, corpus, harmful):
    """The model, and its fitted parts."""
    shots, undrawn = read_shots(corpus, run)
    if run.with_validation:
        undrawn += read_split(corpus, run.task, "validation")
    options = FewShotOptions(run.method, seed=run.seed, encoder=run.encoder).with_settings(dict(run.settings))
    parts = fit_parts(shots, draw_unlabelled(undrawn, shots, options.unlabelled, run.seed), options, RememberingEncoder)
    judge = PassageJudge(sorted({shot.label for shot in shots}), harmful, MARGIN)

    def assemble(prefix=""):
        recipe, fitted = parts[prefix]
        views = [CharacterView(fitted.idf), RememberingEncoder(recipe)]
        return LinearModel(
            views, fitted.weights, fitted.bias, OPENINGS[run.method], judge, ENCODED_PASSAGES if prefix else None
        )

    model = assemble()
    if ENGLISH_PREFIX in parts:
        english = assemble(ENGLISH_PREFIX)
        model = ByLanguage(english, english.views[1].knows, cache(assemble))
    return model, [fitted for _, fitted in parts.values()]


def measure_linear(run, corpus):
    harmful = TASKS.get(run.task, ["phishing"])
    model, parts = train_linear(run, corpus, harmful)

    def predict(mails):
        return [judged.category for judged in model.judge([mail.sentences for mail in mails])]

    test = read_split(corpus, run.task, "test")
    result = {
        "test": score(test, predict),
        "case_study": predict([CASE_STUDY])[0],
        "parameters": sum(part.trained_parameters() for part in parts),
        "unlabelled": sum(part.unlabelled for part in parts),
    }
    if run.method == "blend" and run.task in TASKS and run.shots == 10:
        for padding in PADDINGS:
            found = [judged.logit > 0 for judged in model.judge(bury(test, harmful, padding))]
            result[f"found_behind_{padding}"] = round(100 * sum(found) / len(found), 2)
    return result


def bury(examples, harmful, characters):
    """Harmful mails, each after that many characters of harmless ones."""
    harmless = cycle(sentence for mail in examples if mail.label not in harmful for sentence in mail.sentences)
    buried = []
    for lure in [mail for mail in examples if mail.label in harmful][:BURIED_MAILS]:
        padding = []
        while sum(map(len, padding)) < characters:
            padding.append(next(harmless))
        buried.append(padding + lure.sentences)
    return buried
