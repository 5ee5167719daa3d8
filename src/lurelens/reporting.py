"""A ruling as a report."""

from dataclasses import replace

from lurelens.judge.judge import Ruling
from lurelens.mail.envelope import read_envelope
from lurelens.model.folder import Folder
from lurelens.report import Ask, Evidence, Report
from lurelens.signals.cues import cues_at
from lurelens.signals.exit import CLICKED, STRANGERS, Exit

_EXITS_OF_ASKS = {
    "call": ("phone",),
    "change-bank": ("iban", "reply"),
    "transfer": ("iban", "reply"),
    "pay-wallet": ("wallet",),
    "gift-cards": ("reply",),
    "give-code": ("reply",),
    "reply": ("reply",),
    "open-file": ("attachment", *CLICKED),
}
_AFTER_THE_LURE = 3  # sentences, among which its button stands


def to_report(ruling: Ruling, source: str, folder: Folder, top: int) -> Report:
    message, (verdict, score, reasons) = ruling.facts.message, ruling.decision
    error = None
    if ruling.words is None and (verdict == "benign" or not ruling.findings):  # findings can convict, but not acquit
        error = "the message has no text to judge"
    elif verdict == "benign" and message.content.unread_messages:
        error = f"an attached message was not read: {message.content.unread_messages[0]}"
    is_named = verdict != "benign" or ruling.category in folder.settings.classes
    checks = ruling.facts.authentication
    return Report(
        source=source,
        verdict="unreadable" if error else verdict,
        score=None if error else round(score, 6),
        category=ruling.category if is_named else None,
        subject=ruling.facts.as_received.subject,
        sender=message.sender,
        text=message.text,
        evidence=_evidence(ruling, top),
        findings=ruling.findings,
        links=tuple(dict.fromkeys([link.url for link in message.content.links])),
        attachments=tuple(dict.fromkeys(message.content.attachments)),
        model=folder.model_name,
        error=error,
        reasons=() if error else reasons,
        ask=_ask(ruling),
        exits=_exits(ruling),
        envelope=read_envelope(message, checks.results, checks.server, checks.is_trusted),
    )


def _evidence(ruling: Ruling, top: int) -> tuple[Evidence, ...]:
    if ruling.lures is None:
        return ()
    message = ruling.facts.message
    best: dict[str, Evidence] = {}  # a repeated sentence is shown once
    for place in (-ruling.lures).argsort(kind="stable").tolist():
        sentence = message.plain_sentences[place]
        if sentence not in best:
            start, end = message.spans[place]
            weight = round(float(ruling.lures[place]), 4)
            best[sentence] = Evidence(message.text[start:end], start, end, weight, cues_at(ruling.facts.wording, place))
            if len(best) == top:
                break
    return tuple(best.values())


def _ask(ruling: Ruling) -> Ask | None:
    if not ruling.ask:
        return None
    kind, place = ruling.ask
    start, end = ruling.facts.message.spans[place]
    return Ask(kind, ruling.facts.message.text[start:end], start, end)


def _exits(ruling: Ruling) -> tuple[Exit, ...]:
    """With the one that the lure leads to marked, in flagged mail."""
    exits = ruling.facts.exits
    if ruling.decision.verdict == "benign" or not exits:
        return tuple(exits)
    message = ruling.facts.message
    place = int(ruling.lures.argmax()) if ruling.lures is not None else 0
    near_lure = " ".join(message.text[start:end] for start, end in message.spans[place : place + _AFTER_THE_LURE])
    kinds = _EXITS_OF_ASKS.get(ruling.ask[0] if ruling.ask else "", CLICKED)

    sender = ruling.facts.sender
    # An attacker can make the address and the links agree on a domain of their own.
    theirs = (*STRANGERS, "neutral") if sender and sender.has_standing else (*STRANGERS, "neutral", "own")

    def fitness(exit: Exit) -> tuple[bool, ...]:
        may_be_theirs = exit.kind not in CLICKED or exit.standing in theirs
        is_near = (exit.text or exit.target) in near_lure
        is_asked = exit.kind in kinds
        is_strangers = exit.standing in STRANGERS
        return may_be_theirs and is_asked, may_be_theirs, exit.kind in kinds[:1], is_near, is_asked, is_strangers

    lure = max(exits, key=fitness)
    return tuple(replace(exit, is_lure=True) if exit is lure else exit for exit in exits)
