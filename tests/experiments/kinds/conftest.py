import pytest


@pytest.fixture
def two(world):
    return world.shop(classes=("boot", "coat"))
