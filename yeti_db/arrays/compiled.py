"""How kernels are compiled. Numba takes half a second to load, so that waits until a kernel needs it."""

import importlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial, update_wrapper
from typing import Any, cast

from yeti_db.folders import kernel_folder

_SETTING_UP = threading.RLock()


@contextmanager
def _own_cache_folder() -> Iterator[None]:
    """Let Numba cache only in `kernel_folder`, never beside the source, and then restore the user's own settings."""
    from numba import config

    settings = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(kernel_folder()), "UserProvidedCacheLocator"
    try:
        yield
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = settings


class _Kernel:
    """A function that becomes one of Numba's when it is first called, from Python or from another kernel."""

    def __init__(self, function: Callable[..., Any], fastmath: set[str] | bool) -> None:
        self.function, self.fastmath = function, fastmath
        self._dispatcher: Any = None
        update_wrapper(self, function)

    def _jit(self) -> Any:
        import numba

        options = {"nogil": True, "forceinline": True, "error_model": "numpy", "fastmath": self.fastmath}
        jit = partial(numba.njit, self.function, no_cfunc_wrapper=True, **options)
        with _own_cache_folder(), suppress(RuntimeError):  # Numba's error for a folder that cannot be written
            return jit(cache=True)
        return jit(cache=False)

    @property
    def dispatcher(self) -> Any:
        if self._dispatcher is None:
            with _SETTING_UP:
                self._dispatcher = self._dispatcher or self._jit()
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)

    def __reduce__(self) -> str:
        return self.function.__qualname__


def compiled[F: Callable[..., Any]](function: F, fastmath: set[str] | bool = False) -> F:
    """Compile to machine code that releases the GIL, and is cached if the cache folder can be written.

    Kernels are always inlined into their callers. Otherwise a fresh run calls the callee's own code, and a
    later run the copy in the caller's cache, which was optimized once more and so rounds its sums otherwise.
    """
    return cast(F, _Kernel(function, fastmath))


def vectorized[F: Callable[..., Any]](function: F) -> F:
    """Compile as `compiled` does, and let sums be reordered into SIMD lanes. Inputs must be finite."""
    return compiled(function, {"reassoc", "contract", "nsz", "nnan", "ninf"})


class Intrinsic:
    """Stands in a kernel for the function of this name in `intrinsics`."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target
        from numba.extending import intrinsic

        defined = intrinsic(getattr(importlib.import_module("yeti_db.arrays.intrinsics"), self.name))
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(defined)

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"Only a compiled kernel can call {self.name}.")
