"""The review page, and the parts of it that its script fetches. All mail is escaped here, on the server."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from lurelens.mail.text.sentences import split_sentences
from lurelens.render.excerpt import excerpt
from lurelens.render.pages import templates
from lurelens.report import Report
from lurelens.serve.review_api import Count, Id, Search, find
from lurelens.serve.service import Service
from lurelens.serve.store import RATINGS, Shown

SHOWN_CHARACTERS = 100_000


def add_routes(app: FastAPI, service: Service) -> None:
    store = service.store
    pages = APIRouter(include_in_schema=False)

    @pages.get("/")
    def page() -> HTMLResponse:
        return _render("review/page.html", model=service.scanner.model_name, max_bytes=service.max_bytes)

    @pages.get("/review/queue")
    def queue(shown: Shown = "open", search: Search = "", limit: Count = 100) -> HTMLResponse:
        entries = store.queue(shown, search, limit + 1)
        return _render(
            "review/queue.html",
            entries=entries[:limit],
            has_more=len(entries) > limit,
            counts=store.counts(),
            shown=shown,
            search=search,
            feed_errors=service.feed_errors,
        )

    @pages.get("/review/mails/{id}")
    def mail(id: Id) -> HTMLResponse:
        found = find(store, id)
        pieces = markable_pieces(found.report)
        return _render("review/mail.html", entry=found.entry, report=found.report, pieces=pieces, scale=RATINGS)

    @pages.get("/review/ratings")
    def ratings() -> HTMLResponse:
        return _render("review/ratings.html", ratings=store.ratings())

    @pages.get("/style.css")
    def style() -> Response:
        return Response(templates().get_template("style.css").render(), media_type="text/css")

    app.include_router(pages)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))


def markable_pieces(report: Report) -> Iterator[tuple[str, int, int | None]]:
    """The excerpt, cut at every sentence: text, evidence rank or 0, and a sentence's start in `report.text`."""
    position = 0
    for text, rank in excerpt(report, SHOWN_CHARACTERS):
        if rank:
            evidence = report.evidence[rank - 1]
            yield text, rank, evidence.start
            position = evidence.end
            continue
        done = 0
        for start, end in split_sentences(text):
            place = report.text.find(text[start:end], position)
            if place >= 0:  # or it is the note that stands for what is not shown
                yield text[done:start], 0, None
                yield text[start:end], 0, place
                done, position = end, place + end - start
        yield text[done:], 0, None


def _render(template: str, **values: Any) -> HTMLResponse:
    return HTMLResponse(templates().get_template(template).render(values))
