"""A mail forwarded inline, in the layouts of four mail programs. These are imitations, not the programs' output."""

import html
import re
import textwrap
from email import message_from_bytes, policy
from email.message import EmailMessage

from selectolax.lexbor import LexborHTMLParser

from lurelens.mail.mime.headers import header_text
from lurelens.mail.parse import parse_message

CLIENTS = ("Outlook", "Gmail", "Apple Mail", "Thunderbird")
REPORTER = "Dana Whitlock <dana@norvane.example>"
DATE = "Mon, 4 Jan 2027 08:15:00 +0000"
# The subject's prefix; the labels of From, Outlook's Sent, Date, To and Subject; the line above them.
LANGUAGES = {
    "en": ("FW", "From", "Sent", "Date", "To", "Subject", "Forwarded message"),
    "de": ("WG", "Von", "Gesendet", "Datum", "An", "Betreff", "Weitergeleitete Nachricht"),
    "fr": ("TR", "De ", "Envoyé ", "Date ", "À ", "Objet ", "Message transféré"),
    "es": ("RV", "De", "Enviado el", "Fecha", "Para", "Asunto", "Mensaje reenviado"),
    "pt": ("ENC", "De", "Enviada em", "Data", "Para", "Assunto", "Mensagem encaminhada"),
    "it": ("I", "Da", "Inviato", "Data", "A", "Oggetto", "Messaggio inoltrato"),
    "nl": ("FW", "Van", "Verzonden", "Datum", "Aan", "Onderwerp", "Doorgestuurd bericht"),
    "pl": ("PD", "Od", "Wysłano", "Data", "Do", "Temat", "Przekazana wiadomość"),
    "ru": ("FW", "От", "Отправлено", "Дата", "Кому", "Тема", "Пересланное сообщение"),
    "ja": ("FW", "差出人", "送信日時", "日付", "宛先", "件名", "転送されたメッセージ"),
    "zh": ("转发", "发件人", "发送时间", "日期", "收件人", "主题", "以下是转发的邮件内容"),
}
_BLOCK = re.compile(r"</?(?:p|div|tr|td|table|h[1-6]|li|br)\b[^>]*>", re.I)


def forward(raw, client="Outlook", language="en", is_html=True, note="", reporter=REPORTER, keeps_links=True):
    """With `is_html` it has both alternatives, as the programs send them."""
    original, read = message_from_bytes(raw, policy=policy.default), parse_message(raw)
    prefix, *labels, title = LANGUAGES[language]
    rows = _rows(client, labels, read)
    shown = [_bodies(part, keeps_links) for part in _shown_parts(original)]
    page, text = "<br>".join(page for page, _ in shown), "\n\n".join(text for _, text in shown)
    mail = EmailMessage()
    mail["From"], mail["To"] = reporter, "phishing@norvane.example"
    mail["Subject"], mail["Date"] = f"{prefix}: {read.subject}", "Mon, 04 Jan 2027 09:30:00 +0000"
    mail.set_content(_plain(client, note, title, rows, text))
    if is_html:
        mail.add_alternative(_html(client, note, title, rows, page), "html")
    for part in original.walk():
        if not part.is_multipart() and (part.get_filename() or part.get_content_maintype() != "text"):
            kind, _, subtype = part.get_content_type().partition("/")
            name = " ".join((part.get_filename() or "").split()) or None
            mail.add_attachment(part.get_payload(decode=True) or b"", kind, subtype, filename=name)
    thread = read.header("message-id").split()[:1]
    return "".join(f"In-Reply-To: {id}\n" for id in thread).encode() + mail.as_bytes()


def _rows(client, labels, message):
    sender, sent, date, to, subject = labels
    rows = {
        "from": (sender, message.sender.replace('"', "")),
        "date": (sent, "Monday, January 4, 2027 9:15 AM") if client == "Outlook" else (date, DATE),
        "to": (to, header_text(message.header("to"))[:200] or REPORTER),
        "subject": (subject, message.subject),
        "reply-to": ("Reply-To", header_text(message.header("reply-to"))),
    }
    order = {
        "Outlook": "from date to subject",
        "Gmail": "from date subject to",
        "Apple Mail": "from subject date to reply-to",
        "Thunderbird": "subject date from reply-to to",
    }
    return [rows[name] for name in order[client].split() if name != "reply-to" or rows[name][1]]


def _shown_parts(part):
    if part.get_content_type() == "multipart/mixed":
        return [shown for child in part.iter_parts() for shown in _shown_parts(child)]
    body = None if part.get_filename() else part.get_body(("html", "plain"))
    return [] if body is None else [body]


def _bodies(body, keeps_links):
    """As HTML and as plain text."""
    data = body.get_payload(decode=True) or b""
    try:
        content = data.decode(body.get_content_charset() or "utf-8", "replace")
    except LookupError:
        content = data.decode(errors="replace")
    if body.get_content_subtype() == "plain":
        return html.escape(content).replace("\n", "<br>"), content
    tree = LexborHTMLParser(content)
    page = "".join(node.html for node in tree.css("head style")) + (tree.body.inner_html if tree.body else "")
    tree.strip_tags(["head", "style", "script"])
    for link in tree.css("a[href]") if keeps_links else ():
        link.insert_after(f" <{link.attrs['href']}>")
    text = html.unescape(re.sub("<[^>]*>", "", _BLOCK.sub("\n", " ".join((tree.html or "").split()))))
    return page, "\n\n".join(filter(None, map(str.strip, text.split("\n"))))


def _plain(client, note, title, rows, text):
    gap = "\t" if client == "Thunderbird" else ""
    head = "".join(f"{label}: {gap}{value}\n" for label, value in rows)
    if client == "Outlook":
        head = re.sub(r"<([^<>\s]+@[^<>\s]+)>", r"<\1<mailto:\1>>", head)
        return f"{note}\n\n{'_' * 32}\n{head}\n{text.replace(' <http', '<http')}"
    width = {"break_long_words": False, "break_on_hyphens": False, "width": 72}
    text = "\n".join(textwrap.fill(line, **width) for line in text.splitlines())
    if client == "Apple Mail":
        return f"{note}\n\n" + textwrap.indent(f"{title}:\n\n{head}\n{text}", "> ", lambda _: True)
    return f"{note}\n\n---------- {title} ---------\n{head}\n\n{text}"


def _html(client, note, title, rows, page):
    note = "<div>" + html.escape(note).replace("\n", "<br>") + "</div>"
    rows = [(label, html.escape(value)) for label, value in rows]
    if client == "Outlook":
        head = "<br>".join(f"<b>{label}:</b> {value}" for label, value in rows)
        return f'{note}<hr><div id="divRplyFwdMsg"><font face="Calibri">{head}</font><div>&nbsp;</div></div>{page}'
    rows = [(label, re.sub(r"[\w.+-]+@[\w.-]+", r'<a href="mailto:\g<0>">\g<0></a>', value)) for label, value in rows]
    if client == "Gmail":
        head = "".join(f"{label}: {value}<br>" for label, value in rows)
        return f'{note}<div class="gmail_attr">---------- {title} ---------<br>{head}</div><br><br>{page}'
    if client == "Apple Mail":
        head = "".join(f"<div><b>{label}: </b><span>{value}<br></span></div>" for label, value in rows)
        return f'{note}<blockquote type="cite"><div>{title}:</div><br>{head}<br><div>{page}</div></blockquote>'
    head = "".join(f"<tr><th>{label}: </th><td>{value}</td></tr>" for label, value in rows)
    return f'{note}<div class="moz-forward-container">-------- {title} --------<table>{head}</table><br>{page}</div>'
