"""The review page when the service is busy, slow, gone or restarted, and when two analysts share it."""

import base64
import os
import random
import tomllib
from contextlib import contextmanager
from dataclasses import replace

import numpy
import pytest
from mailing import mail, multipart, part, prose
from review_browser import drop, drop_from_disk, expect, labels, look, says, shows, stalled
from running_service import running_service
from service_mail import PHISHING, RECEIPT, ROOT, mbox, wave, write_schema_1

from lurelens.model.folder import open_folder, write_folder
from lurelens.serve.access import Access
from lurelens.serve.app import create_app
from lurelens.serve.database import Database
from lurelens.serve.service import Service
from lurelens.serve.worker import Options

MAILS = mbox(PHISHING, RECEIPT, mail())


@pytest.fixture
def analyst(new_page, client, service):
    """Opens the page under a name, at the phishing mail above two honest ones."""
    client.post("/v1/mails", content=MAILS)

    def analyst(name=""):
        page = new_page()
        page.goto(service.url)
        shows(page, "Unusual sign-in")
        if name:
            page.locator("#menu summary").click()
            page.locator("#analyst").fill(name)
            page.keyboard.press("Enter")
            page.locator("#menu summary").click()
        return page

    return analyst


@pytest.fixture
def restartable(httpx, tmp_path):
    """Starts a service, each time on the same port and with the same queue."""
    port = []

    @contextmanager
    def start(*options, **settings):
        with (
            running_service(*port, *options, data=tmp_path, **settings) as service,
            httpx.Client(base_url=service.url, trust_env=False) as client,
        ):
            port[:] = ["--port", service.url.rpartition(":")[2]]
            client.url = service.url
            yield client

    return start


def test_a_mailbox_shows_progress_can_be_cancelled_and_takes_no_action_to_another_mail(page, restartable, tmp_path):
    with restartable() as client:
        client.post("/v1/mails", content=MAILS)
        page.goto(client.url)
        page.locator(".row", has_text="Your receipt").click()
        shows(page, "Your receipt")
        (tmp_path / "big.mbox").write_bytes(mbox(*wave(30_000)))
        drop_from_disk(page, tmp_path / "big.mbox")
        expect(page.locator("#tasks")).to_contain_text(" mails")
        assert 0 < page.locator("#tasks progress").evaluate("bar => bar.value") < 1
        page.keyboard.press("b")
        says(page, "Saved as benign")
        shows(page, "Hello")
        page.once("dialog", lambda dialog: dialog.accept())
        page.keyboard.press("d")
        says(page, "Deleted.")
        page.locator("#tasks").get_by_role("button", name="Cancel").click()
        says(page, "Cancelled. Added")
        expect(page.locator(".task")).to_have_count(0)
        assert labels(client) == {"Your": "benign"}
        assert client.get("/v1/mails?search=reed.example").json() == []
        added = len(client.get("/v1/mails?search=big.mbox&limit=30000").json())
        assert added < 30_000
        says(page, f"Added {added:,} mails.")


def test_a_mailbox_of_real_size_is_taken_and_leaves_the_open_mail_open(analyst, tmp_path):
    page = analyst()
    file = part(
        "application/octet-stream",
        base64.encodebytes(random.Random(0).randbytes(2_740_000)),
        "Content-Transfer-Encoding: base64\n",
    )
    messages = (multipart("mixed", part("text/plain", " ".join(prose(5, seed))), file) for seed in range(20))
    assert (tmp_path / "real.mbox").write_bytes(mbox(*messages)) > 74_000_000
    drop_from_disk(page, tmp_path / "real.mbox")
    says(page, "Added 20 mails.")
    shows(page, "Unusual sign-in")
    with open(tmp_path / "real.mbox", "ab") as larger:
        larger.truncate(80_000_001)
    drop_from_disk(page, tmp_path / "real.mbox")
    says(page, "Over the limit of 80 MB")


def test_a_key_that_comes_as_a_dropped_mail_opens_is_ignored(analyst, client):
    page = analyst()
    press_on_change = """new MutationObserver(() => document.querySelector("#status").textContent.startsWith("Added") &&
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "b", bubbles: true }))
    ).observe(document.querySelector("#status"), { childList: true })"""
    page.evaluate(press_on_change)
    page.evaluate("performance.now = () => 0")  # however slow this machine, the mail is scanned at once
    drop(page, {"new.eml": mail(subject="Dropped")})
    says(page, "Ignored")
    shows(page, "Dropped")
    assert labels(client) == {}


@pytest.mark.parametrize(("keys", "judged"), [("ppbpd5", {"Unusual": "phishing"}), ("jbbd5", {})])
def test_keys_pressed_while_the_service_stalls_judge_nothing_unseen(analyst, client, service, keys, judged):
    page = analyst()
    page.on("dialog", lambda dialog: dialog.accept())
    with stalled(service):
        page.keyboard.type(keys, delay=30)
        says(page, "Ignored")
    expect(page.locator("#reader[aria-busy=false] article h2")).to_contain_text("benign")
    look(page)
    assert labels(client) == judged
    assert [entry["rating"] for entry in client.get("/v1/mails").json()] == [None] * 3
    page.keyboard.press("b")
    says(page, "Saved as benign")


