"""The runs of the few-shot study."""

from dataclasses import dataclass, replace

TASKS = {"type": ["Fraud", "Phishing"], "spam": ["spam"], "fraud": ["fraud"]}  # with their harmful classes
# Phishing against honest mail in the project's model-written mail: the languages of the shots, and of the test.
WRITTEN_TASKS = {
    "English": ("en".__eq__, "en".__eq__),
    "German": ("de".__eq__, "de".__eq__),
    "all but English": ("en".__ne__, "en".__ne__),
    "English shots, other mail": ("en".__eq__, "en".__ne__),
}
PADDINGS = (1_200, 8_000)  # characters of harmless mail before a lure


@dataclass(frozen=True)
class Run:
    method: str
    encoder: str | None = None
    settings: tuple[tuple[str, object], ...] = ()  # as for `--set`
    task: str = "spam"
    seed: int = 0
    shots: int = 10
    rationales: str = "own"  # or "shuffled" among the shots, or "none"
    with_validation: bool = False  # whether the validation mail joins the undrawn pool, without its labels
    is_tuning: bool = False  # scored on validation mail, not on test mail
    test_mails: int | None = None  # None is all

    def set(self, **settings):
        return replace(self, settings=tuple(sorted((dict(self.settings) | settings).items())))


BLEND = Run("blend")
LINEAR = {
    "`blend`": BLEND,
    "`blend`, with 600 undrawn mails": replace(BLEND, with_validation=True),
    "`blend`, with no undrawn mail": BLEND.set(unlabelled=0),
    "`tfidf-minilm`": Run("tfidf-minilm"),
}
LANGUAGES = {"`blend`": BLEND, "with the English encoder alone": replace(BLEND, encoder="intfloat/e5-small-v2")}
SHOTS = (2, 5, 10, 20)
OTHER_ENCODERS = {"BERT": "google-bert/bert-base-uncased", "RoBERTa": "FacebookAI/roberta-base"}
TUNING_TOKENS = 64  # half the default, at half the cost
TEST_MAILS = 400  # for the neural methods

DUALLM = Run("duallm").set(epochs=20)
SHOWN = DUALLM.set(rationale_dropout=0.0)
CANDIDATES = {
    "head": [Run("head").set(penalty=penalty) for penalty in (0.001, 0.01, 0.1, 1.0)],
    "duallm": [
        *(DUALLM.set(alignment=weight, learning_rate=rate) for weight in (5.0, 0.5) for rate in (0.006, 0.03)),
        *(DUALLM.set(alignment=1.5, learning_rate=0.03, epochs=epochs) for epochs in (20, 40)),
    ],
    "as printed": [SHOWN.set(centred=False, learning_rate=0.006)],
    "shown, centred": [SHOWN.set(learning_rate=0.006)],
    "warp": [Run("warp").set(epochs=20, learning_rate=rate) for rate in (0.001, 0.006)],
    "finetune": [Run("finetune").set(epochs=10, learning_rate=rate) for rate in (2e-5, 1e-4)],
    "distill": [Run("distill").set(epochs=15, learning_rate=rate) for rate in (3e-4, 1e-3)],
}


def repeat(runs, seeds, tasks=TASKS):
    return [replace(run, task=task, seed=seed) for run in runs for seed in range(seeds) for task in tasks]


def tuning(runs):
    """Fraud is left out: every method is near 100 on it."""
    return repeat([replace(run, is_tuning=True).set(max_tokens=TUNING_TOKENS) for run in runs], 3, ["type", "spam"])


def validation_scores(run, results, task=None):
    return [results[each]["validation"] for each in tuning([run]) if each in results and task in (None, each.task)]


def choose(results):
    """The rows of the tables, with the settings that did best on validation."""

    def best(runs):
        run = max(runs, key=lambda run: sum(validation_scores(run, results)))
        return replace(run, test_mails=TEST_MAILS)

    chosen = {name: best(CANDIDATES[name]) for name in ("head", "duallm", "warp", "finetune", "distill")}
    return chosen | {"shuffled": replace(chosen["duallm"], rationales="shuffled")}


def plan(results):
    """The runs of each part. The later parts depend on the results of the tuning."""
    chosen = choose(results)
    others = [
        replace(chosen[method], encoder=name)
        for method in ("head", "duallm", "finetune")
        for name in OTHER_ENCODERS.values()
    ]
    return {
        "linear": repeat(LINEAR.values(), 10, ["type", "spam"])
        + repeat(LANGUAGES.values(), 5, WRITTEN_TASKS)
        + repeat([BLEND], 3, ["fraud"])
        + repeat([replace(BLEND, shots=shots) for shots in SHOTS], 5, ["spam"]),
        "tuning": tuning([run for runs in CANDIDATES.values() for run in runs]),
        "distilbert": repeat(chosen.values(), 5),
        "encoders": repeat(others, 3),
    }
