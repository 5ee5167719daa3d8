"""Reports to campaigns, and to the indicators that can be blocked."""

from lurelens.triage.campaign import Campaign, campaigns, summarise
from lurelens.triage.indicators import Indicator, indicators_of
from lurelens.triage.likeness import SIGNATURE_VERSION, are_alike, keys_of, signature

__all__ = [
    "SIGNATURE_VERSION",
    "Campaign",
    "Indicator",
    "are_alike",
    "campaigns",
    "indicators_of",
    "keys_of",
    "signature",
    "summarise",
]
