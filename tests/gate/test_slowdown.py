import numpy as np
import pytest

from harness.gate.slowdown import check_speed
from harness.records.run import Hardware
from harness.records.timing import Timing

HARDWARE = Hardware(processor="AMD EPYC", instruction_sets=["avx2"], cores=2)


def timing(seconds, yardstick=1.0, noise=0.01, seed=0, device="cpu", **hardware):
    rounds = seconds * np.exp(np.random.default_rng(seed).normal(0, noise, 5))
    return Timing(
        hardware=HARDWARE.model_copy(update=hardware),
        device=device,
        seconds_per_item=rounds.tolist(),
        yardstick_seconds=[yardstick] * 5,
    )


def status(now, again=None):
    return check_speed(timing(1), now, lambda: again or now, 0.2).status


def test_a_slowdown_fails_only_if_it_is_there_when_timed_again():
    assert status(timing(1.5)) == "failed"
    assert status(timing(1.5), again=timing(1.05)) == "passed"
    assert status(timing(1.1), again=timing(9)) == "passed"


def test_a_slow_moment_of_the_machine_is_corrected_for():
    assert status(timing(1.5, yardstick=1.5)) == "passed"
    assert status(timing(2.25, yardstick=1.5)) == "failed"
    assert status(timing(1, yardstick=0.5)) == "passed"


def test_a_slowdown_within_the_noise_neither_fails_nor_passes():
    assert status(timing(1.5, noise=1)) == "not_comparable"


@pytest.mark.parametrize(
    "other",
    [{"processor": "Xeon"}, {"instruction_sets": ["avx512f"]}, {"cores": 4}, {"device": "cuda"}],
)
def test_other_hardware_is_not_comparable(other):
    assert status(timing(3, **other)) == "not_comparable"


def test_noise_alone_does_not_fail():
    def noisy(seed):
        return timing(1, noise=0.1, seed=seed)

    found = [
        check_speed(noisy(s), noisy(s + 1), lambda s=s: noisy(s + 2), 0.2) for s in range(0, 900, 3)
    ]
    assert sum(check.status == "failed" for check in found) <= 1


def test_a_baseline_timed_on_another_processor_still_gates_quality(world):
    speed = {"kind": "throughput", "rounds": 3, "items": 2}
    world.shop().write({"names": {"kind": "zero_shot"}, "speed": speed}, baseline=True)
    world.run(update_baseline=True)
    path = world.folder / "results/baselines/suites/shop.yaml.json"
    path.write_text(path.read_text().replace('"processor": "', '"processor": "Another '))
    world.vectors(-world.images, world.texts)
    names, speed = world.run().cases
    assert (names.status, speed.status) == ("failed", "measured")
    assert "not comparable" in speed.message
