"""A constant fingerprint must not let an edit pass unseen."""

import sys
from types import ModuleType

import pytest

from harness.models.registry import resolve
from harness.models.spec import ModelSpec


@pytest.mark.parametrize(
    "edited", ["shop/prep.py", "shop/deeper.py", "settings.json", "w.pt", "run/config.json"]
)
def test_files_that_are_only_used_while_embedding_are_in_the_identity(tmp_path, edited):
    files = {
        "embed.py": (
            "class Model:\n"
            "    fingerprint = 'constant'\n"
            "    def __init__(self, weights): pass\n"
            "    def embed_images(self, images):\n"
            "        from shop import prep\n"
            "        open('settings.json'), open('calls.log', 'a'), print('run')\n"
        ),
        "shop/prep.py": "from .deeper import size",
        **dict.fromkeys(["shop/deeper.py", "settings.json", "w.pt", "run/config.json"], "1"),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    spec = ModelSpec(factory=f"{tmp_path}/embed.py:Model", args={"weights": "w.pt"})
    before = resolve(spec).identity
    for name in ("calls.log", "unrelated.py"):
        (tmp_path / name).write_text("2")
    assert resolve(spec).identity == before
    (tmp_path / edited).write_text("2")
    assert resolve(spec).identity != before


def identity(folder, line, files):
    """Of a factory that runs this line only while it embeds."""
    source = (
        f"class Model:\n    fingerprint = 'same'\n    def embed_images(self, _):\n        {line}"
    )
    for name, text in (files | {"embed.py": source}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return resolve(ModelSpec(factory=f"{folder}/embed.py:Model")).identity


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("load(HERE / 'models' / 'v2' / 'head.pt')", "models/v2/head.pt"),
        ("load(os.path.join(HERE, 'models', 'head.npy'))", "models/head.npy"),
        ("load(f'models/{self.name}.onnx')", "models/large.onnx"),
        ("load(HERE / f'{self.name}_best.pt')", "large_best.pt"),
        ("load('models/{}.pt'.format(self.name))", "models/large.pt"),
        ("load('%s.json' % self.name)", "large.json"),
        ("load(f'{ROOT}/weights/best.pt')", "weights/best.pt"),
        ("load(os.path.join(os.path.dirname(__file__), 'gamma.csv'))", "gamma.csv"),
        ("open('.env')", ".env"),
        ("importlib.import_module(f'recipes_{self.name}')", "recipes_large.py"),
        ("load(ROOT + '/best.pt')", "best.pt"),
        ("load(f'runs/{self.run}/best.pth.tar')", "runs/7/best.pth.tar"),
        ("load(Path(__file__).with_suffix('.json'))", "embed.json"),
        ("load(Path.home() / 'models' / 'best.pt')", "me/models/best.pt"),
        ("load(os.environ['SHOP_WEIGHTS'])", "elsewhere/w.pt"),
    ],
)
def test_a_path_that_is_put_together(tmp_path, monkeypatch, line, file):
    monkeypatch.setenv("SHOP_WEIGHTS", str(tmp_path / "elsewhere/w.pt"))
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    before = identity(tmp_path, line, {file: "old"})
    assert identity(tmp_path, line, {"notes.yaml": "", "other/unused.pt": ""}) == before
    assert identity(tmp_path, line, {file: "new"}) != before


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("os.getenv('SHOP_SIZE', '224')", True),
        ('os.environ.get("SHOP_SIZE")', True),
        ("os.environ['SHOP_SIZE'] == '1'", True),
        ("name = 'SHOP_SIZE'; os.environ.setdefault(name, '1')", True),
        ("print('SHOP_SIZE')", False),
    ],
)
def test_an_environment_variable(tmp_path, monkeypatch, line, read):
    before = identity(tmp_path, line, {})
    monkeypatch.setenv("SHOP_SIZE", "112")
    assert (identity(tmp_path, line, {}) != before) == read


def test_the_users_package_in_an_editable_install(tmp_path, monkeypatch):
    files = {"src/shop_kit/__init__.py": "", "src/shop_kit/prep.py": "from . import size"}
    (tmp_path / "src").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "src")
    line = "from shop_kit.prep import prepare"
    before = identity(tmp_path, line, files | {"src/shop_kit/size.py": "SIDE = 224"})
    assert identity(tmp_path, line, {"src/shop_kit/size.py": "SIDE = 112"}) != before


def test_a_library_that_is_installed_again(tmp_path, monkeypatch):
    (site := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(site)

    def installed(ours, other):
        files = {
            "site-packages/vision_kit/__init__.py": "",
            "site-packages/kit-1.dist-info/RECORD": f"vision_kit/__init__.py,sha256={ours},0",
            "site-packages/other-1.dist-info/RECORD": f"other/__init__.py,sha256={other},0",
        }
        return identity(tmp_path, "import vision_kit", files)

    assert installed("a", "a") == installed("a", "b") != installed("b", "b")


def test_two_files_that_swap_their_contents(tmp_path):
    line = "load('best.pt', 'last.pt')"
    before = identity(tmp_path, line, {"best.pt": "1", "last.pt": "2"})
    assert identity(tmp_path, line, {"best.pt": "2", "last.pt": "1"}) != before


def test_a_bare_suffix_or_a_stubbed_module_costs_no_hit(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "flash_attn", ModuleType("flash_attn"))
    line = "import flash_attn; name.endswith('.json')"
    assert identity(tmp_path, line, {"log.json": "1"}) == identity(
        tmp_path, line, {"log.json": "2"}
    )


def test_an_installed_factory_that_is_patched(tmp_path, monkeypatch):
    identity(site := tmp_path / "site-packages", "pass", {})
    monkeypatch.syspath_prepend(site)
    monkeypatch.setitem(sys.modules, "embed", None)
    del sys.modules["embed"]
    before = resolve(ModelSpec(factory="embed:Model")).identity
    identity(site, "return 1", {})
    assert resolve(ModelSpec(factory="embed:Model")).identity != before


def test_a_package_that_imports_its_recipes_by_name(tmp_path):
    files = {"kit/__init__.py": "", "kit/pick.py": "import_module(name)", "kit/more/large.py": "1"}
    before = identity(tmp_path, "from kit import pick", files)
    assert identity(tmp_path, "from kit import pick", {"kit/more/large.py": "2"}) != before


def test_weights_that_a_settings_file_names(tmp_path):
    files = {"conf/run.yaml": "weights: runs/7/best.pt", "runs/7/best.pt": "1"}
    before = identity(tmp_path, "open('conf/run.yaml')", files)
    assert identity(tmp_path, "open('conf/run.yaml')", {"runs/7/best.pt": "2"}) != before
