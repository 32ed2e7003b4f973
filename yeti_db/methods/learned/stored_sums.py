"""Reading the table `pair_sum`, or as little of it as some genes need."""

import numpy as np
import pyarrow as pa

from yeti_db.arrays import Array
from yeti_db.arrays.numbering import places
from yeti_db.arrays.spill import room_on_disk
from yeti_db.arrays.stored_sums import WIDTH, StoredSums
from yeti_db.methods.learned.rows import network_keys
from yeti_db.parallel import memory_share
from yeti_db.storage.database import Connection

_FEW_ROWS, _ROWS_AT_ONCE = 3000, 16_384


def _queries(needed: Array, positions: Array, whole_blocks: Array) -> list[str]:
    """Return queries that give at least the rows of the blocks x genes `needed`."""
    select, scattered = "SELECT block, position, sums FROM pair_sum", needed.copy()
    scattered[whole_blocks] = False
    blocks, genes = np.nonzero(scattered)
    if len(genes) > _FEW_ROWS:
        return [select]
    # A join on the row's number reads far less than the same filter on the rows themselves.
    wanted = ", ".join(map(str, [-1, *((blocks << 20) + positions[genes]).tolist()]))
    listed = f"SELECT rowid FROM pair_sum WHERE (block << 20) + position IN (SELECT unnest([{wanted}]))"
    return [f"{select} WHERE rowid IN ({listed})", *(f"{select} WHERE block = {block}" for block in whole_blocks)]


def load_sums(con: Connection, keys: Array, around: Array | None = None) -> StoredSums:
    """Load the sums among the genes with the ascending `keys`, or only those at the genes numbered `around`.

    They go to a temporary file if they would not fit in memory.
    """
    modelled = network_keys(con)
    positions, number = places(modelled, keys), places(keys, modelled)
    blocks, known = positions // WIDTH, positions >= 0
    chosen = known if around is None else known & np.isin(np.arange(len(keys)), around)
    every = np.arange(len(modelled) // WIDTH + 1)[:, None]
    needed = np.where(np.isin(every, blocks[chosen]), known, chosen) & (blocks <= every) & np.isin(every, blocks)
    count = int(needed.sum())
    size = 2 * WIDTH * count
    room = room_on_disk(size) if size > memory_share(0.3) else np.empty(size, np.uint8)
    sums, row_of, filled = room.view("<i2").reshape(count, WIDTH), np.zeros(needed.shape, np.int32), 0
    few_with_many = around is not None and len(keys) > WIDTH
    for query in _queries(needed, positions, np.unique(blocks[chosen & few_with_many])):
        for rows in con.sql(query).to_arrow_reader(_ROWS_AT_ONCE):
            block, gene = rows["block"].to_numpy(), number[rows["position"].to_numpy()]
            (wanted,) = np.nonzero((gene >= 0) & needed[block, gene])
            cells = rows["sums"].cast(pa.binary(2 * WIDTH))
            values = np.frombuffer(cells.buffers()[1], "<i2", len(cells) * WIDTH).reshape(-1, WIDTH)
            values.take(wanted, axis=0, out=sums[filled : filled + len(wanted)], mode="clip")
            row_of[block[wanted], gene[wanted]] = filled + np.arange(len(wanted))
            needed[block[wanted], gene[wanted]] = False
            filled += len(wanted)
    return StoredSums(sums, row_of, positions)
