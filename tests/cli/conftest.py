import numpy as np
import pytest

from tests.world import model


@pytest.fixture
def three(world):
    world.shop()
    clean = world.images
    world.vectors(np.vstack([-clean[:20], clean[20:]]), world.texts, "bad.json")
    world.vectors(clean + 1e-4, world.texts, "near.json")
    models = {"old": model(), "bad": model(table="bad.json"), "near": model(table="near.json")}
    world.write({"names": {"kind": "zero_shot"}, "finds": {"kind": "search"}}, models)
    world.run()
    return world
