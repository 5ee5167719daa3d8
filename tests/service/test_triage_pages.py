import pytest
from mailing import LURE, html_mail, multipart, part
from service_mail import MARKUP, hostile, lurelens

BURIED = f"https://www.microsoft.com{'x' * 400}@evil.example/login?{'t' * 300}=end"


@pytest.fixture
def abuse(tmp_path):
    links = "".join(f'<a href="https://www.microsoft.com/{number}">Link</a> ' for number in range(25))
    sender = f'"Microsoft <help@microsoft.com>{" ." * 600}" <real@evil.example>'
    padded = html_mail(f'<p>{LURE}</p>{links}<a href="{BURIED}">Verify</a>', sender=sender, headers="To: a@b.example\n")
    for name, raw in (("padded", padded), ("hostile", hostile())):
        report = multipart("mixed", part("text/plain", f"Odd? {MARKUP}"), part("message/rfc822", raw))
        (tmp_path / f"{name}.eml").write_bytes(b"From: dana@b.example\nTo: abuse@b.example\n" + report)
    return tmp_path


def open_on_a_phone(page, command, *paths):
    output = paths[0].with_name("page.html")
    assert lurelens(command, "--reported", *paths, "--format", "html", "--output", output).returncode == 1
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(output.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.evaluate("window.hacked") is None and page.requested == [output.as_uri()]
    assert page.locator("body").locator("img, script, link, form, a:not([href^='#'])").count() == 0


def test_the_report_shows_the_real_address_and_every_whole_link(page, abuse):
    open_on_a_phone(page, "scan", abuse / "padded.eml")
    address = page.locator(".address")
    assert address.text_content() == "real@evil.example" and address.bounding_box()["y"] < 700
    assert "dana@b.example" in page.locator(".reporter").text_content()
    targets = page.locator(".exit .target").all_text_contents()
    assert len(targets) == 27 and targets[0].endswith("=end")
    assert page.locator(".exit.lure b").text_content() == "evil[.]example"


def test_the_campaigns_page_keeps_mail_as_text_and_has_the_ticket(page, abuse):
    open_on_a_phone(page, "campaigns", abuse / "padded.eml", abuse / "hostile.eml")
    card = page.locator("details.card", has_text="real@evil.example")
    assert card.locator(".exit .target").first.text_content() == "evil[.]example"
    assert MARKUP in card.locator(".reporter").text_content()
    card.get_by_text("Summary for a ticket").click()
    card.locator("pre").click()
    assert page.evaluate("getSelection().toString()").startswith("PHISHING campaign")
