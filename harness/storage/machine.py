"""What this machine is, found without importing torch."""

import os
import platform
import re
import subprocess
from functools import cache
from pathlib import Path

from harness.records.run import Hardware

# The extensions that decide which matrix kernels run.
_KERNEL_FLAGS = re.compile(
    r"avx2|avx512(f|_bf16|_fp16|_vnni)|avx_vnni|amx_\w+|asimd|sve2?|bf16|i8mm"
)


@cache
def cores() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def core_share() -> int:
    """This process's share of the cores, where pytest-xdist runs several."""
    return max(1, cores() // int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))


@cache
def hardware() -> Hardware:
    name, flags = platform.processor() or platform.machine(), []
    if platform.system() == "Linux":
        lines = Path("/proc/cpuinfo").read_text()
        fields = dict(re.findall(r"^(.+?)\s*: (.*)$", lines, re.MULTILINE))
        name = fields.get("model name", name)
        flags = fields.get("flags", fields.get("Features", "")).split()
    elif platform.system() == "Darwin":
        name = subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True)
    return Hardware(
        processor=name.strip(),
        instruction_sets=sorted(filter(_KERNEL_FLAGS.fullmatch, flags)),
        cores=cores(),
    )
