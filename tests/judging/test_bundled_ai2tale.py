"""The second bundled model, which `--model ai2tale` names."""

import json
import shutil

import pytest
from mailing import EXAMPLES, LURE, PHISH, lurelens, mail, write_table

from lurelens import LurelensError, Scanner
from lurelens.model.folder import BUNDLED, open_folder

LURES = {
    "phishing-account.eml": "We noticed a sign-in to your online banking",
    "phishing-invoice.eml": "Open the attached secure document and sign in",
    "phishing-parcel-de.eml": "Bestätigen Sie innerhalb von 48 Stunden",
    "phishing-points-pt.eml": "Acesse o link abaixo e informe a senha",
}


@pytest.fixture(scope="module")
def ai2tale():
    return Scanner("ai2tale")


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.eml")), ids=lambda path: path.name)
def test_it_judges_the_examples_and_finds_their_lures(ai2tale, path):
    report = ai2tale.scan(path.read_bytes())
    assert report.flagged == (path.name in LURES)
    assert report.evidence[0].text.startswith(LURES.get(path.name, ""))


def test_it_is_small_and_whole():
    folder = open_folder("ai2tale")
    assert folder.settings.name == "ai2tale"  # and not "ai2tale (edited)"
    assert not folder.settings.options["training"]["lure_prior"]
    assert sum(file.stat().st_size for file in folder.path.iterdir()) < 15_000_000


@pytest.mark.parametrize("text", ["<s></s><pad>", "\u200b. . .", "0" * 5000, "ᚠᚢᚦ", "Thanks.\n\n" * 3000])
def test_odd_text_gets_a_score_and_leaves_the_next_mail_alone(ai2tale, text):
    model = open_folder("ai2tale").load_text_model()
    odd, after = model.judge([text.split("\n\n"), [LURE]])
    assert odd.weights.sum() == pytest.approx(1, abs=1e-3)
    assert after.logit == model.judge([[LURE]])[0].logit
    assert ai2tale.scan(mail(text)).score is not None


def test_commands_know_its_name(tmp_path):
    scanned = lurelens("scan", EXAMPLES, "--model", "ai2tale", "--format", "jsonl", "--jobs", "2")
    assert {json.loads(line)["model"].split()[0] for line in scanned.stdout.splitlines()} == {"ai2tale"}
    table = write_table(tmp_path / "mail.jsonl", [{"label": "phishing", "text": PHISH}])
    assert b"ai2tale" in lurelens("evaluate", table, "--model", "ai2tale").stdout


def test_a_folder_of_its_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ai2tale").mkdir()
    with pytest.raises(LurelensError, match="not a model folder"):
        open_folder("ai2tale")
    shutil.copy(BUNDLED / "model.json", tmp_path / "ai2tale")
    assert open_folder("ai2tale").settings.method == "phrases"
