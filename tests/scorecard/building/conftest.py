import pytest

from benchmarks.building.simulated import simulate_survey


@pytest.fixture
def frame():
    return simulate_survey(1200, 6, seed=1)
