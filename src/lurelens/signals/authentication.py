"""Authentication-Results, by RFC 8601.

Anyone can write the header, so a pass counts only from a trusted server. Nobody forges a failure.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from lurelens.mail.message import Message
from lurelens.mail.mime.headers import header_text
from lurelens.signals.codes import Finding
from lurelens.signals.suffixes import parents_of, registrable

MICROSOFT_365 = "microsoft365"  # stands for the server id that Microsoft 365 mostly leaves out
_MICROSOFT_IDS = ("", "mx.microsoft.com")
_RECEIVED_BESIDE = "authenticated beside"  # among the headers; no real name has a space
_MOST_HEADERS, _LONGEST_HEADER = 50, 20_000

_TOKEN = re.compile(r'\\.?|[()";]|[^\\()";]+', re.S)
_RESULT = re.compile(r"\s*([a-z0-9-]+)\s*(?:/\s*\d+\s*)?=\s*([a-z]+)")
_HEADER_FROM = re.compile(r'header\.from\s*=\s*"?([^\s"]+)')
# Receivers give the domain's policy in a comment or a property. Microsoft gives the action that it implies.
_NO_POLICY = re.compile(
    r"dmarc\s*=\s*fail[^;]{0,300}?[\s(,.](?:p|policy|published-domain-policy|dmarc|action)\s*=\s*none\b"
)
_DMARC_FAILED = re.compile(r"dmarc\s*=\s*fail")
_NUMBER = re.compile(r"(?<=[a-z])\d+(?=\.[^.]+\.[^.])")


class Authentication(NamedTuple):
    results: dict[str, str]  # of each method, such as spf, dkim and dmarc
    is_trusted: bool = False
    has_policy: bool = False  # DMARC failed, and not under p=none, by which a domain says that its own mail may
    server: str = ""  # the id of the server that wrote them

    @property
    def has_passed(self) -> bool:
        return self.is_trusted and self.results.get("dmarc") == "pass"

    @property
    def has_failed(self) -> bool:
        dmarc = self.results.get("dmarc")
        is_unsigned = self.results.get("dkim") != "pass"
        return dmarc == "fail" or (dmarc != "pass" and is_unsigned and self.results.get("spf") in ("fail", "softfail"))


class _Header(NamedTuple):
    server: str
    clauses: list[str]
    text: str


def split_clauses(header: str) -> list[str]:
    """The parts between semicolons, in lower case and without comments."""
    clauses: list[list[str]] = [[]]
    depth = 0
    quoted = False
    for token in _TOKEN.findall(header.lower()):
        if quoted or (token == '"' and not depth):
            quoted ^= token == '"'
            clauses[-1].append(token)
        elif token == "(":
            depth += 1
        elif depth:
            depth -= token == ")"
            clauses[-1].append(" ")
        elif token == ";":
            clauses.append([])
        else:
            clauses[-1].append(token)
    return ["".join(clause).strip() for clause in clauses]


def believe(message: Message, results: str) -> None:
    """Take results that came beside the mail, where its sender cannot write, in place of those in its headers."""
    message.headers["authentication-results"] = [results]
    message.headers[_RECEIVED_BESIDE] = []


def read_authentication(message: Message, sender_site: str, trusted: Collection[str]) -> Authentication:
    """The results of the first trusted server, or else of the last to receive the mail."""
    lines = message.headers.get("authentication-results", [])[:_MOST_HEADERS]
    if not lines:
        return Authentication({})
    headers = [_read_header(line) for line in lines]
    first = next((place for place, header in enumerate(headers) if _is_trusted(header.server, place, trusted)), None)
    if _RECEIVED_BESIDE in message.headers:
        first = 0
    results: dict[str, str] = {}
    run = list(_one_receivers_run(headers[first or 0 :]))
    for header in run:
        for clause in header.clauses:
            if (result := _RESULT.match(clause)) and not (
                result[2] == "pass" and _is_about_another(clause, sender_site)
            ):
                method, outcome = result[1], result[2]
                # The sender's own header may stand right below, so the first result stands, and a failure wins.
                # Of several signatures, one good one will do.
                if method not in results or (method, outcome) in (("dmarc", "fail"), ("dkim", "pass")):
                    results[method] = outcome
    has_policy = any(_DMARC_FAILED.search(header.text) and not _NO_POLICY.search(header.text) for header in run)
    return Authentication(results, first is not None, has_policy, run[0].server)


def _read_header(line: str) -> _Header:
    text = header_text(line[:_LONGEST_HEADER]).lower()
    clauses = split_clauses(text)
    if _RESULT.match(clauses[0]):
        return _Header("", clauses, text)
    return _Header(clauses[0].partition(" ")[0].strip('"') or "?", clauses[1:], text)


def _is_trusted(server: str, place: int, trusted: Collection[str]) -> bool:
    """An id stands for those under it, and for its numbered siblings."""
    if server in _MICROSOFT_IDS and MICROSOFT_365 in trusted:
        return place == 0
    names = {without_numbers(name) for name in (server, *parents_of(server))}
    return any(without_numbers(name) in names for name in trusted)


def without_numbers(server: str) -> str:
    """The id that a server shares with its numbered siblings."""
    return _NUMBER.sub("", server)


def _one_receivers_run(headers: list[_Header]) -> Iterator[_Header]:
    """Some receivers write a header for each method, under several ids of one domain."""
    receiver = registrable(headers[0].server) or headers[0].server
    for header in headers:
        if (registrable(header.server) or header.server) != receiver:
            return
        yield header


def _is_about_another(clause: str, sender_site: str) -> bool:
    checked = _HEADER_FROM.search(clause)
    return checked is not None and not f".{checked[1].rpartition('@')[2]}".endswith(f".{sender_site}")


def authentication_findings(
    authentication: Authentication, sender_site: str, trusted: Collection[str]
) -> Iterator[Finding]:
    if authentication.results.get("dmarc") == "fail" and authentication.has_policy:
        yield Finding("auth_fail", f"DMARC failed: {sender_site} did not send this mail")
    elif authentication.results.get("dmarc") == "fail":
        yield Finding("auth_doubtful", f"DMARC failed, but {sender_site} allows that, as lists and forwarders need")
    elif authentication.has_failed:
        yield Finding("auth_doubtful", "SPF failed, and no DKIM signature holds")
    elif authentication.has_passed:
        yield Finding("auth_pass", f"DMARC passed for {sender_site}")
    if trusted and not authentication.is_trusted:
        found = (
            f"those here are from {authentication.server or MICROSOFT_365}" if authentication.results else "it has none"
        )
        yield Finding("auth_unmatched", f"no authentication results are from {' or '.join(sorted(trusted))}; {found}")
