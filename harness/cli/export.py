import os
from argparse import Namespace

from harness.models.export import export_onnx


def main(args: Namespace) -> None:
    folder = os.path.relpath(export_onnx(args.model, args.folder, int8=args.int8), "suites")
    print(
        f"Exported. In a suite under suites/: {{id: {folder}, backend: onnx}}"
        + "; add variant: int8 for the quantised copy" * args.int8
    )
