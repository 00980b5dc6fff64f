from harness.storage.store import Store


def test_cache_shows_and_prunes(world, capsys):
    world.shop().case("zero_shot")
    assert world.command("cache") == 0
    assert "in all" in capsys.readouterr().out
    Store("test").put_many({"key": b"value"})
    for days, left in (("30", 1), ("0", 0)):
        assert world.command("cache", "prune", "--days", days) == 0
        assert len(list(Store("test").get_many(["key"]))) == left
