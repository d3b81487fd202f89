"""The machine that a run was made on. Its name is not stored."""

import contextlib
import os
import platform
import re
import subprocess
import sys
from functools import cache
from pathlib import Path


@cache
def describe_machine() -> dict[str, str | int]:
    return {"processor": _processor(), "cores": os.cpu_count() or 1}


def _processor() -> str:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        if sys.platform == "darwin":
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
        fields = dict(re.findall(r"^(.+?)\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
        # A virtual machine may give all generations of a processor one name.
        if {"model name", "cpu family", "model"} <= fields.keys():
            return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"
    return platform.machine()
