import subprocess


def test_git_never_picks_up_the_thumbnails_of_a_run(project):
    project.shop().write({"it": {"kind": "zero_shot"}})
    assert project.run(results="out", update_baseline=True).thumbnails
    subprocess.run(["git", "init", "-q"], check=True)
    added = subprocess.check_output(["git", "add", "--dry-run", "out"], text=True)
    assert "out/baselines/" in added
    assert "latest" not in added
