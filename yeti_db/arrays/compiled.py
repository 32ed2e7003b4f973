"""How kernels are compiled, and the machine operations that Numba does not expose."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from yeti_db.folders import kernel_folder

LANES = 32
"""Contexts that `add_rows` adds at once."""
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


@contextmanager
def _own_cache_folder() -> Iterator[None]:
    """Let Numba cache only in `kernel_folder`, never beside the source, and then restore the user's own settings."""
    config = numba.config
    settings = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(kernel_folder()), "UserProvidedCacheLocator"
    try:
        yield
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = settings


def compiled[F: Callable[..., Any]](function: F, fastmath: set[str] | bool = False) -> F:
    """Compile to machine code that releases the GIL, and is cached if the cache folder can be written.

    Kernels are always inlined into their callers. Otherwise a fresh run calls the callee's own code, and a
    later run the copy in the caller's cache, which was optimized once more and so rounds its sums otherwise.
    """
    jit = partial(numba.njit, function, nogil=True, forceinline=True, error_model="numpy", fastmath=fastmath)
    with _own_cache_folder(), suppress(RuntimeError):  # Numba's error for a folder that cannot be written
        return cast(F, jit(cache=True))
    return cast(F, jit(cache=False))


def vectorized[F: Callable[..., Any]](function: F) -> F:
    """Compile as `compiled` does, and let sums be reordered into SIMD lanes. Inputs must be finite."""
    return compiled(function, {"reassoc", "contract", "nsz", "nnan", "ninf"})


def _popcount(_typing: Any, word: Any) -> Any:
    """Count the bits that are set in a word."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


def _lanes(builder: Any, array: Any, position: Any) -> Any:
    """Return a pointer to `array.flat[position:position + LANES]`."""
    return builder.bitcast(builder.gep(array.data, [position]), _VECTOR.as_pointer())


def _add_rows(
    _typing: Any, sums: Any, at: Any, table: Any, offsets: Any, codes: Any, pair: Any, first: Any, last: Any
) -> Any:
    """Add table rows to running sums: `sums.flat[at:at + LANES] += table[offsets[g] + codes[g, pair]]` for g from
    `first` up to `last`.

    Numba's own loop writes the running sums back to memory after each row; here they stay in registers.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, table, offsets, codes = (
            context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 2, 3, 4)
        )
        index, stride = values[1].type, builder.extract_value(codes.strides, 0)
        target = _lanes(builder, sums, values[1])
        total = cgutils.alloca_once_value(builder, builder.load(target, align=4, typ=_VECTOR))
        with cgutils.for_range(builder, values[7], start=values[6]) as loop:
            cell = builder.add(builder.mul(loop.index, stride), values[5])
            code = builder.zext(builder.load(builder.gep(codes.data, [cell])), index)
            row = builder.add(builder.load(builder.gep(offsets.data, [loop.index])), code)
            added = builder.load(_lanes(builder, table, builder.mul(row, index(LANES))), align=4, typ=_VECTOR)
            builder.store(builder.fadd(builder.load(total), added), total)
        builder.store(builder.load(total), target, align=4)
        return context.get_dummy_value()

    return types.void(sums, types.intp, table, offsets, codes, types.intp, types.intp, types.intp), generate


def _count_from(_typing: Any, values: Any, at: Any, bound: Any) -> Any:
    """Count how many of `values.flat[at:at + LANES]` are at least `bound`. Numba leaves so short a loop scalar."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        loaded = builder.load(_lanes(builder, array, arguments[1]), align=4, typ=_VECTOR)
        one = builder.insert_element(_VECTOR(ir.Undefined), arguments[2], ir.IntType(32)(0))
        bounds = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))
        mask = builder.bitcast(builder.fcmp_ordered(">=", loaded, bounds), ir.IntType(LANES))
        return builder.zext(builder.ctpop(mask), ir.IntType(64))

    return types.int64(values, types.intp, types.float32), generate


popcount = intrinsic(_popcount)
add_rows = intrinsic(_add_rows)
count_from = intrinsic(_count_from)
