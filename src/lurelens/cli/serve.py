"""`lurelens serve`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from lurelens.cli import options
from lurelens.errors import LurelensError, needs_extra
from lurelens.progress import tell, warn

USUAL_JOBS = 4  # a container sees all of its host's cores, but has little of its memory


@click.command()
@click.option("--host", default="127.0.0.1", metavar="H", help="Any address but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8025, metavar="N", help="0 takes a free one.")
@options.folder("--data", envvar="LURELENS_DATA", help="The review queue; ~/.local/share/lurelens by default.")
@options.count("--jobs", "-j", help=f"Mails scanned at once; one for each core by default, up to {USUAL_JOBS}.")
@options.top
@options.scanning
@click.option("--imap", multiple=True, metavar="URL", help="Feed the queue from imaps://USER@HOST/FOLDER. Repeatable.")
@click.option(
    "--interval", type=click.FloatRange(min=0.1), default=30, metavar="SECONDS", help="Between looks at an IMAP folder."
)
@options.file("--token-file", help="Holds the token that clients must send; or set LURELENS_TOKEN.")
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="Another name under which clients reach the service. Repeatable.",
)
@options.file("--tls-cert", help="Serve HTTPS with this PEM certificate.")
@options.file("--tls-key", help="Its key, if that is in a file of its own.")
@options.count("--max-megabytes", default=50, help="The largest request.")
@options.count("--max-upload-megabytes", default=2000, help="The largest file that is dropped on the page.")
def serve(
    host: str,
    port: int,
    data: Path | None,
    jobs: int | None,
    top: int,
    model: Path | None,
    reported: bool,
    trust_auth: Sequence[str],
    profile: Path | None,
    imap: Sequence[str],
    interval: float,
    token_file: Path | None,
    allow_host: Sequence[str],
    tls_cert: Path | None,
    tls_key: Path | None,
    max_megabytes: int,
    max_upload_megabytes: int,
) -> None:
    """Serve the scan API and the review page."""
    with needs_extra("serve"):
        from lurelens.serve.access import Access
        from lurelens.serve.app import create_app
        from lurelens.serve.feed import Feed
        from lurelens.serve.server import configure, listen
        from lurelens.serve.service import Service
    from lurelens.bulk.pools import available_cores
    from lurelens.scanner import open_profile
    from lurelens.serve.database import Database
    from lurelens.serve.worker import Options
    from lurelens.user_folders import FOLDERS

    if tls_key and not tls_cert:
        raise LurelensError("--tls-key needs --tls-cert")
    token = token_file.read_text("utf-8-sig", "replace").strip() if token_file else os.environ.get("LURELENS_TOKEN")
    access = Access(host, token if token_file else token or None, allow_host or ())
    scanning = Options(model, top, reported, open_profile(profile, trust_auth or ()))
    data = data or FOLDERS.user_data_path
    jobs = jobs or min(available_cores(), USUAL_JOBS)
    service = Service(Database(data), scanning, max_megabytes * 1_000_000, max_upload_megabytes * 1_000_000, jobs)
    server = configure(create_app(service, access), tls_cert, tls_key)
    with listen(host, port) as listener, suppress(KeyboardInterrupt), ExitStack() as stopping:
        stopping.callback(service.close)
        for url in imap or ():
            stopping.callback(Feed(service, url, interval).stop)
        if access.is_public and not tls_cert:
            warn("mail and the token cross the network unencrypted: give --tls-cert, or put a TLS proxy in front")
        address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        tell(f"Lurelens is at {'https' if tls_cert else 'http'}://{address}/ and keeps its review queue in {data}")
        server.run([listener])
