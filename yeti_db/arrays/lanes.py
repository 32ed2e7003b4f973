"""The vector operations that kernels may call, and their widths. `intrinsics` defines them."""

from yeti_db.arrays.compiled import Intrinsic

LANES = 32
"""The values that an operation takes at once."""
ROWS_AT_ONCE = 2
"""The rows that `multiply_panel` takes: as many as keep their sums in registers."""

popcount = Intrinsic("popcount")
add_rows = Intrinsic("add_rows")
count_from = Intrinsic("count_from")
multiply_panel = Intrinsic("multiply_panel")
add_sure_states = Intrinsic("add_sure_states")
