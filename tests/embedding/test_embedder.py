import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from harness.data.perturb import Perturbation
from harness.embedding import embedder as module
from harness.errors import DownloadError, ModelError
from harness.models.encoder import Plan
from tests.embedding.toy import CONTEXT, Toy, expected, photos, picture


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    st.lists(st.lists(st.text("ab\ud800\0é", max_size=3), min_size=1), min_size=1, max_size=3),
    st.builds(Plan, st.integers(1, 5), st.integers(1, 3), st.integers(1, 3)),
    st.booleans(),
)
def test_texts_come_back_in_order_and_each_is_embedded_once(requests, plan, cache):
    toy = Toy(planned=plan, identity="weights" if not cache else None)
    embedder = toy.embedder(cache=cache)
    for texts in requests:
        assert_allclose(embedder.texts(texts), expected(texts), atol=1e-7)
    assert sorted(toy.seen) == sorted({text for texts in requests for text in texts})
    embedder.close()


@pytest.mark.parametrize("plan", [Plan(1), Plan(4), Plan(4, streams=2, decoders=3)])
def test_batch_sizes_give_the_same_vectors_in_the_same_order(plan):
    numbers = [*range(11), 3, 0]
    toy = Toy(planned=plan)
    vectors = toy.embedder().images(photos(numbers))
    assert_allclose(vectors, expected(map(picture, numbers)), atol=1e-7)
    assert vectors.dtype == np.float32
    assert not vectors.flags.writeable
    assert len(toy.seen) == 11
    assert max(map(len, toy.batches)) == plan.batch_size


def test_texts_are_batched_by_length():
    toy = Toy(planned=Plan(2))
    toy.embedder().texts(["a", "long one", "b", "long two"])
    assert toy.batches == [["long one", "long two"], ["a", "b"]]


def test_nothing_to_embed():
    assert len(Toy().embedder().texts([])) == 0


def ask_everything(embedder):
    texts = ["short", "x" * (CONTEXT + 1), "x" * (CONTEXT + 1)]
    return [
        embedder.images(photos([1, 2])).tolist(),
        embedder.texts(texts).tolist(),
        embedder.truncated(texts),
        embedder.logit_scale(),
        embedder.inspect(photos([1, 2])),
        embedder.inspect(["short"]),
        embedder.record(),
    ]


def test_a_rerun_gives_every_answer_without_loading():
    toy = Toy()
    first = ask_everything(toy.embedder())
    assert first[2:6] == [2, 9, {"seen": "(8, 8)"}, {"seen": "short"}]
    assert ask_everything(toy.embedder()) == first
    assert toy.loads == ["image", "text"]


def test_without_the_cache_nothing_is_read_or_written(cache):
    samples = photos([1])
    Toy(salt="uncached").embedder(cache=False).images(samples)
    assert_allclose(Toy().embedder().images(samples), expected([picture(1)]), atol=1e-7)
    fresh = Toy(salt="afresh").embedder(cache=False).images(samples)
    assert_allclose(fresh, expected([picture(1)], "afresh"), atol=1e-7)


def test_a_model_without_an_identity_is_never_cached():
    Toy(identity=None).embedder().texts(["a"])
    later = Toy(identity=None, salt="edited").embedder().texts(["a"])
    assert_allclose(later, expected(["a"], "edited"), atol=1e-7)


def test_a_perturbation_is_applied_and_cached_apart():
    samples, dark = photos([200]), Perturbation("brightness", 5, 0)
    toy = Toy()
    for _ in range(2):
        embedder = toy.embedder()
        assert_allclose(embedder.images(samples), expected([picture(200)]), atol=1e-7)
        changed = dark.apply(picture(200), samples.digests[0])
        assert_allclose(embedder.images(samples, dark), expected([changed]), atol=1e-7)
    assert len(toy.seen) == 2


def test_vectors_are_held_once_and_only_until_the_next_dataset():
    embedder = Toy().embedder()
    first = weakref.ref(embedder.images(photos([1, 2])))
    assert embedder.images(photos([1, 2])) is first()
    second = weakref.ref(embedder.images(photos([3])))
    assert first() is None
    embedder.close()
    assert second() is None
    assert len(embedder.images(photos([3]))) == 1


def test_a_list_that_is_edited_between_calls_gets_new_vectors():
    embedder, texts = Toy().embedder(), ["a"]
    embedder.texts(texts)
    texts[0] = "b"
    assert_allclose(embedder.texts(texts), expected(["b"]), atol=1e-7)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinite"), (0, "zero")])
def test_a_bad_vector_names_its_sample_and_is_never_cached(value, word):
    class Faulty(Toy):
        def forward(self, prepared):
            rows = super().forward(prepared)
            rows[[image == picture(6) for image in prepared]] = value
            return rows

    with pytest.raises(ModelError, match=rf"is {word} for 6\.png,"):
        Faulty().embedder().images(photos(range(8)))
    mended = Toy()
    vectors = mended.embedder().images(photos(range(8)))
    assert_allclose(vectors, expected(map(picture, range(8))), atol=1e-7)
    assert mended.seen == [picture(number) for number in range(4, 8)]


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_very_small_and_large_vectors_are_normalised(scale):
    toy = Toy()
    toy.forward = lambda prepared: np.array([[3, 4]], np.float32) * np.float32(scale)
    assert_allclose(toy.embedder().texts(["a"]), [[0.6, 0.8]], rtol=1e-6)


