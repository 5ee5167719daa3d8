"""The runs of AI2TALE's study."""

from itertools import product

from lurelens.train.methods import PAPER_METHODS

TUNING_MAILS = 3000
RATES = (5e-4, 2e-3)
# Four settings for each method: its penalty, or else the rate, by its temperature, or else the rate.
TUNING = {
    "ai2tale": {"bottleneck": (1e-3, 2e-3), "temperature": (0.5, 1.0)},
    "l2x": {"learning_rate": RATES, "temperature": (0.5, 1.0)},
    "invase": {"bottleneck": (0.01, 0.1), "learning_rate": RATES},
    "icvh": {"learning_rate": RATES, "temperature": (0.5, 1.0)},
    "vibi": {"bottleneck": (0.01, 0.1), "temperature": (0.7, 1.0)},
    "aim": {"bottleneck": (1e-4, 1e-3), "temperature": (0.2, 1.0)},
}
GRID = {"bottleneck": (0.1, 0.01, 0.001), "sigma": (0.1, 0.2, 0.3), "temperature": (0.5, 1.0)}
ABLATIONS = {
    "No bottleneck": {"bottleneck": 0.0},
    "No random masks": {"random_mask": False},
    "Neither": {"bottleneck": 0.0, "random_mask": False},
    "form=normalised": {"form": "normalised"},
    "form=printed": {"form": "printed"},
    "form=guided": {"form": "guided"},
    "lure_prior=true": {"lure_prior": True},
}
SAME_STEPS = {"sentences": 12, "epochs": 2, "batch_size": 16, "form": "normalised"}  # for both encoders
ENCODER_TUNING_MAILS, ENCODER_MAILS = 1000, 3000
_FEW_TO_VALIDATE = {"validation_mails": 400}
ENCODER_TUNING = {
    "EBERT": {"encoder_rate": (0.025, 0.1), "temperature": (0.5, 1.0)},
    "E1D": {"learning_rate": (2e-3, 5e-3), "temperature": (0.5, 1.0)},
}


def grid(axes):
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def tuned(results, section, name):
    """The settings with the best Label-Accuracy on validation mail."""
    tried = [result for result in results if (result["section"], result["name"]) == (section, name)]
    if not tried:
        raise SystemExit(f"run the section {section} first")
    return max(tried, key=lambda result: result["paper-validation"]["label_accuracy"])["settings"]


def run(name, settings, on, data="paper", mails=None):
    return {"name": name, "settings": settings, "on": on, "data": data, "mails": mails}


def tuning(results, arguments):
    for method in PAPER_METHODS:
        for settings in grid(TUNING[method]):
            yield run(method, {"method": method, **settings}, ["paper-validation"], mails=TUNING_MAILS)


def methods(results, arguments):
    for seed, method in product(range(arguments.seeds), PAPER_METHODS):
        yield run(method, tuned(results, "tuning", method) | {"seed": seed}, ["paper-test", "modern-test"])


def three_sentences(results, arguments):
    for method in PAPER_METHODS:
        yield run(method, tuned(results, "tuning", method) | {"selected": 3}, ["paper-test"])


def ablations(results, arguments):
    for seed, (name, change) in product(range(arguments.seeds), ABLATIONS.items()):
        yield run(name, tuned(results, "tuning", "ai2tale") | change | {"seed": seed}, ["paper-test", "modern-test"])


def stability(results, arguments):
    for settings in grid(GRID):
        name = "λ {bottleneck}, σ {sigma}, τ {temperature}".format(**settings)
        yield run(name, settings, ["paper-validation"], mails=TUNING_MAILS)


def encoder_tuning(results, arguments):
    for name, encoder in (("EBERT", arguments.encoder), ("E1D", "e1d")):
        for settings in grid(ENCODER_TUNING[name]):
            settings = {"encoder": encoder, **SAME_STEPS, **settings}
            yield run(name, settings, ["paper-validation"], mails=ENCODER_TUNING_MAILS) | _FEW_TO_VALIDATE


def encoders(results, arguments):
    for seed, name in product(range(arguments.seeds), ENCODER_TUNING):
        settings = tuned(results, "encoder_tuning", name) | {"seed": seed}
        yield run(name, settings, ["paper-test", "modern-test"], mails=ENCODER_MAILS) | _FEW_TO_VALIDATE


def levers(results, arguments):
    paper = {"epochs": 3, "sentences": 40, "learning_rate": 3e-3}
    today = paper | {"epochs": 1, "balanced": True}  # about as many steps
    vectors = today | {"word_vectors": arguments.word_vectors}
    bundled = vectors | {"form": "guided"}
    variants = {
        "Today's mail, with honest notices": today,
        "and pretrained word vectors": vectors,
        "The guided form": bundled,
        "without coverage": bundled | {"coverage": 0.0},
        "without the loss on the rest": bundled | {"rest": 0.0},
        "without pretrained word vectors": bundled | {"word_vectors": ""},
        "without the bottleneck": bundled | {"bottleneck": 0.0},
        "without random masks": bundled | {"random_mask": False},
        "with splicing": bundled | {"splice": 0.5},
    }
    for seed in range(arguments.seeds):
        yield run("The paper's mail", paper | {"seed": seed}, ["modern-train"])
        for name, settings in variants.items():
            yield run(name, settings | {"seed": seed}, ["modern-train"], "today")
        yield run("on the paper's mail", bundled | paper | {"seed": seed}, ["modern-train"])


SECTIONS = {
    section.__name__: section
    for section in (tuning, methods, three_sentences, ablations, stability, encoder_tuning, encoders, levers)
}
