import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import EXAMPLES, LURE, PHISH, lurelens, mail, write_table

from lurelens import Scanner
from lurelens.data.examples import Example
from lurelens.mail.parse import parse_text
from lurelens.model.folder import BUNDLED, open_folder
from lurelens.model.phrases.features import extract
from lurelens.train.phrases.adapt import Adapter
from lurelens.train.phrases.data import assign_folds
from lurelens.train.written import written_examples


@given(st.lists(st.text(st.characters(exclude_characters="\n"), max_size=30), min_size=1, max_size=6))
def test_every_sentence_has_its_place_in_the_features(sentences):
    features = extract(sentences)
    assert len(features.word_starts) == features.line_ends.sum() == len(sentences)
    assert features.distinct()[0].tolist() == features.counted()[0].tolist()


def test_addresses_urls_and_digits_are_masked():
    one = extract(["Mail ann@a.example 4711 at https://a.example/x"])
    other = extract(["Mail bob@b.example 1234 at http://www.b.example"])
    assert one.counted()[0].tolist() == other.counted()[0].tolist()


def test_a_source_is_never_split_between_folds():
    examples = [Example(["x"], label, {"source": f"s{n % 7}"}) for n in range(70) for label in ("benign", "phishing")]
    pairs = {(e.label, e.columns["source"], fold) for e, fold in zip(examples, assign_folds(examples), strict=True)}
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
    assert Scanner(out).scan(PHISH).evidence[0].text == LURE


def notice(number):
    name, days = ("Ana", "Ben", "Cleo", "Dev", "Eli")[number % 5], ("two", "three", "five", "ten")[number % 4]
    return (
        f"Dear {name},\nYour Tarnwick campus password expires in {days} days.\n"
        "Verify your account on the Tarnwick staff portal to keep access to your mailbox.\nTarnwick IT Helpdesk"
    )


def test_adapt_mends_false_warnings_and_does_not_forget(bundled, tmp_path):
    def digest():
        return [hashlib.sha256(path.read_bytes()).digest() for path in sorted(BUNDLED.iterdir())]

    (tmp_path / "benign").mkdir()
    for number in range(6):
        (tmp_path / "benign" / f"{number}.eml").write_bytes(mail(notice(number), subject="Password expiry"))
    unseen, before = mail(notice(7), subject="Password expiry"), digest()
    done = lurelens("adapt", tmp_path / "benign", "--out", tmp_path / "ours")
    assert done.stdout.decode().splitlines()[1].split() == ["your", "honest", "mail", "6", "6", "0"]
    adapted = Scanner(tmp_path / "ours")
    assert (bundled.scan(unseen).flagged, adapted.scan(unseen).flagged) == (True, False)
    assert [r.verdict for r in adapted.scan_paths(EXAMPLES)] == [r.verdict for r in bundled.scan_paths(EXAMPLES)]
    assert adapted.scan(PHISH).verdict == "phishing"
    assert digest() == before


@pytest.mark.parametrize(
    "marked", ["The tulip ledger wants your countersign by noon.", "Bring the spare kettle along too."]
)
def test_adapt_learns_missed_phishing_and_its_marked_sentence(marked):
    message = parse_text("Hi there. The tulip ledger wants your countersign by noon. Bring the spare kettle along too.")
    example = Example(message.plain_sentences, "phishing", {"lures": [marked]}, message)
    adapter = Adapter(open_folder())
    model = adapter.adapt([example])
    assert (adapter.count_flagged(adapter.base, [example]), adapter.count_flagged(model, [example])) == (0, 1)
    assert example.sentences[model.judge([example.sentences])[0].weights.argmax()] == marked
