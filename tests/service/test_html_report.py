import re

from selectolax.lexbor import LexborHTMLParser
from service_mail import EXAMPLES, MARKUP, PHISHING, hostile, lurelens

from lurelens import Evidence, Report
from lurelens.render import html


def parsed(*reports):
    return LexborHTMLParser(b"".join(html.render(reports)).decode())


def test_mail_is_worst_first_also_when_it_waits_on_disk(monkeypatch):
    monkeypatch.setattr(html, "IN_MEMORY_BYTES", 100)
    verdicts = [("benign", 0.1), ("phishing", 0.8), ("unreadable", None), ("suspicious", 0.5), ("phishing", 0.9)]
    page = parsed(*(Report("", *verdict, subject=f"é{number}") for number, verdict in enumerate(verdicts)))
    assert [node.text() for node in page.css("summary strong")] == ["é4", "é1", "é3", "é2", "é0"]
    assert [node.text() for node in page.css(".tile")] == ["2 phishing", "1 suspicious", "1 unreadable", "1 benign"]


def test_the_top_sentences_are_shaded_by_rank_in_the_text(scanner):
    report = scanner.scan(PHISHING)
    page = parsed(report)
    for rank, evidence in enumerate(report.evidence, 1):
        assert page.css_first(f".text mark.rank-{rank}").text()[-6:] == evidence.text[-6:]
    assert page.css_first(".text").text().startswith("Unusual sign-in: your account has been limited\nDear Customer,\n")
    assert all(finding.detail in page.body.text() for finding in report.findings)
    assert "hxxp[:]//192[.]0[.]2[.]44/" in page.body.text() and not re.search("https?://", page.html)


def test_a_lure_deep_in_a_long_mail_is_shown():
    text = "Filler. " * 50_000 + "Pay now." + " Filler." * 50_000
    page = parsed(Report("", "phishing", 1.0, text=text, evidence=(Evidence("Pay now.", 400_000, 400_008, 1.0, ()),)))
    assert page.css_first("mark").text() == "Pay now." and len(page.html) < 20_000


def test_no_mail_is_still_a_page():
    assert "No messages found" in parsed().body.text()


def test_in_a_browser_it_loads_and_runs_nothing(page, tmp_path):
    (tmp_path / "<b>.eml").write_bytes(hostile())
    report = tmp_path / "report.html"
    assert lurelens("scan", tmp_path / "<b>.eml", *EXAMPLES, "--format", "html", "--output", report).returncode == 1
    page.goto(report.as_uri())
    assert page.locator("details").count() == len(EXAMPLES) + 1
    assert page.locator("body").locator("img, script, link, form, a:not([href^='#'])").count() == 0
    assert MARKUP in page.locator("details", has_text="<b>.eml").locator(".text").text_content()
    assert page.evaluate("window.hacked") is None and page.requested == [report.as_uri()]
