import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from harness.models.inputs import collate
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from harness.models.stock import load_stock
from harness.models.tuned.layout import layout_of
from harness.models.tuned.routes import routes
from harness.models.tuned.tower import Tower
from tests.models.reference import ITEMS, TOWERS


class NothingOnTheCpu(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        assert not any(tensor.is_cpu and tensor.ndim for tensor in tensors), operator
        return operator(*args, **kwargs or {})


@pytest.mark.parametrize(("family", "modality"), sorted(set(TOWERS) - {("naflex", "image")}))
def test_an_accelerators_route_leaves_no_tensor_behind(built, family, modality):
    """The meta device has shapes and no values, so it stands in for a GPU."""
    device = torch.device("meta")
    stock = load_stock(resolve(ModelSpec(id=str(built(family)))).checkpoint, None, modality)
    route = next(routes("fast", device, tokens=16, for_images=True))
    tower = Tower(layout_of(stock.model, modality), route, device)
    inputs, *_ = collate([stock.inputs.prepare(item) for item in ITEMS[modality]]).values()
    inputs = torch.from_numpy(inputs).to(device)
    with torch.no_grad(), NothingOnTheCpu():
        vectors = tower(inputs)
    assert (len(vectors), vectors.dtype, route.precision) == (len(inputs), torch.float32, "fp16")
