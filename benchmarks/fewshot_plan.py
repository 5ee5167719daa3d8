"""The runs of the few-shot study."""

from dataclasses import dataclass, replace
from statistics import mean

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
PERTURBATIONS = (1, 5, 10, 20)
OTHER_ENCODERS = {"BERT": "google-bert/bert-base-uncased", "RoBERTa": "FacebookAI/roberta-base"}

FORMS = {
    name: Run("duallm").set(epochs=50, rationale_dropout=hidden, centred=centred, alignment=alignment)
    for name, hidden, centred, alignment in [
        ("as printed", 0.0, False, 0.5),
        ("centred", 0.0, True, 0.5),
        ("half hidden", 0.5, False, 0.5),
        ("half hidden, centred", 0.5, True, 0.5),
        ("hidden, centred", 1.0, True, 0.5),
        ("hidden, centred, λ = 0.05", 1.0, True, 0.05),
        ("hidden, centred, λ = 5", 1.0, True, 5.0),
    ]
}
RATES = (0.001, 0.006, 0.03)
CANDIDATES = {
    "duallm": [form.set(learning_rate=rate) for form in FORMS.values() for rate in RATES],
    "head": [Run("head").set(penalty=penalty) for penalty in (0.0001, 0.001, 0.01, 0.1, 1.0, 10.0)],
    "warp": [Run("warp").set(epochs=50, learning_rate=rate) for rate in (3e-4, 1e-3, 3e-3)],
    "finetune": [Run("finetune").set(epochs=20, learning_rate=rate) for rate in (2e-5, 5e-5)],
    "distill": [Run("distill").set(epochs=30, learning_rate=rate) for rate in (3e-4, 1e-3)],
}
# Untuned, and cut down to what one core trains in half a minute.
_QUICK = replace(FORMS["hidden, centred"], test_mails=300).set(max_tokens=64, epochs=10, learning_rate=0.006)
QUICK = {
    "head": Run("head", test_mails=300).set(max_tokens=64),
    "duallm": _QUICK,
    "shuffled": replace(_QUICK, rationales="shuffled"),
    "as printed": _QUICK.set(rationale_dropout=0.0, centred=False),
    "λ = 5": _QUICK.set(alignment=5.0),
    **{name: Run(name, test_mails=300).set(max_tokens=64, epochs=10) for name in ("warp", "finetune", "distill")},
}


def repeat(runs, seeds, tasks=TASKS):
    return [replace(run, task=task, seed=seed) for run in runs for task in tasks for seed in range(seeds)]


def tuning(runs):
    """Fraud is left out: every method is near 100 on it."""
    return repeat([replace(run, is_tuning=True) for run in runs], 3, ["type", "spam"])


def validation_score(run, results):
    scores = [results[each]["validation"] for each in tuning([run]) if each in results]
    return mean(scores) if len(scores) == len(tuning([run])) else 0.0


def choose(results):
    """The rows of the tables, with the settings that did best on validation."""

    def best(runs):
        return max(runs, key=lambda run: validation_score(run, results))

    chosen = {method: best(runs) for method, runs in CANDIDATES.items()}
    duallm = chosen["duallm"]
    return chosen | {
        "shuffled": replace(duallm, rationales="shuffled"),
        "perturbations": replace(duallm, rationales="none"),
        **{name: best([FORMS[name].set(learning_rate=rate) for rate in RATES]) for name in ("as printed", "centred")},
    }


def plan(results):
    """The runs of each part, most important first. The later parts depend on the results of the tuning."""
    chosen = choose(results)
    duallm, head = chosen["duallm"], chosen["head"]
    baselines = ("warp", "finetune", "distill")
    others = [
        replace(run, encoder=name) for run in (duallm, head, chosen["finetune"]) for name in OTHER_ENCODERS.values()
    ]
    return {
        "quick": repeat([QUICK["head"], QUICK["duallm"], QUICK["shuffled"]], 5, ["type", "spam"])
        + repeat([QUICK["as printed"]], 2, ["type", "spam"])
        + repeat([QUICK["warp"]], 1, ["spam"])
        + repeat([QUICK["λ = 5"]], 5, ["type", "spam"])
        + repeat([QUICK["finetune"], QUICK["distill"]], 1, ["spam"]),
        "tuning": tuning(CANDIDATES["duallm"] + CANDIDATES["head"]),
        "duallm": repeat([run for name, run in chosen.items() if name not in baselines], 5)
        + tuning([run for name in baselines for run in CANDIDATES[name]]),
        "table": repeat([chosen[name] for name in baselines], 5) + repeat(others, 3),
        "figure": repeat(
            [
                *(replace(run, shots=shots) for run in (duallm, head) for shots in SHOTS),
                *(duallm.set(perturbations=count) for count in PERTURBATIONS if count != 10),
                chosen["centred"].set(perturbations=0),
            ],
            5,
            ["spam"],
        ),
        "linear": repeat(LINEAR.values(), 10, ["type", "spam"])
        + repeat(LANGUAGES.values(), 5, WRITTEN_TASKS)
        + repeat([BLEND], 3, ["fraud"])
        + repeat([replace(BLEND, shots=shots) for shots in SHOTS], 5, ["spam"]),
    }
