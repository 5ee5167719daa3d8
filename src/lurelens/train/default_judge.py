"""The judge for a model that has no held-out mail to weigh findings on."""

from lurelens.judge.combiner import Combiner, load_combiner
from lurelens.model.folder import Settings, open_folder

WORDS_LIMIT = 4.0  # such a model is far surer than it is right
BASE = -1.0


def with_default_judge(settings: Settings) -> Settings:
    """It takes the bundled model's weights. On bare text, the verdict is still the model's own answer."""
    findings = load_combiner(open_folder()).findings
    return Combiner(settings.thresholds, findings=findings, words_limit=WORDS_LIMIT, base=BASE).stored_in(settings)
