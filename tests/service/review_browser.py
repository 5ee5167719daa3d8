"""Working the review page in tests."""

import os
import signal
from contextlib import contextmanager

import pytest

pytest.importorskip("fastapi", reason="needs the serve extra")
expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright and Chromium").expect
expect.set_options(timeout=30_000)

PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}

_DROP = """files => {
  const dataTransfer = new DataTransfer();
  const bytes = (text) => Uint8Array.from(text, (letter) => letter.charCodeAt(0));
  for (const [name, text] of files) dataTransfer.items.add(new File([bytes(text)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def drop(page, files):
    page.evaluate(_DROP, [[name, raw.decode("latin-1")] for name, raw in files.items()])


def drop_from_disk(page, *paths):
    """As the desktop does it, which is the only way to drop a folder."""
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 300, "data": data})


def shows(page, subject):
    """Wait until that mail is on screen, and at rest."""
    expect(page.locator("#reader[aria-busy=false] article h2")).to_contain_text(subject)


def says(page, words):
    expect(page.locator("#status")).to_contain_text(words)


def look(page):
    """For as long as the page wants after a change that was not asked for."""
    page.wait_for_timeout(750)


def from_menu(page, name):
    page.locator("#menu summary").click()
    page.locator("#menu").get_by_text(name).click()


def copied(page, button):
    page.context.grant_permissions(["clipboard-read"])
    button.click()
    return page.evaluate("navigator.clipboard.readText()")


def labels(client):
    """By the first word of the subject, of the mails that have one."""
    entries = client.get("/v1/mails", params={"shown": "reviewed"}).json()
    return {entry["subject"].split()[0]: entry["label"] for entry in entries}


@contextmanager
def stalled(service):
    os.kill(service.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(service.process.pid, signal.SIGCONT)
