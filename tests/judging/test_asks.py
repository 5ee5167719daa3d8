import pytest
from mailing import mail
from signal_mail import codes, facts, results

OURS = {"domains": ["corp.example"], "trust_auth": ["mx.corp.example"]}
PASSED = results("mx.corp.example; dmarc=pass")
WALLET = "bc1qexample0example0example0example0exampl"
ASKS = [
    ("change-bank", "We have moved to a new bank, so please use the details below from now on."),
    ("change-bank", "Unsere Bankverbindung hat sich geändert."),
    ("change-bank", "弊社の振込先が変更になりました。"),
    ("gift-cards", "Could you pick up five Apple gift cards and send me the codes?"),
    ("gift-cards", "Peux-tu acheter des cartes cadeaux ? Envoie les codes."),
    ("transfer", "I need you to process a wire today."),
    ("call", "Your plan was renewed for $399. To cancel, call (888) 555-0142."),
    ("call", "Se hizo un cargo de 499 €. Si no reconoce la compra, llame al 900 555 014."),
    ("give-code", "You will get a verification code by text. Please send me it."),
    ("consent", "Enter the device code QX7PL to join."),
    ("run-command", "Press Win+R, paste the text and hit Enter."),
    ("pay-wallet", f"Send 0.05 bitcoin to {WALLET} within two days."),
]


@pytest.mark.parametrize(("kind", "text"), ASKS)
def test_an_ask_weighs_by_who_makes_it(kind, text):
    stranger = facts(mail(f"Hello Ann,\n\n{text}", sender="Kim <kim@gmail.com>"), **OURS)
    assert [ask.kind for ask in stranger.asks] == [kind]
    code = stranger.asks[0].code
    assert code in {finding.code for finding in stranger.findings}
    assert code not in codes(mail(text, sender="Kim <kim@corp.example>", headers=PASSED), **OURS)
    assert code in codes(mail(text, sender="Kim <kim@corp.example>"), **OURS) or kind != "change-bank"
    assert code in codes(mail(text, sender="kim@corp.example", headers=f"{PASSED}Reply-To: k@gmail.com\n"), **OURS)


@pytest.mark.parametrize(
    "text",
    [
        "Our invoice is attached. Please pay to IBAN DE89 3704 0044 0532 0130 00 within 30 days.",
        "Our bank details are unchanged, and the new price list follows.",
        "We will never tell you of new bank details by email.",
        "Payment is due today. This email is confidential and meant for its addressee.",
        "Gift cards make a fine present, and there is a new design.",
        "Your order is on its way. Questions? Call us on 020 7946 0000.",
        "Your verification code is 481920. Never send us this code.",
        "The meeting is cancelled; I will call you on 2027-01-05.",
    ],
)
def test_ordinary_business_asks_nothing_sharp(text):
    assert facts(mail(text)).asks == []


def test_numbers_accounts_and_wallets_are_exits():
    text = f"Call +1 (888) 555-0142.\n\nOur account is DE89 3704 0044 0532 0130 00.\n\nBitcoin: {WALLET}"
    assert {(exit.kind, exit.target) for exit in facts(mail(text)).exits} == {
        ("reply", "tom@reed.example"),
        ("phone", "+18885550142"),
        ("iban", "DE89370400440532013000"),
        ("wallet", WALLET),
    }


def test_a_strangers_note_in_a_services_mail_is_judged_as_a_strangers(bundled):
    invoice = (
        "Billing Team sent you an invoice for $749.00.\n\nNote from the seller\n\n{}\n\nhttps://www.paypal.com/i/1"
    )
    note = "If you did not make this order, call our help desk at once on +1 888 555 0142 to cancel."
    report = bundled.scan(mail(invoice.format(note), subject="Invoice 417", sender="service@paypal.com"))
    assert (report.flagged, report.category, report.ask.kind, report.evidence[0].text) == (
        True,
        "callback",
        "call",
        note,
    )
    assert [exit.target for exit in report.exits if exit.is_lure] == ["+18885550142"]
    ordinary = invoice.format("Two hours of piano tuning in March. Thank you, and see you in the autumn.")
    assert not bundled.scan(mail(ordinary, subject="Invoice 417", sender="service@paypal.com")).flagged
