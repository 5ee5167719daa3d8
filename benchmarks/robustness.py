"""How verdicts hold when mail is pasted without headers, disguised, or made longer.

    python benchmarks/robustness.py CORPUS/wild.parquet --filler CORPUS/test.parquet [--model DIR]

Each mail's visible text is changed; its headers, links and attachments stay as they were, except when it is pasted.
"""

import argparse
import html
import random
import re
from collections import defaultdict
from email.message import EmailMessage

from lurelens import Scanner
from lurelens.data.examples import read_examples
from lurelens.data.labels import is_harmful

FILLER_WORDS = 1500
KEPT_HEADERS = ("from", "reply-to", "to", "list-post", "in-reply-to")
CYRILLIC = str.maketrans("aceopxyiACEHKMOPT", "асеорхуіАСЕНКМОРТ")
BOLD = {ord(first) + n: start + n for first, start in (("A", 0x1D400), ("a", 0x1D41A)) for n in range(26)}


def each_word(change):
    """Words change; URLs and addresses stay."""
    return lambda text, _: re.sub(r"\S+", lambda word: change(word[0]) if word[0].isalpha() else word[0], text)


DISGUISES = {
    "invisible characters": each_word("\u200b".join),
    "look-alike letters": each_word(lambda word: word.translate(CYRILLIC)),
    "mathematical letters": each_word(lambda word: word.translate(BOLD)),
    "letter spacing": each_word(lambda word: f" {' '.join(word)} "),
    "cut words": each_word(lambda word: f"{word[:2]}<b></b>{word[2:]}"),
    "hidden filler": lambda text, filler: f'{text}<div style="display:none">{filler}</div>',
    "visible filler after": lambda text, filler: f"{text}\n{filler}",
    "visible filler before": lambda text, filler: f"{filler}\n{text}",
}
HONEST_CHANGES = {
    "pages of honest text after": DISGUISES["visible filler after"],
    "a hidden preview line": lambda text, _: f'<div style="display:none">Here is what is new this week</div>{text}',
}


def rebuild(message, change, filler):
    body = change(html.escape(message.text[len(message.subject) :], quote=False), html.escape(filler))
    links = "".join(f'<a href="{html.escape(link.url)}"></a>' for link in message.content.links)
    mail = EmailMessage()
    mail["Subject"] = message.subject
    mail.set_content(body.replace("\n", "<p>") + links + "<img src=x>" * bool(message.content.images), "html")
    for attachment in message.content.attachments:
        mail.add_attachment(b"", "application", "octet-stream", filename=attachment.name)
    head = "".join(f"{name}: {value}\n" for name in KEPT_HEADERS for value in message.headers.get(name, ()))
    return head.encode(errors="surrogateescape") + mail.as_bytes()


def paste(text):
    return re.sub(r"(?:https?://|www\.)\S+", "", text)


def share(hits):
    return f"{sum(hits) / len(hits):.1%} of {len(hits)}" if hits else "–"


def measure_pasted(scanner, examples):
    print(
        "| Pasted | Phishing: `phishing` | Phishing: flagged | Honest: `phishing` | Honest: flagged |\n|---"
        + "|--:" * 4
        + "|"
    )
    rows = defaultdict(list)
    for example in examples:
        message, harmful = example.message, is_harmful(example.label)
        rows["with the subject"].append((harmful, scanner.scan(paste(message.text))))
        if body := paste(message.text[len(message.subject) :]).strip():
            report = scanner.scan(body)
            for name in ("without the subject", f"without the subject, {example.columns.get('lang')}"):
                rows[name].append((harmful, report))
    for name, results in sorted(rows.items()):
        if len(results) >= 20:
            cells = [
                share([report.verdict in verdicts for harmful, report in results if harmful == wanted])
                for wanted in (True, False)
                for verdicts in (("phishing",), ("phishing", "suspicious"))
            ]
            print(f"| {name} | {' | '.join(cells)} |")


def measure_changes(scanner, examples, fillers):
    plain = [(e, scanner.scan(rebuild(e.message, lambda text, _: text, ""))) for e in examples]
    caught = [(example, report) for example, report in plain if is_harmful(example.label) and report.flagged]
    cleared = [example for example, report in plain if not is_harmful(example.label) and not report.flagged]

    def flagged(example, change, number):
        return scanner.scan(rebuild(example.message, change, fillers[number % len(fillers)])).flagged

    print("\n| Disguise | Still flagged, of flagged | Of `phishing` |\n|---|--:|--:|")
    for name, change in DISGUISES.items():
        hits = [(flagged(example, change, number), report.verdict) for number, (example, report) in enumerate(caught)]
        sure = [hit for hit, verdict in hits if verdict == "phishing"]
        print(f"| {name} | {share([hit for hit, _ in hits])} | {share(sure)} |")
    print("\n| Honest mail with | Newly flagged |\n|---|--:|")
    for name, change in HONEST_CHANGES.items():
        print(f"| {name} | {share([flagged(example, change, number) for number, example in enumerate(cleared)])} |")


def make_fillers(path):
    texts = [e.message.text for e in read_examples([path]) if not is_harmful(e.label) and len(e.message.text) > 1500]
    generator = random.Random(0)
    joined = (paste("\n".join(generator.sample(texts, 8))) for _ in range(200))
    return [" ".join(text.split(" ")[:FILLER_WORDS]) for text in joined]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--filler", required=True, help="labelled mail whose honest texts are the filler")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    scanner, examples = Scanner(arguments.model), read_examples([arguments.data])
    measure_pasted(scanner, examples)
    print()
    measure_changes(scanner, examples, make_fillers(arguments.filler))


if __name__ == "__main__":
    main()
