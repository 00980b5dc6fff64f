# ruff: noqa: E501
import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness import load_suite
from harness.errors import SuiteError
from harness.experiments.registry import BUILT_IN, kind_named

SUITE = """\
models:
  siglip: google/siglip-base-patch16-224
datasets:
  photos: builtin:photos
experiments:
  names:
    kind: zero_shot
    data: photos
    expect:
      top1: {min: 0.9}
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "shop.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_suite(path, tmp_path)

    return load


CAPPED = """
import resource, sys
from harness import ClipcheckError, load_suite
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        load_suite(path)
    except ClipcheckError as error:
        print(error)
"""


def loads_or_explains(load, content):
    try:
        return bool(load(content).cases)
    except SuiteError as error:
        return str(error).startswith("shop.yaml:")


reusing_a_folder = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200
)


KEYS = sorted(
    {key for kind in BUILT_IN for key in kind_named(kind).model_fields} | {"min", "folder", "id"}
)


values = st.recursive(
    st.text(max_size=5) | st.sampled_from(["1", "photos", "siglip", "true", "-1", "~x", "a\0"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("top1:", "top_1:", "10:7: zero_shot has no metric 'top_1'; did you mean 'top1'?"),
        ("zero_shot", "zeroshot", "7:5: there is no kind 'zeroshot'; did you mean 'zero_shot'?"),
        ("data: photos", "data: photo", "8:5: there is no dataset 'photo'; did you mean 'photos'?"),
        ("data: photos", "Data: photos", "8:5: zero_shot has no key 'Data'; did you mean 'data'?"),
        ("expect:", "expects:", "9:5: zero_shot has no key 'expects'; did you mean 'expect'?"),
        ("min:", "mn:", "10:14: 'top1' has no key 'mn'; did you mean 'min'?"),
        ("min: 0.9", "min: 0.9, min: 0.1", "10:24: 'min' is given twice, first on line 10"),
        ("0.9", "nan", "10:14: 'min' takes a finite number, not 'nan'"),
        ("0.9", "90%", "10:14: 'min' takes a number, not '90%'"),
        ("{min: 0.9}", "0.9", "10:7: 'top1' takes a mapping, such as {min: 0.9}, not '0.9'"),
        ("{min: 0.9}", "{}", "10:7: a threshold needs `min` or `max`"),
        ("min: 0.9", "min: 0", "10:7: this threshold cannot fail: top1 lies from 0 to 1"),
        ("min: 0.9", "min: 0.9, max: 0.8", "10:7: min 0.9 is above max 0.8"),
        ("top1:", "accuracy:", "10:7: zero_shot has no metric 'accuracy'; did you mean 'top1'?"),
        ("    expect:", "  expect:", "9:3: 'expect' is a key of an experiment; indent it under one"),
        ("builtin:photos", "{table: t.csv, image: {Photo}}", "4:26: 'image' takes one text; quote a text that holds { }"),
        ("top1:", "top1_delta:", "10:7: zero_shot has no metric 'top1_delta' without `reference`"),
        ("    data: photos\n", "", "6:3: zero_shot needs 'data'"),
        ("expect:", "templates: [a photo]\n    expect:", "9:17: the template 'a photo' needs {} where the class goes"),
        ("expect:", "models: [sigl]\n    expect:", "9:14: there is no model 'sigl'; did you mean 'siglip'?"),
        ("expect:", "reference: siglip\n    expect:", "9:5: 'siglip' gets no case of its own, and there is no other model to measure"),
        ("expect:", "baseline: {vector: no}\n    expect:", "9:16: 'baseline' has no key 'vector'; did you mean 'vectors'?"),
        ("expect:", "baseline: {tolerance: {top: 1}}\n    expect:", "9:28: no metric 'top' is compared here; did you mean 'top5'?"),
        ("expect:", "expect_for: {clip: {}}\n    expect:", "9:18: this experiment has no case for 'clip'; did you mean 'siglip'?"),
        ("builtin:photos", "{from: photo}", "4:12: there is no dataset 'photo'; did you mean 'photos'?"),
        ("builtin:photos", "{from: b}\n  b: {from: photos}", "4:12: `from` goes in a circle: photos → b → photos"),
        ("builtin:photos", "{from: photos}", "4:12: `from` goes in a circle: photos → photos"),
        ("builtin:photos", "{foldr: x}", "4:12: dataset 'photos' has no key 'foldr'; did you mean 'folder'?"),
        ("datasets:", "titel: x\ndatasets:", "3:1: a suite has no key 'titel'; did you mean 'title'?"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_with_its_line(load, old, new, message):
    with pytest.raises(SuiteError) as caught:
        load(SUITE.replace(old, new))
    assert str(caught.value) == f"shop.yaml:{message}"


def test_every_problem_is_listed_at_once(load):
    with pytest.raises(SuiteError) as caught:
        load(SUITE.replace("top1", "top").replace("n:photos", "n:foto") + "  more: {kind: serch}\n")
    assert [line.split(":")[1] for line in str(caught.value).splitlines()] == ["4", "10", "11"]


def test_a_tab_is_named(load):
    with pytest.raises(SuiteError, match=r"shop.yaml:8:.*not tabs"):
        load(SUITE.replace("    data", "\tdata"))


def test_scalars_stay_as_typed_but_a_factorys_args_are_typed(load):
    text = SUITE.replace("expect:", "classes: [no, 007, 1.10, None, null]\n    expect:").replace(
        "0.9", "1e-3"
    )
    factory = "{factory: m.py:f, args: {a: 2, b: 1e-3, c: false, d: '2', e: 007, f: [null]}}"
    suite = load(text.replace("google/siglip-base-patch16-224", factory))
    assert suite.experiments["names"].classes == ["no", "007", "1.10", "None", "null"]
    assert suite.experiments["names"].expect["top1"].min == 0.001
    assert (
        json.dumps(suite.models["siglip"].args)
        == '{"a": 2, "b": 0.001, "c": false, "d": "2", "e": "007", "f": [null]}'
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_saved_on_windows(load, encoding):
    assert load(SUITE.replace("\n", "\r\n").encode(encoding)).experiments == load(SUITE).experiments


def test_merges_and_thresholds_for_one_model(load):
    more = (
        "  more: {<<: *names, expect_for: {siglip: {top1: {max: 0.5}, confidence: {min: 0.2}}}}\n"
    )
    case = load(SUITE.replace("names:", "names: &names") + more).cases[1]
    assert {name: (b.min, b.max, line) for name, (b, line) in case.thresholds.items()} == {
        "top1": (None, 0.5, 11),
        "confidence": (0.2, None, 11),
    }


def test_each_limit_refuses_under_a_cap_on_memory_and_time(tmp_path):
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
    chain = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(5000))
    files = {"bomb": bomb, "deep": "- " * 1_000_000, "chain": chain, "large": "#" * 10_000_001}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    lines = subprocess.check_output([sys.executable, "-c", CAPPED, *files], cwd=tmp_path, text=True)
    expected = ["1,000,000 values", "32 levels", "32 levels", "10,000,000 bytes"]
    for words, line in zip(expected, lines.splitlines(), strict=True):
        assert words in line


@reusing_a_folder
@given(
    at=st.integers(0, len(SUITE)),
    cut=st.integers(0, 30),
    put=st.binary(max_size=3) | st.text("[]{}:,&*!|>'\"- \n#?<", max_size=5).map(str.encode),
)
def test_any_edit_gives_a_suite_or_a_message(load, at, cut, put):
    assert loads_or_explains(load, SUITE.encode()[:at] + put + SUITE.encode()[at + cut :])


@reusing_a_folder
@given(data=st.data(), kind=st.sampled_from(BUILT_IN), value=values)
def test_any_value_gives_a_suite_or_a_message(load, data, kind, value):
    suite = yaml.safe_load(SUITE)
    experiment = suite["experiments"]["names"] = {"kind": kind, "data": "photos"}
    places = [(experiment, key) for key in kind_named(kind).model_fields]
    places += [
        (suite, "models"),
        (suite["models"], "siglip"),
        (suite["datasets"], "photos"),
        (suite, "baseline"),
    ]
    owner, key = data.draw(st.sampled_from(places))
    owner[key] = value
    assert loads_or_explains(load, yaml.safe_dump(suite))
