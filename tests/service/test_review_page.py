"""The review page, in Chromium."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from service_mail import MARKUP, PHISHING, RECEIPT, hostile, mbox

pytest.importorskip("fastapi", reason="needs the serve extra")

from lurelens.serve.review_page import markable_pieces

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright and Chromium").expect
expect.set_options(timeout=30_000)

DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def queue(page, client, service):
    """The page, with a phishing mail open above a receipt."""
    client.post("/v1/mails", content=mbox(RECEIPT, PHISHING))
    page.goto(service.url)
    expect(page.locator("article h2")).to_contain_text("Unusual sign-in")
    return page


def reviews(client):
    return [(entry["label"], entry["rating"]) for entry in client.get("/v1/mails").json()]


def test_triage_by_keyboard(queue, client):
    queue.keyboard.type("4llmpb")
    expect(queue.locator("#queue")).to_contain_text("Nothing left to review")
    assert reviews(client) == [("phishing", 4), ("benign", None)]
    first = client.get("/v1/mails").json()[0]
    text = client.get(f"/v1/mails/{first['id']}").json()["report"]["text"]
    assert text[first["lure_start"] : first["lure_end"]] == "Dear Customer,"

    queue.keyboard.type("uuj2kr")
    expect(queue.locator("#chart")).to_contain_text("50% of 2 ratings agree")
    expect(queue.locator("#chart tr", has_text="Neutral")).to_contain_text("0%")
    expect(queue.locator(".sentence[aria-pressed=true]")).to_have_text("Dear Customer,")
    assert reviews(client) == [(None, 4), (None, 2)]


def test_search_correct_export_and_delete_by_mouse(queue, client):
    queue.keyboard.type("/fernleaf books")  # none of these letters is a shortcut here
    expect(queue.locator("article h2")).to_contain_text("Your receipt")
    expect(queue.locator(".row")).to_have_count(1)
    queue.get_by_role("button", name="Hi Dana,").click()
    expect(queue.locator(".sentence[aria-pressed=true]")).to_have_text("Hi Dana,")
    queue.get_by_role("button", name="It is phishing").click()
    queue.get_by_role("button", name="Reviewed").click()
    expect(queue.locator(".row")).to_contain_text("✓ phishing")
    with queue.expect_download() as download:
        queue.get_by_text("Export corrections").click()
    assert download.value.path().read_bytes() == client.get("/v1/corrections.parquet").content
    queue.once("dialog", lambda dialog: dialog.accept())
    queue.get_by_role("button", name="Delete").click()
    expect(queue.locator("#status")).to_have_text("Deleted.")
    assert reviews(client) == [(None, None)]


def test_a_correction_that_fails_is_not_shown_as_saved(queue, client):
    client.delete(f"/v1/mails/{client.get('/v1/mails').json()[0]['id']}")
    queue.keyboard.press("5")
    expect(queue.locator("#status.failed")).to_contain_text("deleted")
    expect(queue.locator("#reader [aria-pressed=true]")).to_have_count(0)


def test_pasted_and_dropped_mail_stays_text(page, client, service):
    page.goto(service.url)
    expect(page.locator("#reader")).to_contain_text("No mail is open")
    page.keyboard.press("a")
    page.locator("#pasted").fill("🎁 Grüße! Send us your password today.")
    page.keyboard.press("Control+Enter")
    page.locator(".sentence", has_text="Send us").click()
    expect(page.locator("#status")).to_have_text("The lure is saved.")
    assert client.get("/v1/mails").json()[0]["lure_start"] == len("🎁 Grüße! ")

    page.evaluate(DROP, [[f"{MARKUP}.eml", list(hostile())], ["box", list(mbox(RECEIPT, b"Subject:\n\n\0"))]])
    expect(page.locator(".row")).to_have_count(4)
    page.locator(".row", has_text="Verify your password").click()
    for place in ("h2", ".text", ".fields", ".indicators >> nth=-1"):
        expect(page.locator(f"article {place}")).to_contain_text("<script>window.hacked=1</script>")
    expect(page.locator("article")).to_contain_text("\\u202efdp.exe")
    assert page.locator("#reader, #queue").locator("a, img, script, link, textarea").count() == 0
    assert page.evaluate("window.hacked") is None
    assert all(url.startswith(service.url) and "/loaded" not in url.partition("?")[0] for url in page.requested)
    page.locator(".row", has_text="unreadable").click()
    expect(page.locator("article")).to_contain_text("Not judged")


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["Pay now. ", "Hello", "\n\n", "Mr. Li? ", "🎁 ", " é!", "- - -", "word " * 120])))
def test_each_markable_sentence_knows_its_place(scanner, parts):
    report = scanner.scan("".join(parts))
    pieces = list(markable_pieces(report))
    position = 0
    for text, _, start in pieces:
        assert start in (None, position)
        position += len(text)
    assert "".join(text for text, _, _ in pieces) == report.text
