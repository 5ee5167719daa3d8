"""A connection to an IMAP server, and what its failures mean."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lurelens.errors import LurelensError, needs_extra
from lurelens.mail.sources.imap_account import Account, read_secret, tls_context

if TYPE_CHECKING:
    from imapclient import IMAPClient

TIMEOUT_SECONDS = 60
THROTTLED_SECONDS = 60  # when the server does not say how long
LONGEST_THROTTLED_SECONDS = 3600

_THROTTLED = re.compile(r"throttl|exceeded command or bandwidth limits", re.I)  # Exchange; Gmail
_BACKOFF = re.compile(r"Backoff Time: (\d{1,12}) milliseconds", re.I)
_BUSY = re.compile(r"\[(?:UNAVAILABLE|INUSE|LIMIT)\]|Server Unavailable", re.I)
# OpenSSL's codes for faults that trusting another CA would not mend.
_CERTIFICATE_ADVICE = {
    **dict.fromkeys((62, 64), "write the URL with a host name that the certificate has"),
    **dict.fromkeys((9, 10), "renew it, or set this machine's clock"),
}


class ConnectionLost(LurelensError):
    """The server cannot be reached just now; trying again may help."""


class Throttled(ConnectionLost):
    """The server asks for a pause."""

    def __init__(self, host: str, answer: str) -> None:
        super().__init__(f"{host} is throttling this account")
        asked = _BACKOFF.search(answer)
        self.seconds = min(int(asked[1]) / 1000 if asked else THROTTLED_SECONDS, LONGEST_THROTTLED_SECONDS)


@contextmanager
def connect(account: Account) -> Iterator["IMAPClient"]:
    """A client that is logged in. Whatever goes wrong with it is raised as a `LurelensError`."""
    with needs_extra("imap"):
        from imapclient import IMAPClient, exceptions
    secret, is_token = read_secret()  # anew for each connection, since tokens expire
    context = tls_context()
    try:
        with IMAPClient(account.host, account.port, ssl_context=context, timeout=TIMEOUT_SECONDS) as client:
            if is_token:
                client.oauth2_login(account.user, secret)
            elif (login := account.user + secret).isascii() and login.isprintable() and " " not in account.user:
                client.login(account.user, secret)
            else:  # LOGIN cannot carry these
                client.plain_login(account.user, secret)
            yield client
    except ssl.SSLCertVerificationError as error:
        advice = _CERTIFICATE_ADVICE.get(error.verify_code, "LURELENS_IMAP_CA_FILE can name the CA that signed it")
        raise LurelensError(
            f"the certificate of {account.host} is not trusted ({error.verify_message}); {advice}"
        ) from error
    except (OSError, exceptions.IMAPClientError, UnicodeError) as error:
        reason = str(error).replace(secret, "...")
        if _THROTTLED.search(reason):
            raise Throttled(account.host, str(error)) from None
        if isinstance(error, OSError | exceptions.IMAPClientAbortError) or _BUSY.search(reason):
            raise ConnectionLost(f"no connection to {account.host}:{account.port}: {reason}") from None
        if isinstance(error, exceptions.LoginError):
            raise LurelensError(f"{account.host} refused the login of {account.user}: {reason}") from None
        raise LurelensError(f"cannot read {account.folder} on {account.host}: {reason}") from None
