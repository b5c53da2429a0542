"""What llama.cpp's ready-made build needs of a computer. Without it, it only crashes."""

import ctypes
import functools
import platform
import sys

from connectors.child import Child
from connectors.errors import Blocked

_X86 = ("x86_64", "amd64")


def check_computer() -> None:
    if platform.machine().lower() in _X86 and not _has_avx2():
        raise Blocked(
            "This computer's processor lacks AVX2, which the language model needs.",
            "Choose a model server, such as Ollama, in Settings.",
        )
    if sys.platform == "win32" and not _loads("msvcp140.dll"):
        raise Blocked(
            "The language model needs Microsoft's Visual C++ runtime, which is not installed.",
            "Install it from https://aka.ms/vs/17/release/vc_redist.x64.exe and try again.",
        )


@functools.cache
def _has_avx2() -> bool:
    """Asked in a child, to keep numpy out of the tray."""
    with Child("check of the processor") as child:
        return bool(child.call(f"{__name__}:_processor_features", timeout=120)["AVX2"])


def _processor_features() -> dict[str, bool]:
    from numpy._core._multiarray_umath import __cpu_features__

    return dict(__cpu_features__)


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
