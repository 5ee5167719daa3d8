"""Small inputs that each stand for a kind of real mail, with their right results.

They are model-written, after the public reports that `source` names, and their attachments are inert.
"""

import json
from pathlib import Path

import pytest

from lurelens import Scanner

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "expected.jsonl").read_text("utf-8").splitlines()]


def codes(report):
    return {finding.code for finding in report.findings}


OF_ALL = {
    "reports": lambda reports, count: len(reports) == count,
    "any_flagged": lambda reports, _: any(report.flagged for report in reports),
    "none_unreadable": lambda reports, _: all(report.verdict != "unreadable" for report in reports),
}
OF_THE_FIRST = {
    "verdict_in": lambda report, verdicts: report.verdict in verdicts,
    "subject_is": lambda report, subject: report.subject == subject,
    "subject_known": lambda report, _: report.subject and report.sender,
    "text_contains": lambda report, parts: all(part in report.text for part in parts),
    "links_contain": lambda report, parts: all(part in " ".join(report.links) for part in parts),
    "findings_contain": lambda report, wanted: codes(report).issuperset(wanted),
    "findings_lack": lambda report, unwanted: codes(report).isdisjoint(unwanted),
    "attachments_contain": lambda report, names: {file.name for file in report.attachments}.issuperset(names),
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_case(bundled, case):
    scanner = Scanner(reported=True) if "--reported" in case.get("options", ()) else bundled
    reports = list(scanner.scan_paths(HERE / "inputs" / case["file"]))
    for name, value in case["check"].items():
        holds = OF_ALL[name](reports, value) if name in OF_ALL else OF_THE_FIRST[name](reports[0], value)
        assert holds, f"{case['why']}: {name} {value}"
