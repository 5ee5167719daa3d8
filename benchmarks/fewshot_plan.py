"""The runs behind the DualLM paper's Table 2 and Figure 2, most important first."""

from dataclasses import dataclass, replace

from lurelens.model.fewshot.passages import MARGIN

TASKS = {"type": ["Fraud", "Phishing"], "spam": ["spam"], "fraud": ["fraud"]}  # with their harmful classes
PADDINGS = (1_200, 8_000)  # characters of harmless mail before a lure
DISTILBERT = "distilbert/distilbert-base-uncased"
ENCODERS = {"DistilBERT": DISTILBERT, "BERT": "google-bert/bert-base-uncased", "RoBERTa": "FacebookAI/roberta-base"}


@dataclass(frozen=True)
class Budget:
    max_tokens: int  # neural methods read this much of each mail; linear ones read it all
    epochs: int
    full_epochs: int  # of the methods that train every weight
    neural_mails: int | None  # scored for each task
    linear_mails: int | None
    validation_mails: int | None
    linear_seeds: int
    main_seeds: int  # of DualLM and head-only on DistilBERT
    other_seeds: int
    baseline_tasks: tuple[str, ...]  # of the paper's baselines, but for head-only on DistilBERT


BUDGETS = {
    "cpu": Budget(
        max_tokens=96,
        epochs=4,
        full_epochs=2,
        neural_mails=120,
        linear_mails=400,
        validation_mails=200,
        linear_seeds=10,
        main_seeds=3,
        other_seeds=1,
        baseline_tasks=("spam",),
    ),
    "full": Budget(
        max_tokens=256,
        epochs=20,
        full_epochs=10,
        neural_mails=None,
        linear_mails=None,
        validation_mails=None,
        linear_seeds=10,
        main_seeds=5,
        other_seeds=5,
        baseline_tasks=tuple(TASKS),
    ),
}


@dataclass(frozen=True)
class Run:
    method: str
    encoder: str | None = None
    task: str = "spam"
    seed: int = 0
    shots: int = 10
    perturbations: int = 10
    rationales: str = "good"  # the table's column; "weak" is a small model's, "none" is none
    rationale_dropout: float = 0.0
    split: str = "test"
    margin: float | None = None  # of the linear recipes; None judges only the whole mail


DUALLM = Run("duallm", DISTILBERT)
HIDDEN = replace(DUALLM, rationale_dropout=0.5)  # other encoders, weak rationales and the sweeps are run in this form
WEAK = replace(HIDDEN, rationales="weak")
HEAD = Run("head", DISTILBERT)
LINEAR = {"Blend": Run("blend", margin=MARGIN), "TF-IDF and MiniLM": Run("tfidf-minilm", margin=MARGIN)}
CANDIDATES = {
    name: Run(name, split="validation")
    for name in ("tfidf", "minilm", "e5", "tfidf-minilm", "tfidf-e5", "blend-40", "blend-60", "blend-75", "blend")
} | {f"blend, margin {margin}": Run("blend", split="validation", margin=margin) for margin in (0.25, 0.5, 0.75)}
TABLE = {
    "DualLM-DistilBERT": DUALLM,
    **{f"DualLM-{name}, half hidden": replace(HIDDEN, encoder=encoder) for name, encoder in ENCODERS.items()},
    **{f"{name}-H": Run("head", encoder) for name, encoder in ENCODERS.items()},
    "WARP": Run("warp", DISTILBERT),
    "Distilling": Run("distill"),
    **{f"{name}-F": Run("finetune", encoder) for name, encoder in ENCODERS.items()},
}
FORMS = {"as printed": replace(DUALLM, split="validation"), "half hidden": replace(HIDDEN, split="validation")}
SHOTS = {shots: replace(HIDDEN, shots=shots) for shots in (2, 5, 10, 20)}
PERTURBATIONS = {count: replace(HIDDEN, perturbations=count) for count in (1, 5, 10, 20)}
COMPONENTS = {
    "head only": HEAD,
    "rationales": replace(DUALLM, perturbations=0),
    "perturbations": replace(HIDDEN, rationales="none"),
    "both, as printed": DUALLM,
    "both, half hidden": HIDDEN,
}


def repeat(runs, seeds, tasks=TASKS):
    return [replace(run, task=task, seed=seed) for run in runs for task in tasks for seed in range(seeds)]


def plan(budget):
    """The runs of each part."""
    baselines = [run for run in TABLE.values() if run.method != "duallm"]
    return {
        "forms": repeat(FORMS.values(), budget.main_seeds, ["spam"])
        + repeat(FORMS.values(), budget.other_seeds, ["type"]),
        "duallm": repeat([DUALLM, HIDDEN, HEAD], budget.main_seeds),
        "validation": repeat(CANDIDATES.values(), budget.linear_seeds // 2),
        "linear": repeat(LINEAR.values(), budget.linear_seeds)
        + repeat([replace(LINEAR["Blend"], shots=shots) for shots in SHOTS], budget.linear_seeds, ["spam"]),
        "weak": repeat([WEAK], budget.main_seeds, ["spam", "type"]),
        "table": repeat([run for run in TABLE.values() if run not in baselines], budget.other_seeds)
        + repeat(baselines, budget.other_seeds, budget.baseline_tasks),
        "figure": repeat(
            [*COMPONENTS.values(), *SHOTS.values(), *PERTURBATIONS.values()], budget.other_seeds, ["spam"]
        ),
    }
