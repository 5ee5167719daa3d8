from contextlib import ExitStack

import pytest
from dovecot import dovecot_server, mailbox  # noqa: F401
from running_service import running_service

from lurelens import Scanner


@pytest.fixture(scope="session")
def scanner():
    return Scanner()


@pytest.fixture(scope="session")
def httpx():
    pytest.importorskip("fastapi", reason="needs the serve extra")
    return pytest.importorskip("httpx", reason="needs httpx")


@pytest.fixture(scope="session")
def service(httpx):
    with running_service("--max-megabytes", "2", "--max-upload-megabytes", "80") as running:
        yield running


@pytest.fixture(scope="session")
def connection(httpx, service):
    with httpx.Client(base_url=service.url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def client(connection):
    """Of a service whose queue is empty."""
    for entry in connection.get("/v1/mails", params={"limit": 10_000}).json():
        connection.delete(f"/v1/mails/{entry['id']}")
    return connection


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while it lives, Playwright occupies the event loop of the main thread."""
    pytest.importorskip("playwright", reason="needs Playwright and Chromium")
    import screenshots

    if not screenshots.find_chromium():
        pytest.skip("needs Chromium on the PATH (apt install chromium)")
    with screenshots.chromium() as chromium:
        yield chromium


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser of its own, which records what it asks for in `requested`.

    A script error or a breach of the page's policy fails the test.
    """
    faults = []

    def new_page(**options):
        page = contexts.enter_context(browser.new_context(**options)).new_page()
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return page

    with ExitStack() as contexts:
        yield new_page
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()
