from harness.data.load import Datasets
from harness.data.spec import DatasetSpec
from harness.experiments.sampling import groups_of


def test_a_copy_joins_the_groups_that_it_is_in(world):
    world.table([0, 1, 1, 2, 3], group=list("aabbc"))
    groups = groups_of(Datasets({"it": DatasetSpec(folder="photos", table="table.csv")}).load("it"))
    assert len(set(groups[:4])) == 1
    assert groups[4] != groups[0]
