"""What a label means."""

from lurelens.errors import LurelensError

HARMFUL = frozenset(("phishing", "phish", "phishing email", "malicious", "fraud", "scam", "spam", "1", "true", "yes"))
HARMLESS = frozenset(("benign", "legitimate", "legit", "ham", "safe", "safe email", "0", "false", "no"))


def is_known(label: str) -> bool:
    return label.casefold() in HARMFUL | HARMLESS


def is_harmful(label: str) -> bool:
    """Whether a label of a two-class data set means phishing."""
    if not is_known(label):
        raise LurelensError(f"the label {label!r} is neither 'phishing' nor 'benign' (nor spam/ham, 1/0 or true/false)")
    return label.casefold() in HARMFUL
