import pytest
from hypothesis import HealthCheck, settings

from lurelens import Scanner

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("quick"), derandomize=False, max_examples=5000)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def bundled():
    return Scanner()
