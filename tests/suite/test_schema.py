from pathlib import Path

import jsonschema
import yaml

from harness import load_suite
from harness.suite.schema import suite_schema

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


SHIPPED = sorted(Path(__file__).parents[2].glob("suites/*.yaml"))


def test_the_schema_takes_the_shipped_suites_and_refuses_a_misspelling():
    jsonschema.Draft202012Validator.check_schema(schema := suite_schema())
    validator = jsonschema.Draft202012Validator(schema)
    assert SHIPPED
    for path in SHIPPED:
        assert load_suite(path).cases
        validator.validate(yaml.safe_load(path.read_text()))
    for old, new in (("top1", "top_1"), ("expect", "expects"), ("zero_shot", "zeroshot")):
        assert not validator.is_valid(yaml.safe_load(SUITE.replace(old, new)))
