import pytest

from tests.world import QUIET


@pytest.fixture
def run(world, capsys):
    """pytest in this process; it gives the exit code and the output."""
    world.shop()

    def run(*arguments):
        capsys.readouterr()
        code = pytest.main([*QUIET, *arguments])
        return code, "".join(capsys.readouterr())

    return run
