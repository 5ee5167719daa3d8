"""A mail's text, cut at its evidence sentences for highlighting."""

from lurelens.report import Report


def excerpt(report: Report, length: int) -> list[tuple[str, int]]:
    """Pieces of text, each with its evidence rank or 0. Past `length`, the text between them loses its middle."""
    pieces = []
    room = length // (len(report.evidence) + 1) if len(report.text) > length else length
    position = 0
    for rank, item in sorted(enumerate(report.evidence, 1), key=lambda ranked: ranked[1].start):
        pieces += [(_elide(report.text[position : item.start], room), 0), (item.text, rank)]
        position = item.end
    pieces.append((_elide(report.text[position:], room), 0))
    return [piece for piece in pieces if piece[0]]


def _elide(text: str, length: int) -> str:
    half = length // 2 + 1
    if len(text) <= 2 * half + 100:
        return text
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters not shown …]\n{text[-half:]}"


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
