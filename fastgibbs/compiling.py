"""How kernels are compiled."""

from typing import Any

from numba import njit

# Kernels allocate nothing, so reference counting, which costs as much as a draw, is switched off.
_SHARED: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_INTERNAL: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

kernel: Any = njit(cache=True, nogil=True, **_SHARED)
called: Any = njit(**_SHARED, **_INTERNAL)
inlined: Any = njit(forceinline=True, **_SHARED, **_INTERNAL)
