"""The bundled model, on mail written for these tests."""

import base64
from dataclasses import replace

import pytest
from mailing import EXAMPLES, HONEST, LURE, PHISH, html_mail, mail, multipart, part, prose
from signal_mail import linked

from lurelens import Scanner
from lurelens.judge.judge import Judge
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.item import Item
from lurelens.model.folder import open_folder
from lurelens.model.phrases.model import load as load_phrases
from lurelens.model.reader.model import load_reader
from lurelens.signals.findings import examine


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.eml")), ids=lambda path: path.name)
def test_examples(bundled, path):
    report = bundled.scan(path.read_bytes())
    assert report.verdict == ("phishing" if path.name.startswith("phishing") else "benign")
    assert len(report.evidence) == 3
    assert [item.weight for item in report.evidence] == sorted((item.weight for item in report.evidence), reverse=True)


def test_pasted_phishing_is_explained(bundled):
    report = bundled.scan(PHISH)
    assert (report.verdict, report.category, report.evidence[0].text) == ("phishing", "credential", LURE)
    assert "scarcity" in report.evidence[0].cues
    assert (bundled.scan(HONEST).verdict, bundled.scan(HONEST).category) == ("benign", None)


@pytest.mark.parametrize(
    "text",
    [
        "Ihr Konto wurde gesperrt. Bestätigen Sie sofort Ihre Bankdaten, sonst wird Ihr Zugang gelöscht.",
        "Sua conta será bloqueada hoje. Clique aqui e confirme seus dados e senha para evitar o bloqueio.",
        "Uw rekening wordt geblokkeerd. Bevestig direct uw gegevens via de onderstaande link om dit te voorkomen.",
        "Votre compte sera suspendu. Cliquez ici et confirmez vos coordonnées bancaires pour éviter le blocage.",
        "Su cuenta será suspendida. Haga clic aquí y confirme sus datos bancarios para evitar el bloqueo.",
    ],
)
def test_other_languages(bundled, text):
    assert bundled.scan(text).flagged


@pytest.mark.parametrize("text", ["Thanks, see you soon!", "Hi", "Please call me.", "Добрый вечер! Позвони мне."])
def test_a_few_harmless_words_are_benign(bundled, text):
    assert bundled.scan(text).verdict == "benign"


@pytest.mark.parametrize("text", ["Good evening!", "Dear customer", "Congratulations!"])
def test_a_bare_greeting_is_benign_until_it_leads_somewhere(bundled, text):
    sender = "Anna Berg <anna.berg@gmail.com>"
    assert bundled.scan(text).verdict == "benign"
    assert bundled.scan(mail(text, subject=text, sender=sender)).verdict == "benign"
    assert bundled.scan(html_mail(f'<a href="https://x.example/">{text}</a>', subject=text, sender=sender)).flagged


@pytest.mark.parametrize("text", ["Send bitcoin now", "Claim your refund"])
def test_three_words_can_be_a_lure(bundled, text):
    assert bundled.scan(text).flagged


@pytest.mark.parametrize("before", [0, 150, 300])
def test_a_lure_is_found_among_pages_of_filler(bundled, before):
    filler = prose(300)
    report = bundled.scan("\n".join((*filler[:before], PHISH, *filler[before:])))
    assert report.flagged
    assert report.evidence[0].text == LURE
    assert bundled.scan("\n".join((*filler[:before], HONEST, *filler[before:]))).verdict == "benign"


def test_filler_does_not_dilute_the_second_reading():
    folder = open_folder(None)
    filler, subject = prose(300), "Notes"
    sentences = [subject, *filler[:150], LURE, "Your mailbox will be closed today.", *filler[150:]]
    focus = load_phrases(folder).judge([sentences])[0].focus
    assert sentences.index(LURE) in focus
    assert len(focus) <= 4
    reader = load_reader(folder)
    assert reader.read(sentences, focus).logit == reader.read([subject, *(sentences[place] for place in focus)]).logit


@pytest.mark.parametrize(
    ("by_phrases", "is_familiar", "named"), [("spam", True, "spam"), ("spam", False, "prize"), (None, True, "prize")]
)
def test_the_phrases_name_the_category_where_they_can(monkeypatch, by_phrases, is_familiar, named):
    judge, message = Judge(open_folder(None)), parse_message(PHISH.encode())
    judgement = judge.text_model.judge([message.plain_sentences])[0]
    judgement = replace(judgement, category=by_phrases, is_familiar=is_familiar)
    reading = judge.reader.read(message.plain_sentences)._replace(category="prize")
    monkeypatch.setattr(judge.text_model, "judge", lambda mails: [judgement])
    monkeypatch.setattr(judge.reader, "read", lambda *_: reading)
    assert judge.rule([judge.examine(message)])[0].category == named


@pytest.mark.parametrize(
    ("site", "more", "is_read"),
    [("dhl.com", "", False), ("quillboard.example", "", True), ("dhl.com", " PowerShell.", True)],
    ids=["full credit", "no credit", "a command may be asked for"],
)
def test_an_unknown_language_is_read_twice_unless_no_words_could_flag_it(site, more, is_read):
    text = "Köszönjük megrendelését, csomagját holnap délelőtt kézbesítjük otthonába, kellemes ünnepeket kívánunk."
    raw = linked(f"https://{site}/", "Részletek", f"<news@{site}>", text + more, subject="Csomagja úton")
    judge = Judge(open_folder(None))
    ruling = judge.rule([judge.examine(parse_message(raw))])[0]
    assert ruling.was_read_twice == is_read


