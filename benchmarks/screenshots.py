"""Redraw docs/images/report.png and review.png from examples/. Needs Playwright, and Chromium on the PATH."""

import argparse
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, FilePayload, expect, sync_playwright
from running_service import running_service

from lurelens import Scanner
from lurelens.render import html

ROOT = Path(__file__).parent.parent
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def find_chromium() -> str | None:
    return os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE)
        yield browser
        browser.close()


def draw_report(browser: Browser, out: Path) -> None:
    page = browser.new_page(viewport={"width": 1180, "height": 900}, device_scale_factor=1.5)
    with tempfile.TemporaryDirectory() as folder, chdir(ROOT):
        report = Path(folder, "report.html")
        report.write_bytes(b"".join(html.render(Scanner().scan_paths("examples"))))
        page.goto(report.as_uri())
        # Only the English example stays unfolded, so that every mail fits the picture.
        for summary in page.locator("details[open] > summary").filter(has_not_text="Unusual sign-in").element_handles():
            summary.click()
        page.screenshot(path=out, full_page=True)


def draw_review(browser: Browser, out: Path) -> None:
    page = browser.new_page(viewport={"width": 1480, "height": 880}, device_scale_factor=1.5)
    with running_service() as service:
        page.goto(service.url)
        mails = {path.name: path.read_bytes() for path in sorted((ROOT / "examples").glob("*.eml"))}
        # The invoice goes to a dozen people, to show a campaign.
        invoice = mails["phishing-invoice.eml"]
        mails |= {f"{number}.eml": invoice.replace(b"\nTo: ", b"\nTo: %d." % number) for number in range(11)}
        files: list[FilePayload] = [
            {"name": name, "mimeType": "message/rfc822", "buffer": raw} for name, raw in mails.items()
        ]
        page.locator("#files").set_input_files(files)
        expect(page.locator("#status")).to_contain_text("Added")
        page.locator(".row", has_text="Unusual sign-in").click()
        expect(page.locator("article h2")).to_contain_text("Unusual sign-in")
        page.screenshot(path=out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "images")
    out = parser.parse_args().out.resolve()
    with chromium() as browser:
        draw_report(browser, out / "report.png")
        draw_review(browser, out / "review.png")
