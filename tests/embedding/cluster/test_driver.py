import shutil

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from harness.data.given import samples_of
from harness.data.perturb import Perturbation
from harness.embedding.cluster.connection import connect, loopback_only
from harness.embedding.embedder import Embedder
from harness.errors import DataError, ModelError
from harness.models.spec import ModelSpec
from tests.embedding.processes import FACTORY, logged, logging_spec
from tests.embedding.toy import expected, photos, picture, png

ray = pytest.importorskip("ray")
pytestmark = pytest.mark.ray


@pytest.fixture
def disconnect():
    yield
    ray.shutdown()


def test_a_local_cluster_equals_a_serial_run_and_gets_only_what_is_missing(tmp_path, disconnect):
    log, samples, noise = tmp_path / "log", photos(range(80)), Perturbation("noise", 2, 0)
    spec = logging_spec(log)
    (tmp_path / "zero.py").write_text(
        "class Model:\n    def embed_images(self, images): return [[0]] * len(images)"
    )
    faulty = Embedder("zero", ModelSpec(factory=f"{tmp_path / 'zero.py'}:Model"), ray="local")
    with pytest.raises(ModelError, match=r"zero for \d+\.png"):
        faulty.images(samples)  # and its actors must give their cores back
    Embedder("serial", spec).images(photos(range(30)), noise)
    vectors = Embedder("ray", spec, ray="local").images(samples, noise)
    assert len(logged(log)) == 80
    assert len({process for process, _ in logged(log)}) == 2
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    ray.shutdown()

    assert_array_equal(Embedder("again", spec, ray="local").images(samples, noise), vectors)
    assert not ray.is_initialized()
    assert_array_equal(Embedder("serial", spec, cache=False).images(samples, noise), vectors)


class TestTwoNodes:
    @pytest.fixture(scope="class")
    @staticmethod
    def address(tmp_path_factory):
        from ray.cluster_utils import Cluster

        with pytest.MonkeyPatch.context() as patch, loopback_only():
            patch.setenv("CLIPCHECK_CACHE", str(tmp_path_factory.mktemp("workers")))
            # Ray takes our word for the GPUs, so the pool is the one that real ones would get.
            node = {"num_cpus": 1, "num_gpus": 1, "object_store_memory": 100_000_000}
            cluster = Cluster(True, head_node_args=node | {"include_dashboard": False})
            try:
                cluster.add_node(**node)
                connect(cluster.address)
                yield cluster.address
            finally:
                ray.shutdown()
                cluster.shutdown()

    def test_a_killed_worker_loses_nothing_and_needs_none_of_our_files(self, address, tmp_path):
        (tmp_path / "code").mkdir()
        shutil.copy(FACTORY, tmp_path / "code" / "helper.py")
        (tmp_path / "code" / "model.py").write_text("from helper import Model")
        log = tmp_path / "log"
        spec = logging_spec(log, tmp_path / "code" / "model.py", seconds=0.05, die_at=100)
        files = [tmp_path / f"{number}.png" for number in range(400)]
        for number, file in enumerate(files):
            file.write_bytes(png(number))
        embedder = Embedder("ray", spec, ray=address)
        assert embedder.inspect(photos([1])) == {}
        shutil.rmtree(tmp_path / "code")

        vectors = embedder.images(samples_of(files))
        assert log.with_suffix(".died").exists()
        assert_allclose(vectors, expected(map(picture, range(400))), atol=1e-7)
        assert len({process for process, _ in logged(log)}) >= 2
        assert len(logged(log)) <= 400 + 2 * 64  # a chunk for each worker that died

    def test_an_unreadable_image_is_named_as_it_is_locally(self, address, tmp_path):
        (tmp_path / "gone.png").write_bytes(png(9))
        samples = photos([1, png(2)[:45], 3, tmp_path / "gone.png"])
        (tmp_path / "gone.png").unlink()
        messages = []
        for where in (None, address):
            with pytest.raises(DataError, match="2 images") as error:
                Embedder("m", logging_spec(tmp_path / "log"), ray=where).images(samples)
            messages.append(str(error.value))
        assert messages[0] == messages[1]

    def test_a_model_that_always_crashes_is_an_error(self, address, tmp_path):
        (tmp_path / "model.py").write_text(
            "import os\nclass Model:\n    def embed_images(self, images): os._exit(1)"
        )
        spec = ModelSpec(factory=f"{tmp_path / 'model.py'}:Model")
        with pytest.raises(ModelError, match=r"died 4 times on 0\.png"):
            Embedder("m", spec, ray=address).images(photos([1]))
