"""Who may use the service: the Host header, the token, and no other site's pages."""

import base64
import hmac
import ipaddress
import re
import socket
from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from lurelens.errors import LurelensError

SHORTEST_TOKEN = 16
_HOST = re.compile(r"(?:\[([\da-f:.]+)\]|([\w.-]+?)\.?)(?::\d+)?")
_HOW_TO_SET = "set LURELENS_TOKEN or give --token-file"


class Access:
    def __init__(self, host: str = "127.0.0.1", token: str | None = None, allowed_hosts: Iterable[str] = ()) -> None:
        self.names = {name.lower() for name in allowed_hosts}
        if token is None and not is_loopback(host):
            raise LurelensError(f"listening on {host or 'every address'} needs a token: {_HOW_TO_SET}")
        if token is None and self.names:
            raise LurelensError(f"--allow-host lets other machines in, so it needs a token: {_HOW_TO_SET}")
        if token is not None and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token):
            raise LurelensError(
                f"the token needs {SHORTEST_TOKEN} or more ASCII characters and no space: try `openssl rand -hex 24`"
            )
        self.token = token
        self.is_public = not is_loopback(host)
        if self.is_public:
            self.names |= {host.lower(), socket.gethostname().lower()}

    def check(self, method: str, path: str, headers: Headers) -> None:
        """Raises `HTTPException` for a request that must not be served."""
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            raise HTTPException(403, "the Host header does not name this service; --allow-host adds a name")
        is_link_to_page = method == "GET" and path == "/" and headers.get("sec-fetch-dest") == "document"
        if _is_cross_site(headers, host) and not is_link_to_page:
            raise HTTPException(403, "requests from other sites are refused")
        if self.token and path != "/healthz" and not hmac.compare_digest(_offered(headers), self.token.encode()):
            raise HTTPException(
                401,
                "send the token as 'Authorization: Bearer TOKEN'; in a browser, as the password of any user name",
                {"WWW-Authenticate": 'Basic realm="Lurelens"'},
            )

    def _is_ours(self, host: str) -> bool:
        """A page can point its own name at this machine (DNS rebinding), but not an address."""
        match = _HOST.fullmatch(host)
        name = (match[1] or match[2]) if match else ""
        return bool(name) and (is_loopback(name) or name in self.names or (self.is_public and bool(_address(name))))


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_cross_site(headers: Headers, host: str) -> bool:
    """Browsers say so in one of two headers that a page cannot set. Other clients send neither."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].lower().partition("://")[2] != host


def _offered(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    return value.strip().encode() if scheme.lower() == "bearer" else _login(headers)[1]


def user_name(headers: Headers) -> str:
    """The name that a browser logged in with, if any."""
    return _login(headers)[0].decode(errors="replace")


def _login(headers: Headers) -> tuple[bytes, bytes]:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    try:
        name, _, password = base64.b64decode(value if scheme.lower() == "basic" else "").partition(b":")
    except ValueError:
        return b"", b""
    return name, password
