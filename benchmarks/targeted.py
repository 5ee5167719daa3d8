"""Attacks aimed at one company, and their honest twins, judged with its profile and without.

    python benchmarks/targeted.py [FOLDER] [--model DIR]

The mail in targeted/ is model-written, and no model is trained on it. FOLDER, if given, takes its place: it has
profile.toml, and .eml files under phishing/ and benign/ whose names start with their kind.
"""

import argparse
import json
from collections import defaultdict
from email.message import EmailMessage
from pathlib import Path

from lurelens import Scanner
from lurelens.signals.profile_file import read_profile

OURS = Path(__file__).with_name("targeted")


def to_mail(row, server):
    mail = EmailMessage()
    domain = row["from"].rpartition("@")[2].rstrip(">")
    mail["Authentication-Results"] = f"{server}; dmarc={row['dmarc']} header.from={domain}"
    for header, key in (("From", "from"), ("To", "to"), ("Reply-To", "reply_to"), ("Subject", "subject")):
        if row[key]:
            mail[header] = row[key]
    mail.set_content(row["body"])
    return mail.as_bytes()


def read_mails(folder):
    """Each mail's label, kind and bytes."""
    if folder != OURS:
        return [(path.parent.name, path.name.partition("-")[0], path.read_bytes()) for path in folder.glob("*/*.eml")]
    (server,) = read_profile(OURS / "profile.toml").trust_auth
    rows = map(json.loads, (OURS / "mails.jsonl").read_text("utf-8").splitlines())
    return [(row["label"], row["kind"], to_mail(row, server)) for row in rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=OURS)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    scanners = [Scanner(arguments.model, profile=arguments.folder / "profile.toml"), Scanner(arguments.model)]
    flagged = defaultdict(list)
    for label, kind, raw in read_mails(arguments.folder):
        for number, scanner in enumerate(scanners):
            is_flagged = scanner.scan(raw).flagged
            flagged[kind, number, label].append(is_flagged)
            flagged["all", number, label].append(is_flagged)
    print("| Flagged | Attacks | Twins | Attacks, no profile | Twins, no profile |\n|---|--:|--:|--:|--:|")
    for kind in sorted({kind for kind, _, _ in flagged}):
        cells = (flagged[kind, number, label] for number in (0, 1) for label in ("phishing", "benign"))
        print(f"| {kind} | {' | '.join(f'{sum(hits)} of {len(hits)}' for hits in cells)} |")


if __name__ == "__main__":
    main()
