"""Which IMAP folder to read, and what proves the user to the server and the server to the user."""

import os
import re
import ssl
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from lurelens.errors import LurelensError

DEFAULT_PORT = 993
FILE_VARIABLES = ("LURELENS_IMAP_TOKEN_FILE", "LURELENS_IMAP_PASSWORD_FILE", "LURELENS_IMAP_CA_FILE")

_URL = re.compile(r"imaps://(?P<user>[^/]+)@(?P<host>[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?(?:/(.*))?", re.I)
_FORM = "imaps://USER@HOST[:PORT]/FOLDER"


class Account(NamedTuple):
    user: str
    host: str
    port: int
    folder: str

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == DEFAULT_PORT else f":{self.port}"
        return f"imaps://{quote(self.user, safe='@+')}@{host}{port}/{self.folder.replace('%', '%25')}"


def parse_url(url: str) -> Account:
    """No error repeats the URL, in case it holds a password."""
    if url[:7].lower() == "imap://":
        raise LurelensError(f"IMAP is read over TLS only: write {_FORM}")
    match = _URL.fullmatch(url)
    if not match or int(match["port"] or 0) > 65535 or not unquote(url).isprintable():
        raise LurelensError(f"an IMAP folder is written {_FORM}")
    if ":" in match["user"]:
        raise LurelensError(
            "a password does not belong in the URL, where others can see it: set LURELENS_IMAP_PASSWORD"
        )
    folder = unquote(match[4] or "").rstrip("/") or "INBOX"
    return Account(
        unquote(match["user"]), match["host"].strip("[]").lower(), int(match["port"] or DEFAULT_PORT), folder
    )


def read_secret() -> tuple[str, bool]:
    """The token or password, and whether it is a token."""
    for name, is_token in (("LURELENS_IMAP_TOKEN", True), ("LURELENS_IMAP_PASSWORD", False)):
        if secret := os.environ.get(name):
            return secret, is_token
        if path := os.environ.get(f"{name}_FILE"):
            try:
                secret = Path(path).read_text("utf-8-sig", "replace").rstrip("\r\n")
            except OSError as error:
                raise LurelensError(f"the file named by {name}_FILE cannot be read: {error.strerror}") from error
            if not secret:
                raise LurelensError(f"the file named by {name}_FILE is empty")
            return secret, is_token
    raise LurelensError(
        "IMAP needs a login: set LURELENS_IMAP_PASSWORD or LURELENS_IMAP_TOKEN, "
        "or name a file in LURELENS_IMAP_PASSWORD_FILE or LURELENS_IMAP_TOKEN_FILE"
    )


def tls_context() -> ssl.SSLContext:
    """Checks the certificate and the host name; nothing turns that off."""
    ca_file = os.environ.get("LURELENS_IMAP_CA_FILE") or None
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise LurelensError(f"LURELENS_IMAP_CA_FILE names {ca_file}, which cannot be loaded: {error}") from error
    # From 3.13, Python also wants extensions that a CA made by plain `openssl req -x509` lacks.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
