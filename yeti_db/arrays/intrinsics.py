"""The machine operations that Numba does not expose, in portable LLVM vectors. Kernels get them from `lanes`."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from yeti_db.arrays.lanes import LANES, ROWS_AT_ONCE

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_WORDS, _SHORTS, _BYTES = (ir.VectorType(ir.IntType(bits), LANES) for bits in (32, 16, 8))


def _lanes(builder: Any, array: Any, position: Any, kind: Any = _VECTOR) -> Any:
    """Return a pointer to `array.flat[position:position + LANES]`."""
    return builder.bitcast(builder.gep(array.data, [position]), kind.as_pointer())


def _in_every_lane(builder: Any, value: Any) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, _WORDS(None))


def popcount(_typing: Any, word: Any) -> Any:
    """Count the bits that are set in a word."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


def add_rows(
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


def count_from(_typing: Any, values: Any, at: Any, bound: Any) -> Any:
    """Count how many of `values.flat[at:at + LANES]` are at least `bound`. Numba leaves so short a loop scalar."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        loaded = builder.load(_lanes(builder, array, arguments[1]), align=4, typ=_VECTOR)
        bounds = _in_every_lane(builder, arguments[2])
        mask = builder.bitcast(builder.fcmp_ordered(">=", loaded, bounds), ir.IntType(LANES))
        return builder.zext(builder.ctpop(mask), ir.IntType(64))

    return types.int64(values, types.intp, types.float32), generate


def multiply_panel(_typing: Any, profiles: Any, rows: Any, first: Any, panel: Any, out: Any) -> Any:
    """Set `out[k] = profiles[rows[k]] @ panel` for `ROWS_AT_ONCE` values of k from `first` on.

    `panel` is samples x `LANES`. With a few dozen samples, BLAS spends more on preparing its blocks than on this.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        profiles, rows, panel, out = (
            context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 1, 3, 4)
        )
        index, samples = values[2].type, builder.extract_value(panel.shape, 0)
        numbers = [builder.add(values[2], index(k)) for k in range(ROWS_AT_ONCE)]
        starts = [builder.mul(builder.load(builder.gep(rows.data, [k])), samples) for k in numbers]
        totals = [cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in numbers]
        with cgutils.for_range(builder, samples) as loop:
            right = builder.load(_lanes(builder, panel, builder.mul(loop.index, index(LANES))), align=4, typ=_VECTOR)
            for start, total in zip(starts, totals, strict=True):
                left = builder.load(builder.gep(profiles.data, [builder.add(start, loop.index)]))
                product = builder.fmul(_in_every_lane(builder, left), right, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for k, total in zip(numbers, totals, strict=True):
            builder.store(builder.load(total), _lanes(builder, out, builder.mul(k, index(LANES))), align=4)
        return context.get_dummy_value()

    return types.void(profiles, rows, types.intp, panel, out), generate


def add_sure_states(
    _typing: Any, scores: Any, row: Any, bounds: Any, scale: Any, column: Any, out: Any, at: Any
) -> Any:
    """Bin the `LANES` values of `scores[row]`, and return a bit for each one whose state is in doubt.

    Values are cut to 16-bit integers. One is past edge k if it exceeds `bounds[1, k]`, and short of it if it is at
    most `bounds[0, k]`; each bound is repeated in every lane. The sure states, times `scale[column:]`, are added to
    `out.flat[at:]`.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        scores, bounds, scale, out = (
            context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 2, 3, 5)
        )
        index = values[1].type
        loaded = builder.load(_lanes(builder, scores, builder.mul(values[1], index(LANES))), align=4, typ=_VECTOR)
        whole = builder.fptosi(loaded, _WORDS)
        for beyond, limit in ((">", _WORDS([32767] * LANES)), ("<", _WORDS([-32768] * LANES))):
            whole = builder.select(builder.icmp_signed(beyond, whole, limit), limit, whole)
        short, states = builder.trunc(whole, _SHORTS), []
        for side in range(2):
            state = _SHORTS([1] * LANES)
            for edge in range(6):
                place = _lanes(builder, bounds, index((6 * side + edge) * LANES), _SHORTS)
                past = builder.icmp_signed(">", short, builder.load(place, align=2, typ=_SHORTS))
                state = builder.sub(state, builder.sext(past, _SHORTS))
            states.append(state)
        doubt = builder.icmp_signed("!=", *states)
        factor = builder.zext(builder.load(_lanes(builder, scale, values[4], _BYTES), align=1, typ=_BYTES), _SHORTS)
        added = builder.trunc(builder.mul(builder.select(doubt, _SHORTS(None), states[0]), factor), _BYTES)
        target = _lanes(builder, out, values[6], _BYTES)
        builder.store(builder.add(builder.load(target, align=1, typ=_BYTES), added), target, align=1)
        return builder.zext(builder.bitcast(doubt, ir.IntType(LANES)), index)

    return types.int64(scores, types.intp, bounds, scale, types.intp, out, types.intp), generate
