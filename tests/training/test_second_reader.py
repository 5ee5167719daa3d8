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
from lurelens.model.reader.inputs import END, PADDING, SENTENCES, TOKENS, pack, tokenise
from lurelens.model.reader.model import PIECES_FILE, Reader
from lurelens.model.reader.pieces import Pieces
from lurelens.model.subwords import Subwords
from lurelens.train import train
from lurelens.train.phrases import held_out, run
from lurelens.train.pretrained import load_pretrained
from lurelens.train.reader import fit, switching
from lurelens.train.reader.drawing import LESSER_LURE, Drawer, ReaderInput, to_batch, token_count
from lurelens.train.reader.encoder import Encoder, Size
from lurelens.train.reader.network import Answers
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
    monkeypatch.setattr(fit, "ENCODER_RATE", 5e-3)
    monkeypatch.setattr(fit, "HEAD_RATE", 3e-3)
    monkeypatch.setattr(switching, "SWITCHED_MAILS", 0)  # random vectors have no translations
    examples = labelled(800)
    trainer = ReaderTrainer(examples, ReaderOptions(str(encoder), layers=1, draws=8000), tmp_path)
    files = trainer.files(np.ones(len(examples), bool), "final")
    reader = Reader(files.__getitem__, LABELS)
    unseen = [(example, reader.read(example.sentences)) for example in labelled(60, seed=1)]
    assert np.mean([(reading.logit > 0) == (example.label == "phishing") for example, reading in unseen]) > 0.9
    phishing = [(example, reading) for example, reading in unseen if example.label == "phishing"]
    assert np.mean([e.sentences[max(r.lures, key=r.lures.get)] in PLANTS["phishing"] for e, r in phishing]) > 0.9
    assert np.mean([(reading.ask, reading.category) == ("sign-in", "credential") for _, reading in phishing]) > 0.9
    assert UNUSED.encode() not in files[PIECES_FILE]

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
    assert [former_ids[token] for token in Pieces(definition).encode(sentences).ids] == subwords.encode(
        sentences
    ).ids.tolist()


def test_an_uncut_encoder_is_the_pretrained_one_and_padding_changes_nothing(encoder):
    ids = torch.tensor([[0, 7, 9, 12, END]])
    expected = load_pretrained(str(encoder))[0](ids).last_hidden_state
    states, _ = Encoder(str(encoder), list(range(20)), Size(2, 2, 32))(
        torch.nn.functional.pad(ids, (0, 3), value=PADDING)
    )
    assert torch.allclose(states[:, :5], expected, atol=1e-5)


def test_cutting_drops_the_heads_and_neurons_that_add_least(encoder, tmp_path):
    model, tokeniser = load_pretrained(str(encoder))
    for layer in model.encoder.layer:
        layer.attention.output.dense.weight.data[:, :16] = 0
        layer.output.dense.weight.data[:, ::2] = 0
    for part in (model, tokeniser):
        part.save_pretrained(tmp_path)
    ids = torch.tensor([[0, 7, 9, 12, END]])
    cut = Encoder(str(tmp_path), list(range(20)), Size(layers=2, heads=1, neurons=16))
    assert (cut.layers[0].project.out_features, cut.layers[0].up.out_features) == (48, 16)
    assert torch.allclose(cut(ids)[0], model(ids).last_hidden_state, atol=1e-5)


def test_the_label_loss_has_its_worked_value():
    rows = [np.array([5, END])] * 3
    mails = [ReaderInput(rows, [2, 1, 0], True, ask=0, category=1), ReaderInput(rows, [0, 0, 0], None)]
    halves = torch.tensor([[0.5, 0.25, 0.25], [0.9, 0.05, 0.05]]).log()
    answers = Answers(torch.tensor([0.8, 0.1]).logit(), halves, halves, halves)
    harm = -(0.96 * np.log(0.8) + 0.04 * np.log(0.2))
    lure = -(np.log(0.5) + LESSER_LURE * np.log(0.25)) / (1 + LESSER_LURE)
    expected = (harm + 0.5 * lure - 0.3 * np.log(0.5) - 0.2 * np.log(0.25)) / 2
    assert fit.label_loss(answers, to_batch(mails, torch.device("cpu"))).item() == pytest.approx(expected)


def test_switched_words_are_neighbours_and_marks_stay(monkeypatch):
    monkeypatch.setattr(switching, "NEIGHBOURS", 1)
    torch.manual_seed(0)
    pairs = torch.tensor([[1.0, 0], [0, 1], [1, 0.1], [0.1, 1]])
    neighbours = switching.nearest_words(torch.cat((torch.zeros(3, 2), pairs)))
    switched = switching.switch_words(torch.tensor([[0, 3, 4, END, PADDING]] * 500), neighbours)
    assert [set(column.tolist()) for column in switched.T] == [{0}, {3, 5}, {4, 6}, {END}, {PADDING}]


@given(st.lists(st.integers(1, 56), min_size=2, max_size=SENTENCES), st.integers(0, 99))
def test_a_varied_mail_fits_one_reading_and_is_not_called_harmful_without_its_opening(lengths, seed):
    lure = np.array([9, END])
    rows = [np.array([5, END]), lure, *(np.full(length, 6) for length in lengths)]
    harmful = ReaderInput(rows, [0, 2, *[0] * len(lengths)], True)
    honest = ReaderInput([np.full(length, 7) for length in lengths], [0] * len(lengths), False)
    (drawn,) = Drawer([harmful, honest], np.array([1.0, 0]), [np.array([8, END])], seed).batches(1, 30)
    for mail in drawn:
        assert token_count(mail) <= TOKENS
        assert [row is lure for row in mail.rows] == [grade == 2 for grade in mail.grades]
        assert bool(mail.harmful) == (2 in mail.grades)


@given(st.lists(st.integers(0, 90).map("The gardener ".__mul__), min_size=1, max_size=50))
def test_any_mail_fits_one_reading(subwords, sentences):
    rows = tokenise(subwords, sentences)
    packed = pack([rows])
    assert 1 <= len(rows) <= SENTENCES
    assert packed["ids"].shape[1] <= 1 + TOKENS
    assert packed["members"][0].sum(0).tolist() == [0] + [1] * (packed["ids"].shape[1] - 1)
    assert all(row[-1] == END for row in rows)
