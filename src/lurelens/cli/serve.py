"""`lurelens serve`."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from lurelens.cli import options
from lurelens.errors import LurelensError, needs_extra
from lurelens.progress import tell, warn


def serve(
    host: Annotated[str, Option(metavar="H", help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8025,
    data: Annotated[
        Path | None,
        Option(envvar="LURELENS_DATA", metavar="DIR", help="The review queue; ~/.local/share/lurelens by default."),
    ] = None,
    model: options.Model = None,
    top: Annotated[int, Option(min=1, metavar="K", help="Evidence sentences per mail.")] = 3,
    reported: options.Reported = False,
    trust_auth: options.TrustAuth = None,
    profile: options.Profile = None,
    imap: Annotated[
        list[str] | None, Option(metavar="URL", help="Feed the queue from imaps://USER@HOST/FOLDER. Repeatable.")
    ] = None,
    interval: Annotated[float, Option(min=0.1, metavar="SECONDS", help="Between looks at an IMAP folder.")] = 30,
    token_file: Annotated[
        Path | None, Option(metavar="FILE", help="Holds the token that clients must send; or set LURELENS_TOKEN.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name under which clients reach the service. Repeatable.")
    ] = None,
    tls_cert: Annotated[Path | None, Option(metavar="FILE", help="Serve HTTPS with this PEM certificate.")] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="Its key, if that is in a file of its own.")] = None,
    max_megabytes: Annotated[int, Option(min=1, metavar="N", help="The largest request.")] = 50,
    max_upload_megabytes: Annotated[
        int, Option(min=1, metavar="N", help="The largest file that is dropped on the page.")
    ] = 2000,
) -> None:
    """Serve the scan API and the review page."""
    with needs_extra("serve"):
        from lurelens.serve.access import Access
        from lurelens.serve.app import create_app
        from lurelens.serve.feed import Feed
        from lurelens.serve.server import configure, listen
        from lurelens.serve.service import Service
    from lurelens.scanner import open_profile
    from lurelens.serve.database import Database
    from lurelens.serve.models import Options
    from lurelens.user_folders import FOLDERS

    if tls_key and not tls_cert:
        raise LurelensError("--tls-key needs --tls-cert")
    token = token_file.read_text("utf-8-sig", "replace").strip() if token_file else os.environ.get("LURELENS_TOKEN")
    access = Access(host, token if token_file else token or None, allow_host or ())
    scanning = Options(model, top, reported, open_profile(profile, trust_auth or ()))
    data = data or FOLDERS.user_data_path
    service = Service(Database(data), scanning, max_megabytes * 1_000_000, max_upload_megabytes * 1_000_000)
    server = configure(create_app(service, access), tls_cert, tls_key)
    with listen(host, port) as listener, suppress(KeyboardInterrupt), ExitStack() as stopping:
        for url in imap or ():
            stopping.callback(Feed(service, url, interval).set)
        if access.is_public and not tls_cert:
            warn("mail and the token cross the network unencrypted: give --tls-cert, or put a TLS proxy in front")
        address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        tell(f"Lurelens is at {'https' if tls_cert else 'http'}://{address}/ and keeps its review queue in {data}")
        server.run([listener])
