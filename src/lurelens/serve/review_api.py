"""The review queue as JSON routes."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from lurelens.mail.files.formats import outlook_format
from lurelens.report import Report
from lurelens.serve.access import user_name
from lurelens.serve.export import write_corrections
from lurelens.serve.listing import Entry, Order, Selection, Shown
from lurelens.serve.reviews import Analyst, Change, Gone, Label, Outcome
from lurelens.serve.scan_api import FILES_BODY, TOO_LARGE, Source
from lurelens.serve.service import Service
from lurelens.serve.store import Store
from lurelens.serve.uploads import read_uploads, uploads

Id = Annotated[int, Path(ge=1, lt=2**63)]
Count = Annotated[int, Query(ge=0, lt=2**31)]
Search = Annotated[str, Query(max_length=300, description='Words and "quoted phrases" that must all occur.')]
Within = Annotated[int | None, Query(ge=1, lt=2**63, description="Only the mail of this campaign.")]


class Said(BaseModel):
    model_config = ConfigDict(extra="forbid")

    label: Label | None = None
    lure: tuple[int, int] | None = Field(
        default=None, description="The right sentence: its start and end in `report.text`."
    )
    rating: int | None = Field(
        default=None, ge=1, le=5, strict=True, description="Of the top sentence: 5 is Strongly Agree."
    )


class Seen(Said):
    scan: int | None = None


class Review(Said):
    """A field that is left out stays as it is; null takes it back."""

    seen: Seen = Field(Seen(), description="If any of these is no longer so, nothing is changed: status 409.")


class Verdict(BaseModel):
    model_config = ConfigDict(extra="forbid")

    ids: list[Annotated[int, Field(ge=1, lt=2**63)]] = Field(min_length=1)
    label: Label | None
    replacing: Label | None = Field(None, description="A mail that has any other label is left as it is.")


@dataclass
class StoredMail:
    entry: Entry
    report: Report


async def _analyst(request: Request) -> Analyst:
    name = user_name(request.headers) or unquote(request.headers.get("lurelens-user", ""))
    return Analyst(name.strip()[:60], request.headers.get("lurelens-tab", "")[:60])


By = Annotated[Analyst, Depends(_analyst)]


def find(store: Store, id: int) -> StoredMail:
    if mail := store.get(id):
        return StoredMail(*mail)
    raise Gone


def saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def add_routes(routes: APIRouter, service: Service) -> None:
    store, reviews = service.store, service.reviews

    @routes.post("/v1/mails", responses=TOO_LARGE, openapi_extra=FILES_BODY)
    async def add_mails(request: Request, source: Source = "") -> list[int | None]:
        """Scan files as a batch does, put them in the queue, and give the id of each mail."""
        async with uploads(request, source) as files:
            return await service.lanes.batch(
                lambda: [kept.id for batch in service.keep(read_uploads(files, service.max_bytes)) for _, kept in batch]
            )

    @routes.get("/v1/mails")
    def list_mails(
        shown: Shown = "all",
        search: Search = "",
        order: Order = "worst",
        campaign: Within = None,
        limit: Count = 100,
        offset: Count = 0,
    ) -> list[Entry]:
        """The queue."""
        return service.listing.entries(Selection(shown, search, order, campaign), limit, offset)

    @routes.get("/v1/mails/{id}")
    def get_mail(id: Id) -> StoredMail:
        return find(store, id)

    @routes.patch("/v1/mails/{id}")
    def review_mail(id: Id, review: Review, by: By) -> Entry:
        """Correct the verdict, mark the lure or rate the explanation. The answer comes once it is on disk."""
        report = find(store, id).report
        if review.lure and not 0 <= review.lure[0] < review.lure[1] <= len(report.text):
            raise HTTPException(422, "the lure lies outside the mail's text")
        if review.rating and not report.evidence:
            raise HTTPException(422, "this mail has no selected sentence to rate")
        changes = review.model_dump(exclude_unset=True)
        seen = changes.pop("seen", {})
        reviews.change(id, changes, seen, by)
        return find(store, id).entry

    @routes.delete("/v1/mails/{id}", status_code=204)
    def delete_mail(id: Id, by: By) -> None:
        """Erase a mail and its review from the database."""
        if not store.delete(id, by):
            raise Gone

    @routes.get("/v1/mails/{id}/original", response_class=Response)
    def original(id: Id) -> Response:
        """The message, byte for byte as it came."""
        if not (raw := store.raw(id)):
            raise HTTPException(404, "no such mail, or it could not be fetched")
        name = f"mail-{id}.{'msg' if outlook_format(raw) == 'msg' else 'eml'}"
        return Response(raw, headers=saved_as(name), media_type="application/octet-stream")

    @routes.get("/v1/mails/{id}/history")
    def history(id: Id) -> list[Change]:
        """Who did what to it, and when. Of a deleted mail, only the deletion is left."""
        if not (changes := reviews.history(id)):
            find(store, id)
        return changes

    @routes.post("/v1/verdicts")
    def give_verdict(verdict: Verdict, by: By) -> Outcome:
        """Label one mail or many, as one action. If none can be changed, the status is 409 or 404."""
        return reviews.give_verdict(verdict.ids, verdict.label, verdict.replacing, by)

    @routes.post("/v1/verdicts/{id}/undo")
    def undo_verdict(id: Id) -> Outcome:
        """Withdraw that action. Each mail gets its earlier verdict back, unless a later one stands."""
        return reviews.undo(id)

    @routes.get("/v1/ratings")
    def ratings() -> dict[str, int]:
        """How many mails have each rating."""
        return reviews.ratings()

    @routes.get("/v1/corrections.parquet", response_class=StreamingResponse)
    def corrections() -> StreamingResponse:
        """Every labelled mail, as DATA for `adapt`, `train` and `evaluate`."""
        table = tempfile.TemporaryFile()  # noqa: SIM115  (whole before the first byte, so a failure is never a short file)
        write_corrections(service, table)

        def chunks() -> Iterator[bytes]:
            with table:
                table.seek(0)
                yield from iter(lambda: table.read(1 << 20), b"")

        headers = saved_as("corrections.parquet")
        return StreamingResponse(chunks(), headers=headers, media_type="application/vnd.apache.parquet")
