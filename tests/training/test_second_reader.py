"""The second reader, on a tiny encoder with random weights."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mailing import write_table
from planted import PLANTS, planted

from lurelens import LurelensError, Scanner
from lurelens.data.examples import Example
from lurelens.mail.parse import parse_text
from lurelens.model.reader.inputs import END, SENTENCES, TOKENS, pack, tokenise
from lurelens.model.reader.model import PIECES_FILE, Reader
from lurelens.model.subwords import Subwords
from lurelens.train import train
from lurelens.train.phrases import held_out, run
from lurelens.train.reader import fit
from lurelens.train.reader.options import ReaderOptions
from lurelens.train.reader.run import LABELS, ReaderTrainer
from lurelens.train.reader.vocabulary import cut_vocabulary

UNUSED = "▁ᚠᚢᚦ"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    import tokenizers
    import transformers

    special = ["<s>", "<pad>", "</s>", "<unk>"]
    words = sorted({f"▁{word}" for example in planted(60) for word in " ".join(example.sentences).split()})
    backend = tokenizers.Tokenizer(
        tokenizers.models.Unigram([(piece, -1.0) for piece in (*special, UNUSED, *words)], 3)
    )
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    backend.add_special_tokens(special)
    folder = tmp_path_factory.mktemp("encoder")
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words) + 5, **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def subwords(encoder):
    return Subwords((encoder / "tokenizer.json").read_text())


def labelled(count, seed=0):
    examples = []
    for example in planted(count, seed):
        lure = example.sentences[example.columns["place"]]
        marks = (
            {"lures": [lure], "ask": "sign-in", "kind": "credential"}
            if example.label == "phishing"
            else {"ask": "none"}
        )
        message = parse_text("\n\n".join(example.sentences))
        examples.append(Example(message.plain_sentences, example.label, marks, message))
    return examples


def test_it_learns_label_lure_and_ask_and_a_saved_reader_is_not_trained_again(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "ENCODER_RATE", 3e-3)
    examples = labelled(800)
    trainer = ReaderTrainer(examples, ReaderOptions(str(encoder), layers=1, draws=3000), tmp_path)
    files = trainer.files(np.ones(len(examples), bool), "final")
    reader = Reader(files.__getitem__, LABELS)
    unseen = [(example, reader.read(example.sentences)) for example in labelled(60, seed=1)]
    assert np.mean([(reading.logit > 0) == (example.label == "phishing") for example, reading in unseen]) > 0.9
    phishing = [(example, reading) for example, reading in unseen if example.label == "phishing"]
    assert np.mean([e.sentences[max(r.lures, key=r.lures.get)] in PLANTS["phishing"] for e, r in phishing]) > 0.9
    assert np.mean([(reading.ask, reading.category) == ("sign-in", "credential") for _, reading in phishing]) > 0.9
    assert UNUSED not in files[PIECES_FILE].decode()

    monkeypatch.setattr(trainer, "_train", None)
    assert trainer.files(np.ones(len(examples), bool), "final")[PIECES_FILE] == files[PIECES_FILE]


def test_train_writes_a_folder_that_reads_twice(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(held_out, "READER_FOLDS", 2)
    monkeypatch.setattr(run, "written_examples", list)
    data = write_table(tmp_path / "data.jsonl", [{"label": e.label, "text": e.message.text} for e in labelled(120)])
    out = train(data, tmp_path / "model", method="phrases", encoder=str(encoder), settings={"layers": 1, "draws": 64})
    assert Scanner(out).scan(labelled(2, seed=1)[1].message.text).flagged
    assert not list(out.glob(".*"))
    assert str(encoder.parent) not in (out / "model.json").read_text()
    (out / "reader.onnx").unlink()
    with pytest.raises(LurelensError, match=r"reader\.onnx is missing"):
        Scanner(out)


def test_a_cut_vocabulary_reads_known_words_as_before(subwords):
    examples = planted(60)
    definition, former_ids = cut_vocabulary(subwords.definition, examples)
    sentences = examples[0].sentences
    assert [former_ids[token] for token in Subwords(definition).encode(sentences).ids] == subwords.encode(
        sentences
    ).ids.tolist()


def test_the_lure_loss_is_cross_entropy_against_the_grades():
    mails = [fit.ReaderInput([], [2, 1, 0], True), fit.ReaderInput([], [0, 0, 0], False)]
    logits = torch.tensor([[0.5, 0.25, 0.25], [0.9, 0.05, 0.05]]).log()
    expected = -(np.log(0.5) + fit.LESSER_LURE * np.log(0.25)) / (1 + fit.LESSER_LURE)
    assert fit.lure_loss(logits, mails).item() == pytest.approx(expected)


@given(st.lists(st.integers(0, 90).map("The gardener ".__mul__), min_size=1, max_size=50))
def test_any_mail_fits_one_reading(subwords, sentences):
    rows = tokenise(subwords, sentences)
    packed = pack([rows])
    assert 1 <= len(rows) <= SENTENCES
    assert packed["ids"].shape[1] <= 1 + TOKENS
    assert packed["members"][0].sum(0).tolist() == [0] + [1] * (packed["ids"].shape[1] - 1)
    assert all(row[-1] == END for row in rows)
