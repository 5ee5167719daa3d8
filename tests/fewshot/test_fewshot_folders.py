"""Training to a folder, and scanning with it."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("transformers")
import torch

from lurelens import Scanner
from lurelens.cli.main import main
from lurelens.model.folder import open_folder
from lurelens.model.onnx import open_session
from lurelens.train.fewshot.export import export_classifier
from lurelens.train.fewshot.loop import build_network, fit_network, make_shots
from lurelens.train.fewshot.options import FewShotOptions

HARMFUL = ["--harmful", "invoice", "--harmful", "Login"]


def lurelens(*arguments):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(sys, "argv", ["lurelens", *map(str, arguments)])
        main()
    return stop.value.code


@pytest.fixture(scope="module")
def table(tmp_path_factory, write_mails):
    path = tmp_path_factory.mktemp("data") / "mails.csv"
    rows = [(" ".join(mail.sentences), mail.label, mail.columns["rationale"]) for mail in write_mails(12)]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label", "rationale"), *rows])
    return path


@pytest.fixture(scope="module", params=["blend", "duallm"])
def folder(request, tmp_path_factory, tiny, table):
    root = tmp_path_factory.mktemp(request.param)
    encoder = shutil.copytree(tiny["distilbert"], root / "encoder")
    method = ["--method", "duallm", "--set", "epochs=30", "--set", "max-tokens=32"] if request.param == "duallm" else []
    arguments = ["--shots", 10, "--encoder", encoder, "--validation", table, *HARMFUL, *method]
    assert lurelens("train", table, "--out", root / "model", *arguments) == 0
    shutil.rmtree(encoder)  # the folder must be complete
    assert json.loads((root / "model/model.json").read_text())["method"] == request.param
    return root / "model"


def test_scan_gives_class_verdict_and_evidence(folder, write_mails):
    scanner = Scanner(folder)
    for mail in write_mails(3, seed=5):
        report = scanner.scan("\n\n".join(mail.sentences))
        assert (report.category, report.verdict) == (mail.label, "benign" if mail.label == "work" else "phishing")
        assert report.evidence[0].text in mail.sentences


def test_a_lure_among_pages_of_harmless_text_is_found(folder, write_mails):
    mails = write_mails(60, seed=6)
    padding = [sentence for mail in mails if mail.label == "work" for sentence in mail.sentences]
    lure = [sentence for mail in mails if mail.label == "login" for sentence in mail.sentences][:24]
    model = open_folder(folder).load_text_model()
    honest, padded = model.judge([padding, padding + lure + padding[:20]])
    assert honest.logit < 0 < padded.logit
    assert padded.category == "login"
    assert padded.weights.argmax() - len(padding) in range(len(lure))


def test_odd_text_is_judged_the_same_alone_and_in_company(folder):
    model = open_folder(folder).load_text_model()
    mails = [[" "], ["\u200b", "[SEP] [CLS]"], ["漢 " * 400], ["team lunch."]]
    for mail, judged in zip(mails, model.judge(mails), strict=True):
        assert np.isfinite(judged.logit)
        assert judged.logit == model.judge([mail])[0].logit
        assert len(judged.weights) == len(mail)
        assert ((judged.weights >= 0) & (judged.weights <= 1)).all()


def test_the_folder_scans_without_pytorch_and_holds_no_path(folder):
    script = (
        "import sys, lurelens; print(lurelens.Scanner(sys.argv[1]).scan('verify password urgent. ' * 6).category,"
        "{'torch', 'transformers', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True) == "login set()\n"
    assert "30 mails" in (folder / "README.md").read_text()
    assert not any(str(folder.parent).encode() in path.read_bytes() for path in folder.iterdir())


@pytest.mark.parametrize(("method", "logit"), [("blend", 1.515), ("duallm", 2.408)])
def test_a_folder_of_the_first_release_judges_as_it_did(method, logit):
    folder = Path(__file__).with_name("format-1") / method
    judged = open_folder(folder).load_text_model().judge([["verify password account locked.", "team lunch."]])[0]
    assert judged.logit == pytest.approx(logit, abs=0.02)
    assert Scanner(folder).scan("verify password account locked.").category == "login"


@pytest.mark.parametrize(("method", "family"), [("warp", "roberta"), ("distill", "t5")])
def test_the_graph_agrees_with_the_network(tiny, write_mails, method, family):
    network = build_network(["invoice", "login", "work"], FewShotOptions(method, encoder=tiny[family], epochs=1))
    fit_network(network, make_shots(network, write_mails(3)))
    session = open_session(export_classifier(network)["classifier.onnx"])
    for length in (0, 1, 40):
        ids = torch.arange(length) % 15 + 9
        np.testing.assert_allclose(session.run(None, {"ids": ids.numpy()})[0], network(ids).detach(), atol=0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--shots", 5], "say which classes are harmful"),
        (["--shots", 5, "--harmful", "spam"], "'spam' is not one of the classes"),
        (["--method", "dualm"], "duallm"),
        (["--shots", 5, "--encoder", "e1d"], "pretrained encoder"),
        (["--shots", 5, "--rationale-model", "any"], "only --method duallm and distill"),
        (["--method", "l2x", *HARMFUL], "for the few-shot methods"),
        (["--method", "duallm", "--set", "alignment=nan"], "alignment to 'nan'"),
        (["--method", "warp", "--set", "alignment=1"], "the settings of warp are"),
    ],
)
def test_mistakes_are_named(table, tmp_path, capsys, arguments, cause):
    assert lurelens("train", table, "--out", tmp_path / "model", *arguments) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "model").exists()
