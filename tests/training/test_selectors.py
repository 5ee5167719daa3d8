import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mailing import lurelens, mail, write_table
from planted import planted

from lurelens import LurelensError, Scanner
from lurelens.data.examples import Example
from lurelens.model.folder import Settings, open_folder, write_folder
from lurelens.model.selector.model import layout
from lurelens.model.selector.words import MASKS, WordTokeniser
from lurelens.train import train
from lurelens.train.methods import PAPER_METHODS
from lurelens.train.selector import loop
from lurelens.train.selector.encoders import E1D
from lurelens.train.selector.export import export_network
from lurelens.train.selector.inputs import to_inputs
from lurelens.train.selector.options import Options, choose_options
from lurelens.train.selector.segments import Mails
from lurelens.train.selector.trainer import Trainer
from lurelens.train.selector.vocabulary import build_vocabulary

UNSEEN = planted(60, seed=1)


def fit_selector(examples, options, validation=(), checkpoint=None):
    return Trainer(examples, options).fit(validation=validation, checkpoint=checkpoint)


def assert_export_agrees(network, options, folder):
    examples = [*UNSEEN, Example(["Zzz"], "benign"), Example(["½", *UNSEEN[1].sentences * 15], "benign")]
    logits, weights = network.predict(to_inputs(examples, network.encoder, options))
    write_folder(folder, Settings("test", options.method, "selector"), export_network(network, options.lure_prior), "")
    model = open_folder(folder).load_text_model()
    judgements = model.judge([example.sentences for example in examples])
    assert [judgement.logit for judgement in judgements] == pytest.approx(logits, abs=0.02)
    assert np.concatenate([j.weights for j in judgements]) == pytest.approx(np.concatenate(weights), abs=0.01)
    assert [model.judge([example.sentences])[0].logit for example in examples] == [j.logit for j in judgements]


@pytest.mark.parametrize("method", PAPER_METHODS)
def test_each_method_lowers_its_loss_finds_the_planted_sentence_and_exports(method, tmp_path, monkeypatch):
    lines = []
    monkeypatch.setattr(loop, "tell", lines.append)
    options = choose_options(method, {"epochs": 10, "batch_size": 32})
    network = fit_selector(planted(480), options)
    first, *_, last = (float(line.rpartition(" ")[2]) for line in lines)
    assert last < 0.7 * first
    logits, weights = network.predict(to_inputs(UNSEEN, network.encoder, options))
    # A selector may tell honest mail by the absence of a lure, so only phishing must show its sentence.
    found = [w.argmax() == e.columns["place"] for w, e in zip(weights, UNSEEN, strict=True) if e.label == "phishing"]
    assert np.mean(found) >= 0.9
    assert np.mean((logits > 0) == [example.label == "phishing" for example in UNSEEN]) >= 0.9
    assert_export_agrees(network, options, tmp_path)


@pytest.mark.parametrize("setting", [{"form": "printed"}, {"lure-prior": "true", "form": "normalised", "selected": 3}])
def test_variants_export(setting, tmp_path):
    options = choose_options("ai2tale", {"epochs": 1, **setting})
    assert_export_agrees(fit_selector(planted(64), options), options, tmp_path)


def test_a_hugging_face_encoder_is_fine_tuned_and_exports(tmp_path):
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *build_vocabulary(planted(50))]
    transformers.BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained(tmp_path / "bert")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    original = transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes))
    original.save_pretrained(tmp_path / "bert")
    options = choose_options("ai2tale", {"epochs": 1}, encoder=str(tmp_path / "bert"))
    network = fit_selector(planted(64), options)
    assert not torch.equal(
        network.encoder.transformer.get_input_embeddings().weight, original.get_input_embeddings().weight
    )
    assert_export_agrees(network, options, tmp_path / "model")
    assert "for this model" in Scanner(tmp_path / "model").scan("Far too long. " * 10_000).error


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    examples, options = planted(64), Options(epochs=3)
    unbroken = fit_selector(examples, options, UNSEEN)
    lines = []

    def interrupt(line):
        lines.append(line)
        if len(lines) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "tell", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit_selector(examples, options, UNSEEN, tmp_path / "checkpoint.pt")
    resumed = fit_selector(examples, options, UNSEEN, tmp_path / "checkpoint.pt")
    assert lines[2] == "resuming after epoch 1"
    assert all(map(torch.equal, unbroken.parameters(), resumed.parameters()))


