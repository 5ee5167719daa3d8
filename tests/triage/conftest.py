import pytest

from lurelens import Scanner


@pytest.fixture(scope="session")
def reported():
    return Scanner(reported=True)
