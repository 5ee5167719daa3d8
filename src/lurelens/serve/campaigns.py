"""A stored campaign, summed up for a ticket and for blocking."""

from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import PlainTextResponse

from lurelens.render.campaigns import indicator_csv, ticket
from lurelens.render.stix import bundle
from lurelens.serve.review_api import Id, saved_as
from lurelens.serve.reviews import Label
from lurelens.serve.service import Service
from lurelens.triage import Campaign, summarise

Members = tuple[tuple[Label | None, tuple[int, ...]], ...]


class StoredCampaign(NamedTuple):
    id: int
    ids: dict[Label | None, list[int]]  # of its mails, by their label
    summary: Campaign


def find_campaign(service: Service, id: int) -> StoredCampaign | None:
    id = service.listing.campaign_now(id)
    ids = service.listing.labels(id)
    members = tuple((label, tuple(ids[label])) for label in sorted(ids, key=str))
    summary = _summary(service, members, service.listing.scanned_with(id))
    return StoredCampaign(id, ids, summary) if summary else None


@lru_cache(8)
def _summary(service: Service, members: Members, scanned_with: str) -> Campaign | None:
    """An analyst's verdict counts, not the model's: what they cleared is not to be blocked, and what they caught is."""
    ids = sorted(id for _, ids in members for id in ids)
    labels = {id: label for label, ids in members for id in ids}
    reports = (replace(report, verdict=labels[id] or report.verdict) for id, report in service.store.reports(ids))
    first = next(reports, None)
    return summarise(chain([first], reports)) if first else None


def add_routes(routes: APIRouter, service: Service) -> None:
    def summary(id: int) -> Campaign:
        if found := find_campaign(service, id):
            return found.summary
        raise HTTPException(404, "no such campaign: its mail may have been deleted")

    @routes.get("/v1/campaigns/{id}/ticket.txt", response_class=PlainTextResponse)
    def ticket_text(id: Id) -> str:
        """A defanged summary to paste into a ticket."""
        return ticket(summary(id))

    @routes.get("/v1/campaigns/{id}/indicators.csv", response_class=Response)
    def indicators_as_csv(id: Id) -> Response:
        return Response(indicator_csv([summary(id)]), headers=saved_as(f"campaign-{id}.csv"), media_type="text/csv")

    @routes.get("/v1/campaigns/{id}/indicators.json", response_class=Response)
    def indicators_as_stix(id: Id) -> Response:
        """A STIX 2.1 bundle."""
        return Response(bundle([summary(id)]), headers=saved_as(f"campaign-{id}.json"), media_type="application/json")
