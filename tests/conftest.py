import pytest
from hypothesis import HealthCheck, settings

from training.datasets import DEFAULT_DATA

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    if not DEFAULT_DATA.is_dir():
        pytest.skip("needs the public data sets")
    return DEFAULT_DATA
