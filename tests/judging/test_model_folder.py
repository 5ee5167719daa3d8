import json
import shutil
from pathlib import Path

import pytest

from lurelens import LurelensError, Scanner
from lurelens.model.folder import BUNDLED

STORED = Path(__file__).with_name("format-1")


def edit(folder, **changes):
    settings = folder / "model.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "model.json").unlink(), "not a model folder"),
        (lambda folder: (folder / "model.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "model.json").write_text("[]"), "damaged"),
        (lambda folder: (folder / "weights.npy").write_bytes(b"cut"), "weights.npy does not match"),
        (lambda folder: (folder / "categories.npy").unlink(), "categories.npy"),
        (lambda folder: edit(folder, format=3, novelty=1), "upgrade Lurelens"),
        (lambda folder: edit(folder, runtime="os"), "unknown runtime"),
        (lambda folder: edit(folder, options={}), "damaged"),
        (lambda folder: edit(folder, thresholds={"suspicious": 0.9, "phishing": 0.1}), "thresholds"),
        (lambda folder: edit(folder, thresholds={"suspicious": 0.5, "phishing": 0.9, "text_only": 74}), "is 74"),
        (lambda folder: edit(folder, thresholds={"suspicious": 0.5, "phishing": 0.9, "textonly": 1}), "textonly"),
        (lambda folder: edit(folder, combiner={"findings": {"qr_cod": 1}}), "'qr_cod' is not the code"),
        (lambda folder: edit(folder, combiner={"findings": {"qr_code": "high"}}), "qr_code is 'high'"),
        (lambda folder: edit(folder, combiner={"text": None}), "text is None"),
    ],
)
def test_a_damaged_or_newer_folder_is_refused(tmp_path, damage, cause):
    damage(shutil.copytree(BUNDLED, tmp_path / "model"))
    with pytest.raises(LurelensError, match=cause):
        Scanner(tmp_path / "model")


def test_the_bundled_model_is_small_and_credits_its_sources():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) <= 42_000_000
    card = (BUNDLED / "README.md").read_text()
    assert all(words in card for words in ("non-commercial", "state no licence", "Jose Nazario"))
    assert "not known" not in card


@pytest.mark.parametrize("runtime", ["phrases", "selector", "linear", "transformer"])
def test_stored_folders_give_the_scores_that_they_gave(tmp_path, monkeypatch, runtime):
    """These archives are never regenerated: users' folders must keep their meaning."""
    if runtime in ("linear", "transformer"):
        pytest.importorskip("tokenizers", reason="needs the tokenizers extra")
        # The discount on short sentences is the scanner's. Without it, the folder's own ranking shows.
        monkeypatch.setattr("lurelens.model.fewshot.passages.FULL_SENTENCE", 1)
    shutil.unpack_archive(STORED / f"{runtime}.tar.xz", tmp_path)
    scanner = Scanner(tmp_path)
    for text, (score, lure) in json.loads((tmp_path / "expected.json").read_text()).items():
        report = scanner.scan(text)
        assert (report.score, report.evidence[0].text) == (pytest.approx(score, abs=1e-4), lure)


def test_an_edited_model_has_another_name(bundled, tmp_path):
    folder = shutil.copytree(BUNDLED, tmp_path / "model")
    edit(folder)  # only laid out anew
    assert Scanner(folder).model_name == bundled.model_name
    edit(folder, thresholds={"suspicious": 0.6, "phishing": 0.9})
    name, version = Scanner(folder).scan("Hello").model.split()
    assert (name, bundled.model_name.split()[0]) == ("edited", "bundled")
    assert version not in bundled.model_name
