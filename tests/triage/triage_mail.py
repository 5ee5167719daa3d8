"""Reports from users, and the mail in them."""

from mailing import HONEST, LURE, html_mail, multipart, part

DANA = "Dana Whitlock <dana@norvane.example>"
STRANGER = "Sam Vale <sam@vale-desk.example>"
EXIT = "https://login.keepsession.example/o"
FOOTER = '<a href="https://privacy.microsoft.com/">Privacy</a> <a href="https://www.facebook.com/Microsoft">Follow</a>'


def phishing(url=EXIT, sender="Microsoft 365 <a@desk.example>", to="dana@norvane.example", id="1", more="", headers=""):
    body = f'<p>We could not validate your account.</p><p>{LURE}</p><a href="{url}">Verify now</a><p>{more or FOOTER}'
    headers += f"To: {to}\nMessage-ID: <{id}@desk.example>\nDate: Mon, 04 Jan 2027 08:15:00 +0000\n"
    return html_mail(body, subject="Mailbox suspended", sender=sender, headers=headers)


def report_of(*mails, note="Is this real?", sender=DANA, subject="Suspicious mail", headers=""):
    parts = [part("text/plain", note), *(part("message/rfc822", raw) for raw in mails)]
    head = f"{headers}From: {sender}\nTo: phishing@norvane.example\nDate: Mon, 04 Jan 2027 09:30:00 +0000\n"
    return head.encode() + multipart("mixed", *parts, subject=subject)


def quoting(body=HONEST, sender="Tom Reed <tom@reed.example>", subject="Lunch"):
    return f"From: {sender}\nSent: Monday, January 4, 2027 9:15 AM\nTo: Dana\nSubject: {subject}\n\n{body}"


def codes(report):
    return {finding.code for finding in report.findings}
