"""Authentication-Results, by RFC 8601. Anyone can write the header, so only a named server is believed."""

import re
from collections.abc import Collection, Iterator

from lurelens.mail.message import Message
from lurelens.signals.codes import Finding

MICROSOFT_365 = "microsoft365"  # stands for the server id that Microsoft 365 leaves out

_TOKEN = re.compile(r'\\.?|[()";]|[^\\()";]+', re.S)
_RESULT = re.compile(r"\s*([a-z0-9-]+)\s*(?:/\s*\d+\s*)?=\s*([a-z]+)")
_HEADER_FROM = re.compile(r'header\.from\s*=\s*"?([^\s"]+)')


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


def authentication_findings(message: Message, sender_domain: str, trusted: Collection[str]) -> Iterator[Finding]:
    clauses = _trusted_clauses(message.headers.get("authentication-results", []), trusted)
    results: dict[str, set[str]] = {}
    for clause in clauses:
        if result := _RESULT.match(clause):
            checked = _HEADER_FROM.search(clause)
            is_about_another = checked and not f".{checked[1].rpartition('@')[2]}".endswith(f".{sender_domain}")
            if not (result[2] == "pass" and is_about_another):
                results.setdefault(result[1], set()).add(result[2])
    dmarc = results.get("dmarc", set())
    if "fail" in dmarc:
        yield Finding("auth_fail", "DMARC failed: the From domain did not send this mail")
    elif "pass" in dmarc:
        yield Finding("auth_pass", f"DMARC passed for {sender_domain}")
    elif not results.get("spf", set()).isdisjoint(("fail", "softfail")) and "pass" not in results.get("dkim", ()):
        yield Finding("auth_fail", "SPF failed, and no DKIM signature holds")


def _trusted_clauses(headers: list[str], trusted: Collection[str]) -> list[str]:
    for place, header in enumerate(headers[:50]):
        clauses = split_clauses(header[:20_000])
        if _RESULT.match(clauses[0]):
            if MICROSOFT_365 in trusted and place == 0:
                return clauses
        elif clauses[0] and clauses[0].split()[0].strip('"') in trusted:
            return clauses[1:]
    return []
