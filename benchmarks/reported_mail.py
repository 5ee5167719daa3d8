"""How verdicts hold when mail is forwarded inline, and how well it is grouped into campaigns.

    python benchmarks/reported_mail.py CORPUS/modern-train.parquet [--model DIR] [--every N] [--timed REPORTS]

The table needs the columns `raw`, `label` and `group`.
"""

import argparse
import random
import re
import resource
import time
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations

import pyarrow.parquet
from inline_forwards import CLIENTS, LANGUAGES, forward

from lurelens import Envelope, Scanner
from lurelens.mail.text.links import host_of
from lurelens.triage import campaigns, indicators_of

NOTES = (
    "",
    "Is this phishing?",
    "Hi team,\nthis one wants me to verify my account and I am not sure about it. I did not click.\nThanks, Dana",
    "Looks suspicious, please check.\n\nDana Whitlock | Accounts Payable\n+44 20 7946 0123\nhttps://www.norvane.example",
    "Hallo, ist das echt? Ich habe nichts angeklickt.",
)
STRANGER = "Dana Whitlock <dana.whitlock@gmail.com>"


def measure_forwards(rows, originals, scanner):
    """Each mail goes once into each way of forwarding; programs, languages and notes are drawn at random."""
    ways = {
        "HTML": {},
        "plain text": {"is_html": False},
        "plain text without link targets": {"is_html": False, "keeps_links": False},
        "HTML, from a stranger": {"reporter": STRANGER},
    }
    generator, tallies = random.Random(0), defaultdict(Counter)
    for row, original in zip(rows, originals, strict=True):
        for way, options in ways.items():
            client, language, note = map(generator.choice, (CLIENTS, list(LANGUAGES), NOTES))
            report = scanner.scan(forward(row["raw"], client, language, note=note, **options))
            is_named = report.reporter and report.envelope.from_address == original.envelope.from_address
            for name in (way, f"{way}: {client}") if way in ("HTML", "plain text") else (way,):
                tallies[name].update(
                    mails=1,
                    kept=report.flagged == original.flagged,
                    named=bool(is_named and report.subject == original.subject),
                    cleared=original.flagged and not report.flagged,
                    raised=report.flagged and not original.flagged,
                )
    print("| Forward | Mails | Flagged or not, as the original | Cleared | Newly flagged | Its sender and subject |")
    for name, tally in sorted(tallies.items()):
        kept, named = (tally[key] / tally["mails"] for key in ("kept", "named"))
        print(f"| {name} | {tally['mails']} | {kept:.1%} | {tally['cleared']} | {tally['raised']} | {named:.1%} |")


def pairs(groups):
    return {pair for group in groups for pair in combinations(sorted(group), 2)}


def measure_groups(rows, reports):
    found = pairs(campaign.members for campaign in campaigns(reports))
    groups = defaultdict(list)
    for place, row in enumerate(rows):
        if row["label"] == "phishing":
            groups[row["group"]].append(place)
    true = pairs(groups.values())
    labels = {pair: {rows[place]["label"] for place in pair} for pair in found}
    joined = {pair for pair in found if labels[pair] == {"phishing"}}
    lures = [{one.value for one in indicators_of(report) if one.role == "lure"} for report in reports]
    same_exit = sum(bool(lures[one] & lures[other]) for one, other in joined - true)
    print(f"\nPairs of phishing in one group: {len(true)}, of which {len(true & joined)} are in one campaign")
    print(f"Pairs of other groups in one campaign: {len(joined - true)}, of which {same_exit} share the lure's exit")
    print(f"Pairs of phishing and honest mail in one campaign: {sum(len(both) == 2 for both in labels.values())}")


def variant(report, number, generator):
    """Another copy of a mail: its sender, recipient, numbers and link domains are new, and so is one word in 20."""

    def token():
        return "".join(generator.choices("abcdefghijklmnopqrstuvwxyz", k=8))

    text = re.sub(r"\S+", lambda word: token() if generator.random() < 0.05 else word[0], report.text[:4000])
    sender, domain = f"{token()}@{token()}.example", f"{token()}.{token()}.example"
    exits = tuple(
        replace(
            exit, target=sender if exit.kind == "reply" else exit.target.replace(host_of(exit.target) or "\0", domain)
        )
        for exit in report.exits[:10]
    )
    envelope = Envelope(sender, (f"user{number}@corp.example",), message_id=f"<{number}@{domain}>")
    text = re.sub(r"\d+", str(number), text)
    return replace(report, source=str(number), sender=sender, text=text, exits=exits, envelope=envelope)


def measure_copies(originals, count):
    generator = random.Random(0)
    flagged = [report for report in originals if report.flagged]
    reports = [variant(flagged[number % len(flagged)], number, generator) for number in range(count)]
    memory, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    found = campaigns(reports)
    seconds = time.process_time() - started
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory
    together = Counter((member % len(flagged), one.id) for one in found for member in one.members)
    largest = {original: size for (original, _), size in sorted(together.items(), key=lambda item: item[1])}
    print(
        f"{count:,} copies of {len(flagged)} mails: {len(found):,} campaigns, "
        f"{sum(largest.values()) / count:.1%} with most of their own, {seconds:.1f} s of CPU, {memory // 1024} MB more"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table")
    parser.add_argument("--model")
    parser.add_argument("--every", type=int, default=1, help="forward only every Nth mail")
    parser.add_argument("--timed", type=int, default=10_000, help="how many copies to group")
    arguments = parser.parse_args()
    rows = pyarrow.parquet.read_table(arguments.table, columns=["raw", "label", "group"]).to_pylist()
    scanner = Scanner(arguments.model)
    originals = [scanner.scan(row["raw"]) for row in rows]
    every = slice(None, None, arguments.every)
    measure_forwards(rows[every], originals[every], Scanner(arguments.model, reported=True))
    measure_groups(rows, originals)
    measure_copies(originals, arguments.timed)


if __name__ == "__main__":
    main()
