"""Plant one fault at a time in a copy of the source, and check that a test fails for each."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# The file under harness/, what to replace, its replacement, and the tests that should notice.
MUTANTS = [
    ("metrics/weighted.py", "- down / 2", "- down", "metrics/test_statistics.py"),
    ("metrics/weighted.py", "(axis=1) - 2)", "(axis=1) - 1)", "metrics/test_statistics.py"),
    ("metrics/ranking.py", ">= own.max() - TIE", "> own.max() + TIE", "metrics/test_ranking.py"),
    (
        "metrics/ranking.py",
        "np.arange(deepest) + 2",
        "np.arange(deepest) + 3",
        "metrics/test_ranking.py",
    ),
    (
        "metrics/ranking.py",
        "scores[:, copies] = scores[:, originals]",
        "scores[:, copies] = -1",
        "metrics/test_ranking.py",
    ),
    ("metrics/intervals.py", "TAIL = 0.025", "TAIL = 0.05", "metrics/test_intervals.py"),
    (
        "metrics/intervals.py",
        "group_codes(groups[counted])",
        "np.arange(counted.sum())",
        "metrics/test_intervals.py",
    ),
    ("metrics/paired.py", "2 * float(special.bdtr", "float(special.bdtr", "metrics/test_paired.py"),
    ("metrics/paired.py", "np.maximum.accumulate(scaled)", "scaled", "metrics/test_paired.py"),
    (
        "metrics/probes.py",
        "principal_components(vectors[train],",
        "principal_components(vectors,",
        "experiments/kinds/test_pca_sweep.py",
    ),
    (
        "metrics/splits.py",
        "StratifiedGroupKFold if",
        "StratifiedKFold if",
        "metrics/test_splits.py",
    ),
    ("gate/thresholds.py", "< -_ROUNDING", "< -0.001", "gate/test_thresholds.py"),
    (
        "gate/regression.py",
        'direction == "higher" else change.delta',
        'direction != "higher" else change.delta',
        "scenarios/test_baseline_life_cycle.py",
    ),
    (
        "gate/regression.py",
        "if cosine < least]",
        "if cosine < least - 0.01]",
        "scenarios/test_baseline_life_cycle.py",
    ),
    (
        "gate/regression.py",
        "len(shared) < len(now.outcomes)",
        "False",
        "scenarios/test_baseline_life_cycle.py",
    ),
    ("gate/sketch.py", "step @ step) / 2", "step @ step) / 4", "gate/test_sketch.py"),
    (
        "gate/snapshot.py",
        '"the labels": truths[order],',
        "",
        "scenarios/test_baseline_life_cycle.py",
    ),
    ("gate/slowdown.py", "max(0.0, float(machine))", "0", "gate/test_slowdown.py"),
    ("gate/slowdown.py", "slowdown(before, again())", "found[0]", "gate/test_slowdown.py"),
    ("gate/files.py", "{**self.read(), **snapshots}", "snapshots", "plugin/test_session.py"),
    (
        "embedding/keys.py",
        "[identity, modality, facts.path,",
        "[modality, facts.path,",
        "embedding/test_keys.py",
    ),
    ("embedding/keys.py", "facts.path, facts.device,", "facts.device,", "embedding/test_keys.py"),
    ("embedding/keys.py", ", facts.precision]", "]", "embedding/test_keys.py"),
    ("embedding/keys.py", 'versions("pillow", "pillow-heif"), ', "", "embedding/test_keys.py"),
    ("embedding/keys.py", "asdict(perturbation), ", "", "embedding/test_keys.py"),
    ("experiments/lab.py", "code, *inputs]", "code]", "experiments/test_lab.py"),
    ("metrics/logistic.py", "np.argsort(np.nonzero(~training)[1])", ":", "metrics/test_fitting.py"),
    (
        "metrics/ridge.py",
        "zip(fitted, tests,",
        "zip([whole] * folds, tests,",
        "experiments/kinds/test_regression.py",
    ),
    ("models/dependencies.py", ", self.variables", "", "models/test_dependencies.py"),
    ("models/dependencies.py", "found.libraries.add(top)", "pass", "models/test_dependencies.py"),
    (
        "models/checkpoint.py",
        "digest_of(files, digests)",
        "digest_of(files)",
        "models/test_checkpoint.py",
    ),
]


def main() -> int:
    survivors = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("harness", "tests", "suites"):
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "conftest.py"):
            shutil.copy(ROOT / name, copy)
        environment = os.environ | {"PYTHONPATH": folder, "PYTHONDONTWRITEBYTECODE": "1"}
        for file, old, new, tests in MUTANTS:
            path = copy / "harness" / file
            source = path.read_text()
            if old not in source:
                sys.exit(f"{file} does not hold {old!r}; update the list")
            path.write_text(source.replace(old, new, 1))
            command = [sys.executable, "-m", "pytest", "-x", f"tests/{tests}"]
            run = subprocess.run(command, cwd=copy, env=environment, capture_output=True)
            path.write_text(source)
            survivors += run.returncode != 1
            print("caught  " if run.returncode == 1 else "SURVIVED", f"{file}: {old}", flush=True)
    print(f"{len(MUTANTS) - survivors} of {len(MUTANTS)} faults were caught")
    return int(bool(survivors))


if __name__ == "__main__":
    sys.exit(main())
