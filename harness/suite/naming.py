"""A suite's name, which finds its baseline, and so must be the same however the suite is run."""

import os
from pathlib import Path

# pytest's configuration files, and the section that makes each one count.
_CONFIGURATIONS = [
    *((name, "") for name in ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")),
    ("pyproject.toml", "[tool.pytest"),
    ("tox.ini", "[pytest]"),
    ("setup.cfg", "[tool:pytest]"),
]


def suite_name(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def root_for(path: Path, here: Path, configured: Path | None) -> Path | None:
    """pytest's configured root if we work within it; else the working folder, if it has the suite.

    Without a configuration file pytest's root depends on its arguments, and from above two
    projects their suites would share a name.
    """
    if configured and here.is_relative_to(configured):
        return configured
    return here if path.is_relative_to(here) else configured


def default_root(path: Path) -> Path:
    """Outside pytest, the root that it would use."""
    configured = (
        folder
        for choices in (_CONFIGURATIONS, [("pyproject.toml", "")])
        for folder in path.parents
        for name, section in choices
        if (file := folder / name).is_file() and section.encode() in file.read_bytes()
    )
    return root_for(path, Path.cwd(), next(configured, None)) or Path.cwd()
