"""The one table of training methods."""

from typing import Literal

Family = Literal["selector", "phrases", "fewshot"]  # the subpackage that trains it

METHODS: dict[str, Family] = {
    "ai2tale": "selector",
    "l2x": "selector",
    "invase": "selector",
    "icvh": "selector",
    "vibi": "selector",
    "aim": "selector",
    "phrases": "phrases",
    "blend": "fewshot",
    "tfidf-minilm": "fewshot",
    "duallm": "fewshot",
    "head": "fewshot",
    "finetune": "fewshot",
    "warp": "fewshot",
    "distill": "fewshot",
}
DEFAULT = "ai2tale"
FEW_SHOT_DEFAULT = "blend"
PAPER_METHODS = tuple(name for name, family in METHODS.items() if family == "selector")