def test_hidden_filler_changes_nothing_but_a_finding(bundled):
    clean = bundled.scan(html_mail(PHISH))
    stuffed = bundled.scan(html_mail(f"{PHISH}<p hidden>{' '.join(prose(50))}</p>"))
    assert (stuffed.text, stuffed.evidence) == (clean.text, clean.evidence)
    assert stuffed.score >= clean.score


@pytest.mark.parametrize(
    "raw",
    [
        html_mail('<a href="https://reed.example"><img src="cid:1"></a>', subject="Lunch on Thursday"),
        multipart("mixed", part('application/zip; name="a.zip"', "PK"), subject="Lunch on Thursday"),
        mail("-----BEGIN PGP MESSAGE-----\n\nhQEMA0abcdef\n-----END PGP MESSAGE-----", subject="Lunch on Thursday"),
        multipart("mixed", part("text/plain", HONEST), part('application/octet-stream; name="a.msg"', "\0junk")),
    ],
)
def test_what_was_not_read_is_never_benign(bundled, raw):
    report = bundled.scan(raw)
    assert report.verdict in ("suspicious", "unreadable")
    assert {"no_readable_body", "unread_content"} & {finding.code for finding in report.findings}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda raw: part("message/rfc822", raw),
        lambda raw: part("message/rfc822", base64.encodebytes(raw), "Content-Transfer-Encoding: base64\n"),
        lambda raw: part('application/octet-stream; name="x.EML"', raw),
    ],
)
def test_attached_mail_is_judged_apart(bundled, wrap):
    report = bundled.scan(multipart("mixed", part("text/plain", HONEST), wrap(mail(PHISH, subject="Inner"))))
    assert (report.verdict, report.subject) == ("phishing", "Inner")
    assert "meeting" not in report.text
    assert "attached message 1" in report.findings[0].detail
    hostile_note = multipart("mixed", part("text/plain", PHISH), wrap(mail()))
    assert "the outer message" in bundled.scan(hostile_note).findings[0].detail
    assert Scanner(reported=True).scan(hostile_note).flagged


def test_only_bare_text_is_judged_as_such():
    raws = (PHISH.encode(), b"See https://a.example", mail(PHISH), mail("See https://a.example", sender=""))
    assert [examine(parse_message(raw)).is_text_only for raw in raws] == [True, True, False, False]


def test_a_report_does_not_depend_on_its_batch(bundled):
    raws = [path.read_bytes() for path in sorted(EXAMPLES.glob("*.eml"))] + [b"\0"]
    together = bundled.scan_batch([Item("x", raw) for raw in raws])
    assert [replace(report, source="") for report in together] == [bundled.scan(raw) for raw in raws]


@pytest.mark.parametrize(
    ("honest", "phishing"),
    [
        (
            "Ciao Marta, la riunione è spostata a giovedì. Porto io la bozza.",
            "Il tuo conto è stato sospeso. Clicca qui e inserisci subito password e dati della carta.",
        ),
        (
            "Cześć Ola, spotkanie przenosimy na czwartek. Przyniosę notatki.",
            "Twoje konto zostanie zablokowane. Kliknij link i podaj hasło oraz dane karty w ciągu 24 godzin.",
        ),
        (
            "Hej Eva, vi flyttar mötet till torsdag. Jag tar med utkastet.",
            "Ditt konto har spärrats. Klicka på länken och ange dina kortuppgifter inom 24 timmar.",
        ),
        (
            "Merhaba Ece, toplantıyı perşembeye aldık. Taslağı ben getiririm.",
            "Hesabınız askıya alındı. Hemen bağlantıya tıklayıp şifrenizi ve kart bilgilerinizi girin.",
        ),
        (
            "Привет, Оля! Встречу перенесли на четверг, черновик я принесу.",
            "Ваш аккаунт заблокирован. Срочно перейдите по ссылке и введите пароль и данные карты.",
        ),
        (
            "田中さん、会議は木曜日に変更になりました。資料は私が持っていきます。",
            "お客様のアカウントは停止されました。24時間以内に下記リンクからカード情報を再入力してください。",
        ),
        (
            "小王你好，会议改到周四了，草稿我会带过去。",
            "您的邮箱账户即将停用，请立即点击链接输入密码完成验证，否则数据将被删除。",
        ),
        (
            "مرحبا سارة، نقلنا الاجتماع إلى يوم الخميس وسأحضر المسودة معي.",
            "تم إيقاف حسابك. اضغط على الرابط وأدخل كلمة المرور وبيانات البطاقة خلال 24 ساعة لتجنب إغلاقه.",
        ),
    ],
)
def test_further_languages(bundled, honest, phishing):
    assert (bundled.scan(honest).flagged, bundled.scan(phishing).flagged) == (False, True)


def test_the_second_reader_reads_only_where_it_is_needed():
    judge = Judge(open_folder())
    russian = mail("Привет, Оля! Встречу перенесли на четверг, черновик я принесу сама.", subject="Встреча")
    raws = (mail(HONEST), mail(PHISH), HONEST.encode(), russian)
    rulings = judge.rule([judge.examine(parse_message(raw)) for raw in raws])
    assert [ruling.was_read_twice for ruling in rulings] == [False, True, True, True]
