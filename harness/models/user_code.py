"""Importing the user's own modules: always from their source, and apart from other suites'."""

import importlib
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from threading import RLock
from types import CodeType, ModuleType

from harness.errors import ClipcheckError, ModelError
from harness.storage.hashing import digest

_IMPORT_SYSTEM = RLock()


class _FreshLoader(SourceFileLoader):
    """Ignores .pyc files, which miss an edit of the same length within the same second."""

    def __init__(self, name: str, path: str, digests: dict[str, str]) -> None:
        super().__init__(name, path)
        self._digests = digests

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        self._digests[fullname] = digest(source)
        return compile(source, self.path, "exec", dont_inherit=True)


class UserCode:
    """The modules under some folders. They are in `sys.modules` only while this is `active`."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.digests: dict[str, str] = {}
        """The hash of each module's source as it was imported, by the module's name."""
        self._folders = folders
        self._modules: dict[str, ModuleType] = {}
        self._names: set[str] = set()
        importlib.invalidate_caches()

    @contextmanager
    def active(self, doing: str) -> Iterator[None]:
        """Run the user's code; what it raises becomes a message that shows where."""
        with _IMPORT_SYSTEM:
            folders = [str(folder) for folder in self._folders]
            hidden = {name: sys.modules[name] for name in self._modules if name in sys.modules}
            sys.modules.update(self._modules)
            sys.path[:0] = folders
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
            try:
                yield
            except ClipcheckError:
                raise
            except (Exception, SystemExit) as error:
                what = f"{type(error).__name__}: {error}"
                raise ModelError(f"{doing} raised {what}{self._where(error)}") from error
            finally:
                sys.meta_path.remove(self)
                for folder in folders:
                    sys.path.remove(folder)
                loaded = [name for name in self._names if name in sys.modules]
                self._modules = {name: sys.modules.pop(name) for name in loaded}
                sys.modules.update(hidden)

    def import_file(self, file: Path) -> ModuleType:
        # Under its own name a file called clip.py would hide the library that it wraps.
        name = f"clipcheck_factory_{file.stem}".replace(".", "_")
        loader = _FreshLoader(name, str(file), self.digests)
        spec = spec_from_file_location(name, file, loader=loader)
        assert spec is not None
        self._names.add(name)
        module = sys.modules[name] = module_from_spec(spec)
        loader.exec_module(module)
        return module

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        parent = name.rpartition(".")[0]
        if parent and parent not in self._names:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        places = spec.submodule_search_locations or [spec.origin or ""]
        if not parent and not any(Path(place).parent in self._folders for place in places):
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FreshLoader(name, spec.loader.path, self.digests)
        self._names.add(name)
        return spec

    def _where(self, error: BaseException) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        own = [
            frame
            for frame in frames
            if (file := Path(frame.filename)) != Path(__file__)
            and any(map(file.is_relative_to, self._folders))
            and "site-packages" not in file.parts
        ]
        return "".join(
            f"\n  {Path(frame.filename).name}:{frame.lineno}, in {frame.name}: {frame.line}"
            for frame in own[-4:] or frames[-1:]
        )
