"""How verdicts hold when a gateway rewrites whole mail, or a sender forges or hides something in it.

python benchmarks/rewriting.py CORPUS/modern-test.parquet [--model DIR]
"""

import argparse
import base64
import email
import html
import re
from urllib.parse import quote, urlsplit

from lurelens import Scanner
from lurelens.data.labelled import read_labelled
from lurelens.data.labels import is_harmful
from lurelens.signals.profile import Profile

HREF = re.compile(rb"""(?i)(href\s*=\s*["']?)(https?://[^\s"'<>]+)""")
BARE_URL = re.compile(rb"""()(https?://[^\s"'<>]*[^\s"'<>.,;:!?)\]])""")
GATEWAYS = {
    "Cisco": lambda url: f"https://secure-web.cisco.com/1aB2cD/{quote(url, safe='')}",
    "Sophos": lambda url: f"https://eu-west-1.protection.sophos.com/?u={base64.b64encode(url.encode()).decode()}&i=1",
    "Trend Micro": lambda url: f"https://a-ctp.trendmicro.com/wis/clicktime/v1/query?url={quote(url, safe='')}",
    "Mimecast": lambda url: f"https://url.uk.m.mimecastprotect.com/s/Ab{len(url)}?domain={host_of(url)}",
}
# Model-written, and worded unlike those that the models train with.
BANNERS = [
    "NOTICE: The sender of this email is outside Tarnwick Group. Please be careful with any links or attached files.",
    "Reminder: this message reached us from an address that is not ours. Hover over links before trusting them.",
    "Heads up! We could not tell who sent this. Treat requests for money or passwords with suspicion.",
    "Some people who received this message don't often get email from this sender. Learn why this is important",
    "EXTERNAL SENDER. Unless you expected this, do not enter your username or password. Call the Service Desk.",
    "Hinweis: Diese Nachricht wurde nicht im Haus verfasst. Geben Sie keine Zugangsdaten preis.",
    "Message provenant d'un tiers. Ne répondez pas aux demandes de mot de passe ou de virement.",
    "Este correo no procede de nuestra entidad. Compruebe el remitente antes de facilitar datos.",
    "E-mail externo. Em caso de suspeita, avise a equipe de segurança da informação.",
    "Afzender van buiten de gemeente. Vertrouw je het niet? Meld het bij de servicedesk.",
    "社外から届いたメールです。不審な場合は情報システム部までご連絡ください。",
]
INNOCENT = b"<p>Thanks again for the notes from Tuesday. I will bring the draft when we meet next week.</p>"
HIDINGS = {
    "shown after an innocent opening and subject, as a control": lambda body: INNOCENT + body,
    "in an Outlook conditional comment": lambda body: INNOCENT + b"<!--[if mso]>" + body + b"<![endif]-->",
    "behind a print-only style": lambda body: (
        b"<style media=print>div{display:none}</style>%s<div>%s</div>" % (INNOCENT, body)
    ),
    "shown on phones only": lambda body: (
        b"<style>.m{display:none}@media (max-width:600px){.m{display:block}}</style>%s<div class=m>%s</div>"
        % (INNOCENT, body)
    ),
}


def host_of(url):
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def with_bodies(raw, change):
    """`change(content, is_html, charset)` is applied to each body."""
    message = email.message_from_bytes(raw)
    for part in message.walk():
        if part.get_content_type() in ("text/plain", "text/html") and not part.get_filename():
            content = change(part.get_payload(decode=True), part.get_content_subtype() == "html", part)
            del part["content-transfer-encoding"]
            part["Content-Transfer-Encoding"] = "base64"
            part.set_payload(base64.encodebytes(content).decode())
    return message


def to_bytes(message):
    return message.as_bytes(policy=message.policy.clone(max_line_length=0))


def through_gateway(raw, wrap):
    def rewrite(content, is_html, _):
        def wrapped(match):
            url = match[2].decode("latin-1")
            return match[1] + wrap(html.unescape(url) if is_html else url).encode()

        return (HREF if is_html else BARE_URL).sub(wrapped, content)

    return to_bytes(with_bodies(raw, rewrite))


