import pytest
from dovecot import dovecot_server, mailbox  # noqa: F401

from lurelens import Scanner


@pytest.fixture(scope="session")
def scanner():
    return Scanner()
