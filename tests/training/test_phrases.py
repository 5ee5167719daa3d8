from hypothesis import given
from hypothesis import strategies as st
from mailing import LURE, PHISH, lurelens, write_table

from lurelens import Scanner
from lurelens.data.examples import Example
from lurelens.model.phrases.features import extract
from lurelens.train import train
from lurelens.train.weighting import assign_folds
from lurelens.train.written import written_examples


@given(st.lists(st.text(st.characters(exclude_characters="\n"), max_size=30), min_size=1, max_size=6))
def test_every_sentence_has_its_place_in_the_features(sentences):
    features = extract(sentences)
    assert len(features.sentence_words.starts) == len(features.sentence_bytes.starts) == len(sentences)
    assert features.distinct()[0].tolist() == features.counted()[0].tolist()


def test_addresses_urls_and_digits_are_masked():
    one = extract(["Mail ann@a.example 4711 at https://a.example/x"])
    other = extract(["Mail bob@b.example 1234 at http://www.b.example"])
    assert one.counted()[0].tolist() == other.counted()[0].tolist()


def test_a_source_is_never_split_between_folds():
    examples = [Example(["x"], label, {"source": f"s{n % 7}"}) for n in range(70) for label in ("benign", "phishing")]
    pairs = {(e.label, e.columns["source"], fold) for e, fold in zip(examples, assign_folds(examples, 5), strict=True)}
    assert len(pairs) == 14


def test_training_leaves_out_chosen_sources_and_credits_the_rest(tmp_path):
    rows = [
        {"label": example.label, "text": example.message.text, "source": ("enron", "fraud-419", "mine")[number % 3]}
        for number, example in enumerate(written_examples()[::12])
    ]
    data, out = write_table(tmp_path / "data.jsonl", rows), tmp_path / "model"
    assert lurelens("train", data, "--method", "phrases", "--where", "source!=enron", "--out", out).returncode == 0
    card = (out / "README.md").read_text()
    assert "**non-commercial use only**: fraud-419" in card
    assert "enron" not in card
    assert "| written |" in card
    assert Scanner(out).scan(PHISH).evidence[0].text == LURE

    train(data, tmp_path / "own", method="phrases", where=["Source!=enron,Written"])
    assert "| written |" not in (tmp_path / "own" / "README.md").read_text()
