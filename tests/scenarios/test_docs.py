"""The docs' examples run, their links lead somewhere, and the generated pages are current."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

import harness
from harness.experiments.registry import kinds
from scripts.reference import pages
from tests.world import TOY, model

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
HUB_ID = r"google/siglip-base-patch16-224|facebook/dinov2-small|google/vit-base-patch16-224"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def test_the_generated_pages_are_current():
    assert {name: (ROOT / "docs" / name).read_text() for name in pages()} == pages(), "make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', page.read_text()
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "block", [block for page in PAGES for block in blocks(page, "yaml")], ids=len
)
def test_each_suite_or_fragment_is_valid(block, tmp_path):
    suite = yaml.safe_load(block)
    suite.setdefault("models", {"siglip": "some/model"})
    data = next(iter(suite.setdefault("datasets", {"catalogue": "builtin:photos"})))
    suite.setdefault("experiments", {"any": {"kind": "zero_shot", "data": data}})
    (tmp_path / "suite.yaml").write_text(yaml.safe_dump(suite))
    assert harness.load_suite(tmp_path / "suite.yaml").cases


def test_choosing_a_model_and_scoring_photos(project):
    project.shop()
    shutil.copytree("photos", "new-photos")
    shutil.copy("photos/table.csv", "photos/labelled.csv")
    suite = blocks("docs/first-suite.md", "yaml")[1].partition("  speed:")[0]
    project.suite.write_text(re.sub(HUB_ID, f"../{TOY}", suite))
    assert project.run().verdict.passed
    for line in "".join(blocks("docs/first-suite.md", "sh")[1:]).splitlines():
        program, *words = shlex.split(line)
        assert shutil.copy(*words) if program == "cp" else project.command(*words) == 0
    assert len(Path("prices.csv").read_text().splitlines()) == 61
    assert Path("results/published/listings/report.md").exists()


def test_the_python_examples(world):
    world.shop().case("regression", target="price")
    shutil.copy("results/latest/axes/it.toy.json", "price.json")
    world.vectors(world.images, world.texts | {"an owl": world.images[0], "a fox": world.images[1]})
    shutil.copy("photos/0.png", "photos/owl.jpg")
    world.write({"it": {"kind": "zero_shot", "expect": {"top1": {"min": 0.5}}}})
    names = {}
    for block in blocks("docs/commands.md", "python"):
        exec(re.sub(HUB_ID, TOY, block), names)
    names["test_an_owl_is_nearer_to_its_caption"](harness.Model)
    assert names["run"].verdict.passed
    assert names["scores"].shape == (1,)


def test_the_example_factory(world):
    Path("embed.py").write_text(blocks("docs/models.md", "python")[0])
    assert "spearman" in world.shop().values(
        "regression", target="price", models={"m": "../embed.py:make"}
    )


def test_the_example_kind_is_found_in_its_own_package_and_reported(project, monkeypatch, request):
    site = project.shop().folder / "site"
    (info := site / "flags-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: flags\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[clipcheck.kinds]\nflagged = flag_kinds:Flagged\n")
    (site / "flag_kinds.py").write_text(blocks("docs/extending.md", "python")[0])
    monkeypatch.syspath_prepend(site)
    kinds.cache_clear()
    request.addfinalizer(kinds.cache_clear)
    case = project.case(
        "flagged", text="boot", models={"toy": model()}, expect={"flagged": {"max": 0.1}}
    )
    assert case.status == "failed"
    assert case.metrics["flagged"].value == (project.images @ project.texts["boot"] > 0.1).mean()
    for name in ("report.md", "report.html"):
        assert "Cosines to the text" in Path("results/latest", name).read_text()
