import json
from argparse import Namespace

from harness.suite.schema import suite_schema


def main(args: Namespace) -> None:
    print(json.dumps(suite_schema(), indent=1))
