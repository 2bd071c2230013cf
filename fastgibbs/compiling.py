"""How kernels are compiled."""

from numba import njit

# Kernels allocate nothing, so reference counting, which costs as much as a draw, is switched off.
kernel = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
inlined = njit(forceinline=True, error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
