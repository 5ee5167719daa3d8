"""Who owns a host name, and what kind of place it is."""

import re
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

_IP_ADDRESS = re.compile(r"\[.*\]|(?:0x[0-9a-f]*|\d+)(?:\.(?:0x[0-9a-f]*|\d+)){0,3}")
_HOST_NAME = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63}){1,20}")
_RESERVED_SUFFIXES = ("example", "test")  # RFC 2606: documentation and tests

# By the first label of the registrable domain, since these run under many country suffixes.
FREE_MAIL = frozenset(
    "gmail googlemail yahoo ymail hotmail outlook live msn aol icloud me gmx web t-online freenet mail "
    "yandex proton protonmail zoho zohomail qq 163 126 naver rediffmail libero laposte wanadoo uol bol terra "
    "sapo seznam".split()
)
SHORTENERS = frozenset(
    "bit.ly tinyurl.com t.co goo.gl ow.ly is.gd v.gd cutt.ly rb.gy rebrand.ly shorturl.at tiny.cc t.ly s.id "
    "qrco.de bit.do clck.ru u.to shorturl.gg short.gy lc.cx urlz.fr encurtador.com.br abre.ai linktr.ee x.gd "
    "surl.li tr.ee did.li shorter.me tiny.one goo.su x.co vk.cc".split()
)
# Anyone can publish a page here, at a name that borrows the provider's good standing.
FREE_HOSTING = frozenset(
    "pages.dev workers.dev r2.dev trycloudflare.com web.app firebaseapp.com appspot.com run.app "
    "cloudfunctions.net page.link storage.googleapis.com firebasestorage.googleapis.com "
    "storage.cloud.google.com sites.google.com script.google.com translate.goog netlify.app vercel.app "
    "herokuapp.com onrender.com glitch.me repl.co replit.app surge.sh azurewebsites.net core.windows.net "
    "azurestaticapps.net on.aws amplifyapp.com digitaloceanspaces.com ondigitalocean.app linodeobjects.com "
    "backblazeb2.com appdomain.cloud weebly.com weeblysite.com wixsite.com webflow.io square.site "
    "godaddysites.com 000webhostapp.com mybluehost.me blogspot.com duckdns.org ddns.net ngrok.io "
    "ngrok-free.app ipfs.io dweb.link w3s.link nftstorage.link cloudflare-ipfs.com fleek.co telegra.ph".split()
)
# Sold for next to nothing, and mostly to people who need a new domain every week.
CHEAP_SUFFIXES = frozenset(
    "xyz top icu click site online cfd sbs bond buzz cyou rest monster quest beauty hair skin lol fun space website "
    "vip win loan best cam tk ml ga cf gq su pw autos boats mom pics".split()
)
# Footers link to these whoever the sender is, and no credentials are collected there for a stranger.
FOOTER_SITES = frozenset(
    "facebook.com fb.com twitter.com x.com instagram.com linkedin.com youtube.com youtu.be pinterest.com "
    "tiktok.com threads.net bsky.app xing.com apple.com play.google.com maps.google.com w3.org wikipedia.org "
    "trustpilot.com".split()
)
# Mail services that count clicks for their customers. They hide the target, so they speak neither for nor against.
CLICK_TRACKERS = frozenset(
    "list-manage.com mailchi.mp mailchimp.com campaign-archive.com sendgrid.net mandrillapp.com rs6.net "
    "constantcontact.com awstrack.me hubspotlinks.com exct.net exacttarget.com klclick.com klclick1.com "
    "klaviyomail.com mjt.lu sendibt2.com sendibt3.com sendibm1.com sendibm3.com createsend.com "
    "createsend1.com pstmrk.it mailgun.org sparkpostmail.com substack.com beehiiv.com convertkit-mail.com "
    "convertkit-mail2.com mlsend.com customeriomail.com intercom-mail.com emltrk.com acemlna.com".split()
)


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, accept_encoded_idn=False, only_icann=True)


@lru_cache(maxsize=8192)
def registrable(host: str) -> str:
    """The domain that someone registered, or "" when the host has none."""
    if not _HOST_NAME.fullmatch(host) or is_ip_address(host):
        return ""
    suffix = host.rpartition(".")[2]
    if suffix in _RESERVED_SUFFIXES or suffix.startswith("xn--"):
        return ".".join(host.split(".")[-2:])
    return _suffixes().privatesuffix(host) or ""


def owner(domain: str) -> str:
    """The name in a registrable domain: `shop` in `shop.co.uk`."""
    return domain.partition(".")[0]


def is_ip_address(host: str) -> bool:
    return _IP_ADDRESS.fullmatch(host) is not None


def is_under(host: str, domains: frozenset[str]) -> bool:
    labels = host.rsplit(".", 4)
    return any(".".join(labels[start:]) in domains for start in range(len(labels)))
