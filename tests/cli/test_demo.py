def test_demo_runs_the_quickstart_from_any_folder(world, capsys):
    assert world.command("demo", "--collect-only", "-q") == 0
    assert capsys.readouterr().out.count("suites/quickstart.yaml::") == 10
