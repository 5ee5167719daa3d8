"""The review page, and the parts of it that its script fetches. All mail is escaped here, on the server."""

import secrets
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from lurelens.mail.text.sentences import split_sentences
from lurelens.render.campaigns import ticket
from lurelens.render.excerpt import excerpt, shorten
from lurelens.render.inert import inert
from lurelens.render.pages import templates
from lurelens.report import Report
from lurelens.serve.access import user_name
from lurelens.serve.campaigns import find_campaign
from lurelens.serve.listing import Order, Row, Selection, Shown
from lurelens.serve.original import header_blocks
from lurelens.serve.review_api import By, Count, Id, Search, Within, find
from lurelens.serve.reviews import RATINGS, Analyst, Label, Undoable, standing
from lurelens.serve.service import Service

SHOWN_CHARACTERS = 100_000
SHOWN_MEMBERS = 50

_RUN = secrets.token_hex(4)  # so that no version is repeated after a restart


class Choice(NamedTuple):
    """A verdict button: which mails it changes, the label that they now have, and who else gave them that."""

    label: Label | None
    ids: Sequence[int]
    replacing: Label | None
    others: list[str]


def add_routes(routes: APIRouter, service: Service) -> None:
    store, listing, reviews = service.store, service.listing, service.reviews
    pages = APIRouter(include_in_schema=False)

    def choices(ids: dict[Label | None, list[int]], by: Analyst) -> list[Choice]:
        """While any of the mails is open, a verdict is for those alone."""

        def choice(label: Label, opposite: Label) -> Choice:
            replacing = None if None in ids else opposite
            changed = ids.get(replacing, [])
            return Choice(label, changed, replacing, reviews.others(changed, by) if replacing else [])

        return [choice("phishing", "benign"), choice("benign", "phishing")]

    @pages.get("/")
    def page(request: Request) -> HTMLResponse:
        return _render("page", max_bytes=service.max_upload_bytes, login=user_name(request.headers))

    @pages.get("/review/state")
    def state(by: By) -> dict[str, Any]:
        """What the page asks for every second."""
        tasks = service.tasks.of_kind("upload", "rescan", "adapt")
        latest = {task.kind: task for task in tasks}
        failed = [task for task in latest.values() if task.state == "failed" and task.kind != "adapt"]
        troubles = [*service.troubles.values(), *(f"{task.title} failed: {task.message}" for task in failed)]
        rescan = latest.get("rescan")
        outdated = (rescan.total or 0) - rescan.mails if rescan and not rescan.is_active else 0
        return {
            "version": f"{_RUN} {service.database.version()}",
            "tasks": [task for task in tasks if task.is_active],
            "troubles": list(map(inert, troubles)),
            "outdated": outdated,
            "undo": (undo := reviews.undoable(by)) and {**undo._asdict(), "title": _describe(undo)},
        }

    @pages.get("/review/queue")
    def queue(
        shown: Shown = "open",
        search: Search = "",
        order: Order = "worst",
        by: Literal["campaign", "mail"] = "mail",
        within: Within = None,
        limit: Count = 100,
    ) -> HTMLResponse:
        selection = Selection(shown, search.strip(), order, within)
        if by == "campaign" and not (selection.search or within):
            rows = listing.campaigns(selection, limit + 1)
        else:
            rows = [Row(entry) for entry in listing.entries(selection, limit + 1)]
        counts = listing.counts(selection)
        return _render("queue", rows=rows[:limit], has_more=len(rows) > limit, counts=counts, selection=selection)

    @pages.get("/review/mails/{id}")
    def mail(id: Id, by: By) -> HTMLResponse:
        history = reviews.history(id)
        if not (found := store.get(id)):
            return _render("gone", what="mail", deletion=history[-1] if history else None)
        entry, report = found
        return _render(
            "mail",
            entry=entry,
            report=report,
            pieces=markable_pieces(report),
            choices=choices({entry.label: [id]}, by),
            taking_back=Choice(None, [id], entry.label, reviews.others([id], by)),
            history=history,
            said=standing(history),
            alike=listing.counts(Selection(campaign=entry.campaign))["all"],
            thresholds=service.models.thresholds_of(report),
            scale=RATINGS,
        )

    @pages.get("/review/mails/{id}/headers")
    def headers(id: Id) -> HTMLResponse:
        return _render("headers", blocks=header_blocks(store.raw(id) or b"", find(store, id).report))

    @pages.get("/review/campaigns/{id}")
    def campaign(id: Id, by: By) -> HTMLResponse:
        found = find_campaign(service, id)
        members = listing.entries(Selection(campaign=id), SHOWN_MEMBERS)
        if not (found and members and (worst := store.get(members[0].id))):
            return _render("gone", what="campaign", deletion=None)
        return _render(
            "campaign",
            id=found.id,
            ids=found.ids,
            campaign=found.summary,
            ticket=ticket(found.summary),
            choices=choices(found.ids, by),
            members=members,
            report=worst[1],
        )

    @pages.get("/review/ratings")
    def ratings() -> HTMLResponse:
        return _render("ratings", ratings=reviews.ratings())

    @pages.get("/review/models")
    def models() -> HTMLResponse:
        return _render(
            "models",
            models=service.models,
            reviewed=listing.counts(Selection())["reviewed"],
            adapting=next(reversed(service.tasks.of_kind("adapt")), None),
        )

    @pages.get("/style.css")
    def style() -> Response:
        sheets = (templates().get_template(name).render() for name in ("style.css", "mail.css"))
        return Response("\n".join(sheets), media_type="text/css")

    routes.include_router(pages)


def _describe(undo: Undoable) -> str:
    mails = f"{undo.mails:,} mails like " if undo.mails > 1 else ""
    deed = f"“{undo.label}”" if undo.label else "taking back the verdict"
    return f"Undo {deed} on {mails}“{inert(shorten(undo.subject, 80))}”"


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
    return HTMLResponse(templates().get_template(f"review/{template}.html").render(values))
