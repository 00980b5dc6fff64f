from tests.world import model


def test_throughput_reports_each_stage_and_its_reference(world):
    models = {"quick": model(), "slow": model(delay=0.01)}
    case = world.shop(8).case("throughput", models=models, reference="slow", batch_size=2, rounds=3)
    found = {name: metric.value for name, metric in case.metrics.items()}
    assert {f"{stage}_per_second" for stage in ("items", "decode", "preprocess", "forward")} < set(
        found
    )
    # Sleeping bounds the reference's speed from above, whatever the machine.
    assert found["items_per_second"] / found["speedup"] <= 100
    assert found["latency_p50_ms"] - found["latency_p50_ms_delta"] >= 20
    assert found["peak_memory_mb"] > 10
    assert case.models[0].path in case.notes[0]