def test_two_analysts_see_each_others_work_and_undo_only_their_own(analyst, client):
    ana, ben = analyst("Ana"), analyst("Bën")
    ben.route("**/review/state", lambda route: route.abort())  # he acts before the news reaches him
    expect(ben.locator("#offline")).to_be_visible()
    ana.keyboard.press("p")
    says(ana, "Saved as phishing")
    ben.keyboard.press("b")
    says(ben, "Not saved: Ana has said that it is phishing")
    ben.unroute("**/review/state")
    expect(ben.locator(".said")).to_contain_text("Ana said phishing on 20")
    ben.reload()
    shows(ben, "Unusual sign-in")
    ben.keyboard.press("u")
    says(ben, "No verdict to undo")
    assert labels(client) == {"Unusual": "phishing"}

    ana.go_back()
    questions = []
    ben.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    ben.keyboard.press("b")
    expect(ana.locator(".said")).to_contain_text("Bën said benign")
    assert questions == ["Ana said phishing. Replace that with benign?"]
    says(ben, "Saved as benign")
    ben.keyboard.press("u")
    expect(ana.locator(".said")).to_contain_text("Ana said phishing")
    assert labels(client) == {"Unusual": "phishing"}
    expect(ana.locator("#history li")).to_contain_text(["added", "Ana said phishing", "undone on"])

    says(ben, "Undone")
    ben.once("dialog", lambda dialog: dialog.accept())
    ben.keyboard.press("d")
    expect(ana.locator("#reader")).to_contain_text("Bën deleted it")
    look(ana)
    ana.keyboard.press("b")
    look(ana)
    assert labels(client) == {}


def test_a_correction_that_fails_is_not_shown_as_saved(analyst, client):
    page = analyst()
    page.route("**/review/state", lambda route: route.abort())
    expect(page.locator("#offline")).to_be_visible()
    client.delete(f"/v1/mails/{client.get('/v1/mails').json()[0]['id']}")
    page.keyboard.press("5")
    expect(page.locator("#status.failed")).to_contain_text("deleted")
    expect(page.locator("#reader [aria-pressed=true]")).to_have_count(0)


def test_undo_outlasts_a_stopped_service_and_a_reload(page, restartable):
    with restartable() as client:
        client.post("/v1/mails", content=mbox(PHISHING, RECEIPT))
        page.goto(client.url)
        for subject, key, label in (("Unusual", "p", "phishing"), ("Your receipt", "b", "benign")):
            shows(page, subject)
            page.keyboard.press(key)
            says(page, f"Saved as {label}")
    page.keyboard.press("u")
    says(page, "not confirmed as saved")
    expect(page.locator("#offline")).to_be_visible()
    with restartable() as client:
        expect(page.locator("#offline")).to_be_hidden()
        page.keyboard.press("u")
        says(page, "Undone")
        assert labels(client) == {"Unusual": "phishing"}
        page.reload()
        shows(page, "Your receipt")
        page.get_by_role("button", name="Undo").click()
        shows(page, "Unusual")
        assert labels(client) == {}


def copy_model(name, out):
    model = open_folder()
    write_folder(out, replace(model.settings, name=name), {file: model.read(file) for file in model.settings.files}, "")


def test_an_old_queue_is_scanned_again_for_a_new_release_extra_and_model(page, restartable, tmp_path):
    zxing = pytest.importorskip("zxingcpp", reason="needs the attachments extra")
    from PIL import Image

    Image.fromarray(numpy.array(zxing.create_barcode("https://qr.example/", zxing.QRCode).to_image(scale=6))).save(
        tmp_path / "qr.png"
    )
    picture = part(
        "image/png", base64.encodebytes((tmp_path / "qr.png").read_bytes()), "Content-Transfer-Encoding: base64\n"
    )
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['zxingcpp'] = None")
    without_extra = {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}
    write_schema_1(tmp_path)

    def report(id):
        return client.get(f"/v1/mails/{id}").json()["report"]

    with restartable(env=without_extra) as client:
        page.goto(f"{client.url}#mail=1")
        expect(page.locator("#meaning")).to_contain_text("suspicious from")
        expect(page.locator(".sentence[aria-pressed=true]")).to_contain_text("Send your password today.")
        expect(page.locator(".choices [aria-pressed=true]")).to_contain_text(["It is phishing", "Agree"])
        assert report(1)["reasons"] and report(1)["source"] == "a.eml"
        (id,) = client.post("/v1/mails", content=multipart("mixed", part("text/plain", "Scan this."), picture)).json()
        page.goto(f"{client.url}#mail={id}")
        expect(page.locator("article")).to_contain_text("pip install")
    with restartable() as client:
        expect(page.locator(".exit")).to_contain_text("qr[.]example")
        copy_model("ours", tmp_path / "models" / "adapted-1")
        client.put("/v1/model", json={"name": "adapted-1"}).raise_for_status()
        expect(page.locator("#meaning")).to_contain_text("Model: ours")
    page.goto("about:blank")
    before = (tmp_path / "review.sqlite3").read_bytes()
    with restartable("--top", "1") as client:
        assert client.post("/v1/scan", content=RECEIPT).json()["model"].startswith("ours")
    assert (tmp_path / "review.sqlite3").read_bytes() == before  # a service that only scans leaves the queue alone
    copy_model("other", tmp_path / "other")
    with restartable("--model", str(tmp_path / "other")) as client:
        page.goto(f"{client.url}#mail=1")
        expect(page.locator("#meaning")).to_contain_text("Model: other")
        assert labels(client) == {"Notice": "phishing"}


def test_the_serve_extra_reads_the_outlook_files_that_the_page_invites():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert "lurelens[outlook]" in extras["serve"]


def test_mail_stored_by_the_first_release_is_shown_before_it_is_scanned_again(tmp_path):
    from fastapi.testclient import TestClient

    write_schema_1(tmp_path)
    service = Service(Database(tmp_path), Options(), 1000, 1000)
    service.start_rescan = lambda: None
    with TestClient(create_app(service, Access()), base_url="http://localhost") as client:
        for path in ("queue?by=campaign&shown=all", "mails/1", "mails/1/headers", "campaigns/1"):
            assert "Notice" in client.get(f"/review/{path}").text
        assert "192[.]0[.]2[.]1" in client.get("/review/mails/1").text
