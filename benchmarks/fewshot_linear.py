"""The linear recipes for fewshot.py. They run as in a model folder, but each mail is encoded once for all runs."""

from functools import cache
from itertools import cycle

from lurelens.model.fewshot.linear import LinearModel
from lurelens.model.fewshot.passages import PassageJudge
from lurelens.model.fewshot.views import CharacterView, EncoderView
from lurelens.train.fewshot.export import export_encoder
from lurelens.train.fewshot.linear import E5, MINILM, RECIPES, Recipe, fit_linear

BURIED_MAILS = 16
CANDIDATES = {
    **RECIPES,
    "tfidf": Recipe(1.0, {}),
    "minilm": Recipe(0.0, {MINILM: 1.0}),
    "e5": Recipe(0.0, {E5: 1.0}),
    "tfidf-e5": Recipe(0.6, {E5: 0.4}),
    "blend-40": Recipe(0.4, {E5: 0.375, MINILM: 0.225}),
    "blend-60": Recipe(0.6, {E5: 0.25, MINILM: 0.15}),
    "blend-75": Recipe(0.75, {E5: 0.15, MINILM: 0.1}),
}


@cache
class RememberingEncoder(EncoderView):
    def __init__(self, name):
        super().__init__(*export_encoder(name))
        self._read = cache(super().read)

    def read(self, sentences):
        return self._read(tuple(sentences))


def build_linear(run, shots, harmful):
    recipe = CANDIDATES[run.method]
    classes = sorted({shot.label for shot in shots})
    encoders = [RememberingEncoder(name) for name in recipe.encoders]
    fitted = fit_linear(recipe, encoders, shots, classes)
    judge = PassageJudge(classes, harmful, 1e9 if run.margin is None else run.margin)
    model = LinearModel([CharacterView(fitted.idf), *encoders], fitted.weights, fitted.bias, recipe.opening, judge)
    return model, fitted.trained_parameters()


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
