"""What an interrupted run leaves in its output folder, to resume from."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lurelens.data.examples import Example


def checkpoint_path(out: Path, options: object, examples: Sequence[Example]) -> Path:
    """Named by the options and the data, so that only the same run resumes from it."""
    digest = hashlib.sha256(repr(options).encode())
    for example in examples:
        digest.update(repr((example.label, example.sentences)).encode())
    return out / f".checkpoint-{digest.hexdigest()[:12]}.pt"


def remove_checkpoints(out: Path) -> None:
    for checkpoint in out.glob(".checkpoint-*"):
        checkpoint.unlink()


def save_checkpoint(state: dict[str, Any], checkpoint: Path) -> None:
    import torch

    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, checkpoint.with_suffix(".part"))
    checkpoint.with_suffix(".part").replace(checkpoint)