def test_a_wrong_number_of_rows():
    toy = Toy()
    toy.forward = lambda prepared: np.ones((1, 3))
    with pytest.raises(ModelError, match=r"\(1, 3\) for 2 inputs \(0\.png, 1\.png\)"):
        toy.embedder().images(photos([0, 1]))


def test_a_changing_dimension_is_refused_and_not_cached():
    toy = Toy(planned=Plan(1))
    toy.forward = lambda prepared: np.ones((1, len(prepared[0])))
    with pytest.raises(ModelError, match=r"the text 'bb' has 2 dimensions, but .* have 3"):
        toy.embedder().texts(["aaa", "bb"])
    toy.forward = lambda prepared: np.ones((1, 3))
    assert toy.embedder().texts(["aaa", "bb"]).shape == (2, 3)


def test_towers_of_two_dimensions():
    toy = Toy()
    toy.forward = lambda prepared: np.ones((1, 2 + isinstance(prepared[0], str)))
    embedder = toy.embedder()
    embedder.images(photos([1]))
    with pytest.raises(ModelError, match="2 dimensions for an image and 3 for a text"):
        embedder.texts(["a"])


def test_an_image_only_model_says_why_it_cannot_embed_texts():
    embedder = Toy(has_text=False).embedder()
    assert embedder.logit_scale() is None
    with pytest.raises(ModelError, match="embeds only images"):
        embedder.texts(["a"])


@pytest.mark.parametrize("step", ["resolve", "load"])
def test_a_failed_model_fails_at_once_for_the_next_case(step, monkeypatch):
    tries = []

    def fail(_):
        tries.append(step)
        raise DownloadError("no answer")

    toy = Toy()
    monkeypatch.setattr(module if step == "resolve" else toy, step, fail)
    embedder = toy.embedder()
    for _ in range(2):
        with pytest.raises(DownloadError, match="no answer"):
            embedder.texts(["a"])
        embedder.close()
    assert tries == [step]
    assert embedder.record().path == ""


def test_the_record_tells_what_ran_and_outlives_closing():
    toy = Toy()
    embedder = toy.embedder()
    embedder.images(photos([1]))
    embedder.close()
    record = embedder.record()
    assert (record.revision, record.path, record.device) == ("r1", "one", "cpu")
    assert toy.loads == ["image"]
    toy.facts = toy.facts.model_copy(update={"path": "two", "notes": ("It fell back.",)})
    embedder.texts(["a"])
    assert embedder.record().path == "images: one; texts: two"
    assert embedder.record().notes == ["It fell back."]


def test_parity_never_compares_a_vector_with_itself():
    reference, candidate = Toy().embedder(), Toy(salt="broken").embedder()
    reference.texts(["a"])
    twin = candidate.independent_of(reference, "text")
    assert_allclose(twin.texts(["a"]), expected(["a"], "broken"), atol=1e-7)
    assert reference.independent_of(reference, "text") is not reference
    other = Toy(identity="other weights").embedder()
    assert other.independent_of(reference, "text") is other


def test_a_reduced_precision_is_compared_with_fp32_on_the_users_images(monkeypatch):
    exact = Toy()
    rough = Toy(salt="int8", facts=exact.facts.model_copy(update={"precision": "int8"}))
    monkeypatch.setattr(
        module, "resolve", lambda spec: rough if spec.precision == "int8" else exact
    )
    pictures = [picture(number) for number in range(3)]
    cosines = (expected(pictures) * expected(pictures, "int8")).sum(axis=1)
    for _ in range(2):
        embedder = rough.embedder({"id": "toy", "precision": "int8"})
        embedder.images(photos(range(3)))
        (note,) = embedder.record().notes
        assert f"{cosines.mean():.5f} on average, and {cosines.min():.5f} at least" in note
    assert exact.loads == ["image"]
    embedder.images(photos(range(10, 40)))
    assert len(exact.seen) == 3 + module.PRECISION_SAMPLE


def test_workers_of_pytest_share_the_cores(monkeypatch):
    monkeypatch.setattr("harness.storage.machine.cores", lambda: 8)
    monkeypatch.setenv("PYTEST_XDIST_WORKER_COUNT", "4")
    toy = Toy()
    toy.embedder().texts(["a"])
    assert toy.cores == [2]


def test_renamed_and_reordered_photos_are_found_in_the_cache():
    toy = Toy()
    first = toy.embedder().images(photos([1, 2]))
    renamed = replace(photos([2, 1]), ids=["x.png", "y.png"])
    assert_array_equal(toy.embedder().images(renamed), first[::-1])
    assert len(toy.seen) == 2
