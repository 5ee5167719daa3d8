"""The review page as a place to work, in Chromium."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mailing import html_mail, mail, prose
from review_browser import PHONE, copied, drop, drop_from_disk, expect, from_menu, labels, says, shows
from service_mail import MARKUP, PHISHING, RECEIPT, hostile, mbox, wave

from lurelens.serve.review_page import markable_pieces


@pytest.fixture
def queue(page, client, service):
    """The page, with a phishing mail open above a receipt."""
    client.post("/v1/mails", content=mbox(RECEIPT, PHISHING))
    page.goto(service.url)
    shows(page, "Unusual sign-in")
    return page


def reviews(client):
    return [(entry["label"], entry["rating"]) for entry in client.get("/v1/mails").json()]


def test_triage_by_keyboard(queue, client):
    queue.keyboard.type("34llmp")
    shows(queue, "Your receipt")
    queue.keyboard.press("b")
    says(queue, "Saved as benign")
    expect(queue.locator("#queue")).to_contain_text("Nothing left to review")
    assert reviews(client) == [("phishing", 4), ("benign", None)]
    first = client.get("/v1/mails").json()[0]
    text = client.get(f"/v1/mails/{first['id']}").json()["report"]["text"]
    assert text[first["lure_start"] : first["lure_end"]] == "Dear Customer,"

    for key, subject in (
        ("u", "Your receipt"),
        ("u", "Unusual"),
        ("j", "Your receipt"),
        ("2", "Your"),
        ("k", "Unusual"),
    ):
        queue.keyboard.press(key)
        shows(queue, subject)
    expect(queue.locator(".sentence[aria-pressed=true]")).to_have_text("Dear Customer,")
    queue.keyboard.press("r")
    expect(queue.locator("#chart")).to_contain_text("50% of 2 ratings agree")
    assert reviews(client) == [(None, 4), (None, 2)]


def test_search_correct_export_and_delete_by_mouse(queue, client):
    queue.keyboard.type('/"fernleaf books"')  # none of these letters is a shortcut here
    shows(queue, "Your receipt")
    expect(queue.locator("#matches")).to_have_text("1 mail matches.")
    queue.get_by_role("button", name="Hi Dana,").click()
    expect(queue.locator(".sentence[aria-pressed=true]")).to_have_text("Hi Dana,")
    queue.get_by_role("button", name="It is phishing").click()
    says(queue, "Saved as phishing")
    queue.get_by_role("button", name="Reviewed").click()
    expect(queue.locator(".row")).to_contain_text("✓ phishing")
    with queue.expect_download() as download:
        from_menu(queue, "Export corrections")
    assert download.value.path().read_bytes() == client.get("/v1/corrections.parquet").content
    queue.get_by_role("button", name="Take back").click()
    says(queue, "taken back")
    assert labels(client) == {}
    queue.once("dialog", lambda dialog: dialog.accept())
    queue.get_by_role("button", name="Delete").click()
    says(queue, "Deleted.")
    assert reviews(client) == [(None, None)]


def test_each_mail_has_an_address_and_back_and_reload_work(queue, new_page):
    queue.locator(".row", has_text="Your receipt").click()
    shows(queue, "Your receipt")
    address = queue.url
    queue.reload()
    shows(queue, "Your receipt")
    queue.go_back()
    shows(queue, "Unusual sign-in")
    queue.go_forward()
    shows(queue, "Your receipt")
    colleague = new_page()
    colleague.goto(address)
    shows(colleague, "Your receipt")
    colleague.goto(address + "000&order=nonsense")
    expect(colleague.locator("#reader")).to_contain_text("not in the queue")


def test_a_campaign_is_one_line_with_one_verdict_and_a_ticket(page, client, service):
    ids = client.post("/v1/mails", content=mbox(*wave(6), RECEIPT)).json()
    client.patch(f"/v1/mails/{ids[0]}", json={"label": "benign"})
    page.goto(service.url)
    shows(page, "Unusual sign-in")
    expect(page.locator(".row")).to_have_count(2)
    expect(page.locator(".size")).to_have_text("5 of 6")
    assert "wave-5@" in copied(page, page.get_by_role("button", name="Copy for a ticket"))
    assert len(copied(page, page.locator("dd", has_text="6 Message-IDs").locator("button")).split()) == 6

    # Neither a mail that comes unseen nor a colleague's verdict is swept up.
    page.route("**/review/state", lambda route: route.abort())
    expect(page.locator("#offline")).to_be_visible()
    client.post("/v1/mails", content=wave(1, start=6)[0])
    client.patch(f"/v1/mails/{ids[1]}", json={"label": "benign"})
    page.get_by_role("button", name="Other 5: phishing").click()
    says(page, "Saved 4 mails as phishing. Left 1")
    page.unroute("**/review/state")
    by_id = sorted(client.get("/v1/mails").json(), key=lambda entry: entry["id"])
    assert [entry["label"] for entry in by_id] == ["benign"] * 2 + ["phishing"] * 4 + [None] * 2
    page.locator("#undo").click()
    says(page, "Undone.")
    assert len(client.get("/v1/mails?shown=open").json()) == 6

    page.get_by_role("button", name="Review one by one").click()
    expect(page.locator(".row")).to_have_count(5)
    page.locator("#order").select_option("newest")
    expect(page.locator("article .fields")).to_contain_text("user6@corvid")
    page.locator("#search").fill("<wave-3@sender.example>")
    expect(page.locator("article .fields")).to_contain_text("user3@corvid")


def test_the_envelope_the_raw_headers_the_original_and_the_meaning_are_at_hand(page, client, service):
    raw = (
        b"Authentication-Results: mx.corvid.example; spf=fail; dmarc=fail\nX-Odd: <b>as sent</b>\n"
        b"Received: from a.example (a.example [93.184.216.34]) by mx.corvid.example; 2 Mar 2026 10:00:00 +0000\n"
    ) + wave(1)[0]
    client.post("/v1/mails", content=raw)
    page.goto(service.url)
    for fact in ("user0@corvid", "2026", r"93\W+184", "dmarc.*fail"):
        expect(page.locator("article .fields")).to_contain_text(re.compile(fact, re.I))
    page.get_by_text("Raw headers").click()
    expect(page.locator("#headers pre")).to_contain_text("X-Odd: <b>as sent</b>")
    page.locator("#meaning summary").click()
    expect(page.locator("#meaning")).to_contain_text(
        re.compile(r"suspicious from 0\.\d\d.*scarcity sets a deadline", re.S)
    )
    client.patch(f"/v1/mails/{client.get('/v1/mails').json()[0]['id']}", json={"label": "phishing"})
    expect(page.locator(".said")).to_be_visible()
    expect(page.locator("#headers pre")).to_be_visible()  # what is unfolded stays so
    with page.expect_download() as download:
        page.get_by_text("Download the original").click()
    assert download.value.path().read_bytes() == raw and download.value.suggested_filename.endswith(".eml")


def test_every_link_is_shown_and_copied_whole_and_a_padded_name_hides_no_address(page, client, service):
    target = f"https://bank.example.{'a' * 60}.evil.example/{'b' * 400}/end"
    links = "".join(f'<a href="https://site{number}.example/">Page {number}</a> ' for number in range(30))
    body = f'<p>Verify your password today.</p>{links}<a href="{target}">Your bank</a>'
    client.post("/v1/mails", content=html_mail(body, sender=f'"Your Bank{" _" * 400}" <thief@evil.example>'))
    page.goto(service.url)
    expect(page.locator(".exit", has_text=re.compile(r"site\d+"))).to_have_count(30)
    page.locator(".facts summary").click()
    exit = page.locator(".exit", has_text="“Your bank”")
    expect(exit).to_contain_text("b/end")
    assert copied(page, exit.get_by_role("button", name="Copy")) == target
    page.locator("#reader").evaluate("reader => reader.scrollTo(0, 0)")
    address = re.compile(r"^\W*thief\W+evil\W+example\W*$")
    expect(page.locator("article .fields").get_by_text(address).first).to_be_in_viewport()
    expect(page.locator(".row").get_by_text(address)).to_be_in_viewport()


def test_on_a_small_screen_the_mail_gets_the_room_and_the_keyboard_scrolls_it(new_page, client, service):
    client.post("/v1/mails", content=mail("\n\n".join(prose(120))))
    page = new_page(viewport={"width": 1024, "height": 600})
    page.goto(service.url)
    page.locator(".row").click()
    shows(page, "Hello")
    page.locator("#reader").evaluate("reader => { reader.onscrollend = () => reader.dataset.rested = 'yes' }")
    page.keyboard.press("Space")
    expect(page.locator("#reader")).to_have_attribute("data-rested", "yes")  # Chromium may drop a key in mid-scroll
    expect(page.locator("article .fields")).not_to_be_in_viewport()
    rows_of_mail = "[...Array(600).keys()].filter(y => document.elementFromPoint(400, y).closest('.mail')).length"
    assert page.evaluate(rows_of_mail) > 480
    page.get_by_role("button", name="Add mail").focus()
    page.keyboard.press("End")
    expect(page.locator("#history")).to_be_in_viewport()


def test_a_phone_shows_the_queue_or_the_mail(new_page, client, service):
    client.post("/v1/mails", content=mbox(RECEIPT, PHISHING, hostile()))
    page = new_page(**PHONE)
    page.goto(service.url)
    expect(page.locator(".row")).to_have_count(3)
    expect(page.locator("article")).to_have_count(0)
    page.locator(".row", has_text="Verify your password").tap()
    expect(page.locator("#queue")).to_be_hidden()
    assert page.evaluate("[document.documentElement, reader].map(part => part.scrollWidth)") == [390, 390]
    expect(page.get_by_role("button", name="It is phishing")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="It is phishing").tap()
    says(page, "Saved as phishing")
    page.get_by_role("button", name="Back to the queue").tap()
    expect(page.locator(".row:visible")).to_have_count(2)


def test_the_evaluation_page_fits_a_phone(new_page):
    from lurelens.render.pages import templates

    miss = {
        "score": 0.1,
        "source": "reported/inbox.mbox#12",
        "subject": "Unusual sign-in",
        "lure": "Verify it now. " * 9,
    }
    rows = [["Mail", *(f"Measure {n}" for n in range(8))], ["Honest newsletters", *["0.123"] * 8]]
    plot = ("ROC", "across", "up", [(0, 300), (300, 0)], False)
    template = templates().get_template("evaluation.html")
    page = new_page(**PHONE)
    page.set_content(template.render(headline="", tables=[("All", rows)], plots=[plot], errors={"Misses": [miss]}))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.get_by_text(miss["source"]).bounding_box()["height"] < 25  # one line


def test_pasted_and_dropped_mail_stays_text(page, client, service):
    page.goto(service.url)
    expect(page.locator("#reader")).to_contain_text("No mail is open")
    page.keyboard.press("a")
    page.locator("#pasted").fill("🎁 Grüße! Send us your password today.")
    page.keyboard.press("Control+Enter")
    says(page, "Added 1 mail.")
    page.locator(".sentence", has_text="Send us").click()
    says(page, "The lure is saved.")
    assert client.get("/v1/mails").json()[0]["lure_start"] == len("🎁 Grüße! ")

    drop(page, {f"{MARKUP}.eml": hostile(), "box": mbox(RECEIPT, b"Subject:\n\n\0")})
    expect(page.locator(".row")).to_have_count(4)
    id = client.get("/v1/mails?search=evil").json()[0]["id"]
    client.patch(f"/v1/mails/{id}", json={"label": "phishing", "lure": [0, 90]}, headers={"Lurelens-User": MARKUP})
    page.goto(f"{service.url}#mail={id}&shown=all")
    shows(page, "Verify your password")
    page.get_by_text("Raw headers").click()
    for place in ("h2", ".text", ".fields", ".indicators >> nth=-1", "#headers"):
        expect(page.locator(f"article {place}")).to_contain_text(re.compile("<script>window.{1,3}hacked=1</script>"))
    expect(page.locator("article")).to_contain_text("\\u202efdp")
    live = page.locator("#reader, #queue").locator("img, script, link, textarea, a:not([href^='#'], [href^='v1/'])")
    assert live.count() == 0
    page.get_by_text("Ticket and indicators").click()
    expect(page.locator("#ticket")).to_contain_text("<script>")
    assert live.count() == 0
    assert page.evaluate("window.hacked") is None
    assert all(url.startswith(service.url) and "/loaded" not in url.partition("?")[0] for url in page.requested)
    page.locator(".row", has_text="unreadable").click()
    expect(page.locator("article")).to_contain_text("Not judged")


def test_a_dropped_folder_is_read_and_duplicates_are_named(queue, client, tmp_path):
    (tmp_path / "inbox" / "old").mkdir(parents=True)
    for name, raw in (("a.eml", PHISHING), ("old/b.eml", mail()), (".DS_Store", b"\0\0\0\1Bud1")):
        (tmp_path / "inbox" / name).write_bytes(raw)
    drop_from_disk(queue, tmp_path / "inbox")
    says(queue, "Added 1 mail. 1 was in the queue already. Skipped 1 file")
    expect(queue.locator("#offline")).to_be_hidden()
    assert len(client.get("/v1/mails?search=inbox/old/b.eml").json()) == 1


def test_correct_adapt_switch_and_switch_back(queue, client):
    def verdict_is(verdict):
        expect(queue.locator("article h2 .badge")).to_contain_text(verdict)

    queue.keyboard.press("j")
    shows(queue, "Your receipt")
    queue.keyboard.type("llmp")
    says(queue, "Saved as phishing")
    queue.get_by_role("button", name="Reviewed").click()
    verdict_is("benign")
    from_menu(queue, "Adapt or switch")
    queue.get_by_role("button", name="Adapt to 1 verdict").click()
    expect(queue.locator("#model-list")).to_contain_text("built-in honest mail", timeout=120_000)
    assert client.get("/v1/models").json() == {"original": True, "adapted-1": False}
    queue.get_by_role("button", name="Use adapted-1").click()
    verdict_is(re.compile("phishing|suspicious"))
    assert client.post("/v1/scan", content=RECEIPT).json()["model"].startswith("adapted-1")
    queue.get_by_role("button", name="Switch back").click()
    verdict_is("benign")
    queue.once("dialog", lambda dialog: dialog.accept())
    queue.get_by_role("button", name="Remove").click()
    expect(queue.locator(".model")).to_have_count(1)
    expect(queue.locator(".sentence[aria-pressed=true]")).to_have_count(1)
    assert labels(client) == {"Your": "phishing"}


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
