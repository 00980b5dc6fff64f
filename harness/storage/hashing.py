"""Content hashes: 32 hexadecimal digits of SHA-256."""

import hashlib
import json
from functools import cache
from importlib import metadata
from pathlib import Path

DIGITS = 32
_PACKAGE = Path(__file__).parents[1]


def digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGITS]


def digest_of(*values: object) -> str:
    """The hash of JSON values, whatever the order of their keys."""
    return digest(json.dumps(values, sort_keys=True).encode())


@cache
def source_digest(*parts: str) -> str:
    """The hash of clipcheck's own source in these files and folders of the package."""
    paths = [_PACKAGE / part for part in parts]
    files = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    return digest_of([digest(file.read_bytes()) for file in sorted(files)])


@cache
def versions(*distributions: str) -> dict[str, str]:
    """The versions of those that are installed, found without importing them."""
    return {
        name: found.version
        for name in distributions
        if (found := next(iter(metadata.distributions(name=name)), None))
    }