@given(st.lists(st.lists(st.sampled_from("abcz"), max_size=6).map(" ".join), min_size=1, max_size=5))
def test_packed_encoder_equals_a_plain_convolution(sentences):
    encoder = E1D(WordTokeniser([*MASKS, "a", "b", "c"]), len(MASKS) + 3, Options()).eval()
    rows = encoder.tokenise(sentences)
    packed = encoder(**{name: torch.from_numpy(array) for name, array in encoder.collate(rows).items()})
    for row, vector in zip(rows, packed, strict=True):
        embedded = encoder.embedding(torch.tensor(row[:-1].tolist() or [0])).T
        plain = torch.conv1d(embedded, encoder.taps.permute(2, 1, 0), encoder.bias, padding=1).relu().amax(1)
        assert torch.allclose(vector, plain, atol=1e-6)


@given(st.lists(st.lists(st.integers(-3, 3), min_size=1, max_size=5), min_size=1, max_size=5))
def test_packed_softmax_and_top_stay_inside_each_mail(mails):
    packed = Mails(*map(torch.from_numpy, layout(list(map(len, mails))).values()), None)
    each = [torch.tensor(mail).float() for mail in mails]
    assert torch.allclose(
        packed.log_softmax(torch.cat(each)), torch.cat([one.log_softmax(0) for one in each]), atol=1e-6
    )
    assert packed.position[packed.top(torch.cat(each)) == 1].tolist() == [mail.index(max(mail)) for mail in mails]
    best_two = [sorted(sorted(range(len(mail)), key=lambda place: -mail[place])[:2]) for mail in mails]
    assert packed.position[packed.top(torch.cat(each), 2) == 1].tolist() == [place for two in best_two for place in two]


def test_the_vocabulary_holds_no_address_number_or_rare_word():
    common = ["Write to ann@corp.example or www.corp.example/x, call 555-0100 code A7X9Q2"]
    examples = [Example(common, "benign") for _ in range(5)] + [Example(["Zebulon"], "benign", {"group": "g"})] * 5
    assert set(build_vocabulary(examples)) == {*MASKS, "write", "to", "or", "call", "code"}


def test_bad_settings_and_one_label_are_refused():
    with pytest.raises(LurelensError, match="cannot set"):
        choose_options("ai2tale", {"epochs": "many"})
    for setting in ({"form": "guided"}, {"rest": 1}, {"lure_prior": True}):
        with pytest.raises(LurelensError, match="of the ai2tale method"):
            choose_options("l2x", setting)
    with pytest.raises(LurelensError, match="both phishing and benign"):
        fit_selector(planted(10)[::2], Options())


def test_train_then_scan_from_the_command_line(tmp_path):
    rows = [{"label": example.label, "text": " ".join(example.sentences)} for example in planted(400)]
    data, out = write_table(tmp_path / "data.jsonl", rows), tmp_path / "model"
    assert lurelens("train", data, "--out", out, "--set", "epochs=15").returncode == 0
    assert Scanner(out).scan(" ".join(UNSEEN[1].sentences)).verdict == "phishing"
    copied = mail(" ".join(UNSEEN[1].sentences), sender="DHL <noreply@dhl.com>")
    assert Scanner(out).scan(copied).verdict == "benign"  # every family gets the judge
    assert not list(out.glob(".*"))
    assert b"site-packages" not in (out / "head.onnx").read_bytes()
    assert b"not empty" in lurelens("train", data, "--out", out).stderr


def test_train_is_a_python_call_too(tmp_path):
    rows = [{"label": example.label, "text": " ".join(example.sentences)} for example in planted(40)]
    data = write_table(tmp_path / "data.jsonl", rows)
    out = train(str(data), str(tmp_path / "model"), method="l2x", settings={"epochs": 1, "batch_size": 8})
    settings = open_folder(out).settings
    assert (settings.method, settings.options["training"]["batch_size"]) == ("l2x", 8)
    with pytest.raises(LurelensError, match="temperature to 0: Input should be greater than 0"):
        train(data, tmp_path / "other", settings={"temperature": 0})