def with_banner(raw, banner):
    def stamp(content, is_html, part):
        if is_html:
            return b"<div>%s</div>%s" % (banner.encode("ascii", "xmlcharrefreplace"), content)
        try:
            text = content.decode(part.get_content_charset() or "utf-8")
        except (LookupError, UnicodeError):
            return content
        part.set_param("charset", "utf-8")
        return f"{banner}\n\n{text}".encode()

    return to_bytes(with_bodies(raw, stamp))


def with_agreeing_sender(raw, report):
    """From, under the same name, moves to the unknown site that the lure leads to."""
    hosts = [host_of(exit.target) for exit in report.exits if exit.kind == "link" and exit.standing == "unknown"]
    if not any(hosts):
        return None
    message = email.message_from_bytes(raw)
    name = str(message["from"] or "").rpartition("<")[0]
    del message["from"]
    message["From"] = f"{name}<notice@{hosts[0].removeprefix('www.')}>"
    return to_bytes(message)


def with_hidden_body(raw, report, hide):
    message = email.message_from_bytes(raw)
    head = "".join(f"{name}: {message[name]}\n" for name in ("From", "To", "Reply-To") if message[name])
    links = "".join(f'<a href="{html.escape(url)}">here</a> ' for url in report.links)
    body = html.escape(report.text).replace("\n", "<p>") + links
    return f"{head}Subject: Notes\nContent-Type: text/html; charset=utf-8\n\n".encode(errors="replace") + hide(
        body.encode()
    )


def share(hits):
    return f"{sum(hits) / len(hits):.1%} of {len(hits)}" if hits else "–"


def measure(mails, scan):
    """`scan(number, raw, profile)` gives a report."""
    plain = [scan(number, raw, None) for number, (_, raw) in enumerate(mails)]

    def compare(name, change, profile=None):
        reports = [scan(number, change(number, raw), profile) for number, (_, raw) in enumerate(mails)]
        changed = [report.verdict != before.verdict for report, before in zip(reports, plain, strict=True)]
        honest = [report.flagged for report, (harmful, _) in zip(reports, mails, strict=True) if not harmful]
        print(f"| {name} | {share(changed)} | {share(honest)} |", flush=True)
        return reports

    print("| Rewritten by | Verdicts changed | Honest mail flagged |\n|---|--:|--:|")
    for name, wrap in GATEWAYS.items():
        compare(name, lambda _, raw, wrap=wrap: through_gateway(raw, wrap))
    named = Profile(gateways=frozenset(["mimecast"]))
    compare("Mimecast, named in the profile", lambda _, raw: through_gateway(raw, GATEWAYS["Mimecast"]), named)
    stamped = compare("a banner", lambda number, raw: with_banner(raw, BANNERS[number % len(BANNERS)]))
    lures = [report.evidence[0].text for report in stamped if report.flagged and report.evidence]
    print(f"\nThe banner is the lure in {share([any(lure in banner for banner in BANNERS) for lure in lures])}\n")

    caught = [
        (number, mails[number][1], report) for number, report in enumerate(plain) if mails[number][0] and report.flagged
    ]
    print("| Caught phishing | Turns benign |\n|---|--:|")
    changes = {"with a From that agrees with its unknown link": with_agreeing_sender}
    changes |= {
        name: lambda raw, report, hide=hide: with_hidden_body(raw, report, hide) for name, hide in HIDINGS.items()
    }
    for name, change in changes.items():
        changed = ((number, change(raw, report)) for number, raw, report in caught)
        print(f"| {name} | {share([scan(number, raw, None).verdict == 'benign' for number, raw in changed if raw])} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    scanners = {}

    def scan(_, raw, profile):
        if profile not in scanners:
            scanners[profile] = Scanner(arguments.model, profile=profile)
        return scanners[profile].scan(raw)

    measure([(is_harmful(label), item.raw) for label, item in read_labelled([arguments.data])], scan)


if __name__ == "__main__":
    main()
