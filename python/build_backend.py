"""scikit-build-core, plus NVIDIA's compiler from PyPI on a machine that has only the driver.

pip does not tell a build which extras were asked for, so the driver decides.
"""

import ctypes
import os
import shutil
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403

COMPILER = "cuda-toolkit[cccl,crt,cublas,cudart,cusolver,nvcc,nvvm]==13.0.*"
LEAST_DRIVER = 13000


def driver_version() -> int:
    version = ctypes.c_int(0)
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except OSError:
        return 0
    return version.value


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    declined = "GROWMLP_CUDA=OFF" in os.environ.get("CMAKE_ARGS", "")
    lacking = not declined and not shutil.which("nvcc") and driver_version() >= LEAST_DRIVER
    return [*build.get_requires_for_build_wheel(config_settings), *([COMPILER] if lacking else [])]
