"""Which linear recipes a method fits, and on which of the mails."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from lurelens.data.examples import Example
from lurelens.model.fewshot.linear import ENGLISH_PREFIX
from lurelens.model.fewshot.views import EncoderView
from lurelens.train.fewshot.linear import Fitted, Recipe, fit_linear
from lurelens.train.fewshot.options import FewShotOptions

# The last layer tells topics apart, and a middle one tone: phishing from the honest notice that it copies.
ENGLISH = Recipe(0.65, "intfloat/e5-small-v2", ((0.66, 0.1), (1.0, 0.25)))
MULTILINGUAL = Recipe(0.2, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", ((0.5, 0.4), (1.0, 0.4)))
TFIDF_MINILM = Recipe(0.5, "sentence-transformers/all-MiniLM-L6-v2", ((1.0, 0.5),))
OPENINGS = {"blend": 0.3, "tfidf-minilm": 0.0}  # the weight of a mail's first passage


def fit_parts(
    shots: Sequence[Example],
    unlabelled: Sequence[list[str]],
    options: FewShotOptions,
    open_encoder: Callable[[Recipe], EncoderView],
) -> dict[str, tuple[Recipe, Fitted]]:
    """Each part of the model, by the prefix of its files."""

    def fit(recipe: Recipe, examples: Sequence[Example], others: Sequence[list[str]] = ()) -> tuple[Recipe, Fitted]:
        recipe = replace(recipe, encoder=options.encoder or recipe.encoder)
        return recipe, fit_linear(recipe, open_encoder(recipe), examples, others, OPENINGS[options.method])

    if options.method == "tfidf-minilm":
        return {"": fit(TFIDF_MINILM, shots)}
    if options.encoder:
        return {"": fit(ENGLISH, shots, unlabelled)}
    is_english = open_encoder(ENGLISH).knows
    english = [shot for shot in shots if is_english(shot.sentences)]
    counts = Counter(shot.label for shot in english)
    if any(2 * counts[label] < count for label, count in Counter(shot.label for shot in shots).items()):
        return {"": fit(MULTILINGUAL, shots, unlabelled)}
    # English shots cannot check the guesses about mail in other languages, so none are made.
    return {ENGLISH_PREFIX: fit(ENGLISH, english, list(filter(is_english, unlabelled))), "": fit(MULTILINGUAL, shots)}
