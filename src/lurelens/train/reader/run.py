"""Second readers for any part of some labelled mail, each saved once it is trained."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from lurelens.data.examples import Example
from lurelens.model.reader.inputs import TOKENS, pack, tokenise
from lurelens.model.reader.model import GRAPH_FILE, NO_ASK, PIECES_FILE, Reader
from lurelens.model.reader.pieces import Pieces
from lurelens.progress import tell
from lurelens.signals.ask_kinds import ASKS
from lurelens.train.checkpoints import checkpoint_path, save_checkpoint
from lurelens.train.export import quantise, to_onnx
from lurelens.train.phrases.fit import CATEGORIES
from lurelens.train.pretrained import load_pretrained
from lurelens.train.reader.drawing import UNLABELLED, Drawer, ReaderInput
from lurelens.train.reader.encoder import Encoder, Size
from lurelens.train.reader.fit import fit
from lurelens.train.reader.network import ReaderNetwork
from lurelens.train.reader.options import ReaderOptions
from lurelens.train.reader.vocabulary import cut_vocabulary
from lurelens.train.weighting import column_of, drawing_weights, labels_of, lure_grades
from lurelens.train.written import SOURCE as WRITTEN
from lurelens.train.written import written_banners

LABELS = {"asks": [NO_ASK, *ASKS], "categories": list(CATEGORIES)}
WRITTEN_LURES = 0.2  # the written mail marks one lure each, so its other sentences are doubtful negatives
MOST_DRAWS = 6  # of one mail, as a multiple of an even share


class ReaderTrainer:
    def __init__(self, examples: Sequence[Example], options: ReaderOptions, out: Path) -> None:
        self.examples = examples
        self.options = options
        self._checkpoint = checkpoint_path(out, options, examples)

    def reader(self, chosen: np.ndarray, name: str) -> Reader:
        return Reader(self.files(chosen, name).__getitem__, LABELS)

    def files(self, chosen: np.ndarray, name: str) -> dict[str, bytes]:
        """The files of a reader that has learnt from the chosen examples."""
        checkpoint = self._checkpoint.with_suffix(f".{name}.pt")
        if not checkpoint.exists():
            tell(f"training the second reader: {name}")
            save_checkpoint(self._train(chosen), checkpoint)
        saved = torch.load(checkpoint, weights_only=True)
        network = self._network(saved["vocabulary"])
        network.load_state_dict(saved["network"])
        sample = pack([tokenise(Pieces(saved["pieces"]), ["Your parcel is here.", "Thank you.", "See you soon"])])
        graph = to_onnx(network.eval(), sample, {"ids": (1,), "members": (1, 2)})
        return {GRAPH_FILE: quantise(graph), PIECES_FILE: saved["pieces"]}

    def _network(self, vocabulary: list[int]) -> ReaderNetwork:
        options = self.options
        encoder = Encoder(options.encoder, vocabulary, Size(options.layers, options.heads, options.neurons))
        return ReaderNetwork(encoder, len(LABELS["asks"]), len(LABELS["categories"]))

    def _train(self, chosen: np.ndarray) -> dict:
        options = self.options
        examples = [example for example, is_chosen in zip(self.examples, chosen, strict=True) if is_chosen]
        _, tokeniser = load_pretrained(options.encoder, num_hidden_layers=1)
        pieces, vocabulary = cut_vocabulary(tokeniser.backend_tokenizer.to_str(), examples)
        drawer = _drawer(examples, Pieces(pieces), options.seed)
        torch.manual_seed(options.seed)
        network = self._network(vocabulary)
        fit(network, drawer, round(options.draws * chosen.mean()))
        return {"network": network.state_dict(), "vocabulary": vocabulary, "pieces": pieces}


def _drawer(examples: Sequence[Example], pieces: Pieces, seed: int) -> Drawer:
    labels = labels_of(examples)
    mails = [_to_input(example, harmful, pieces) for example, harmful in zip(examples, labels, strict=True)]
    banners = [tokenise(pieces, [banner])[0] for banner in written_banners()]
    return Drawer(mails, _chances(examples), banners, seed)


def _to_input(example: Example, harmful: bool, pieces: Pieces) -> ReaderInput:
    def index(names: list[str], column: str) -> int:
        return names.index(example.columns[column]) if example.columns.get(column) in names else UNLABELLED

    grades = lure_grades(example) or dict.fromkeys(example.sentences, 0)
    rows = tokenise(pieces, grades, room=3 * TOKENS)
    return ReaderInput(
        rows=rows,
        grades=list(grades.values())[: len(rows)],
        harmful=bool(harmful),
        ask=index(LABELS["asks"], "ask"),
        category=index(LABELS["categories"], "kind"),
        lure_trust=WRITTEN_LURES if example.columns.get("source") == WRITTEN else 1.0,
    )


def _chances(examples: Sequence[Example]) -> np.ndarray:
    """Time is spent where the phrases are weak: on honest notices, today's mail and other languages; and on lures."""
    labels, origins = labels_of(examples), column_of(examples, "origin")
    chances = drawing_weights(examples, twins=2)
    chances *= np.where([example.is_validation for example in examples], 2, 1)
    chances *= np.where([bool(example.columns.get("lures")) for example in examples] & (origins == "real"), 2, 1)
    chances /= 2 * np.where(labels, chances[labels].sum(), chances[~labels].sum())
    return np.minimum(chances, MOST_DRAWS / len(examples))
