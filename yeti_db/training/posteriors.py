"""Source-network weights in SQL: for each stored pair and context, the sum of log ratios over datasets.

Contexts are columns, and several datasets are packed into one code with a table of ready sums. So one
join and one addition per context serve about four datasets. Only numbers go into the text of a query.
"""

import numpy as np
import pyarrow as pa

from yeti_db.arrays.binning import pack
from yeti_db.parallel import memory_share, spans, thread_count
from yeti_db.progress import track
from yeti_db.storage.database import Connection
from yeti_db.storage.states import state_tables
from yeti_db.storage.tables import ROW_GROUP, all_contexts, run, scalar, visible_as_table

_JOINS_PER_STAGE = 12
_TABLE_BYTES = 400e6


def sum_statements(groups: int, contexts: list[str]) -> list[str]:
    """Join `codes` (pair, gene_a, gene_b, k0, k1, ...) to `packed_0`, `packed_1`, ... and add.

    A few joins at a time, as DuckDB needs minutes and gigabytes to plan hundreds of them in one query.
    """
    statements = []
    for stage in spans(groups, _JOINS_PER_STAGE):
        numbers = range(stage.start, stage.stop)
        terms = ["so_far"] * bool(stage.start) + [f"packed_{g}" for g in numbers]
        sums = [" + ".join(f"{term}.{c}" for term in terms) for c in contexts]
        source = "so_far JOIN " * bool(stage.start) + "(FROM codes WHERE pair >= $start AND pair < $stop)"
        source += " USING (pair)" * bool(stage.start)
        source += "".join(f"\nJOIN packed_{g} ON packed_{g}.code = k{g}" for g in numbers)
        if stage.stop < groups:
            named = ", ".join(f"{total} AS {c}" for total, c in zip(sums, contexts, strict=True))
            statements.append(f"SELECT pair, {named}\nFROM {source}")
        else:
            listed = ", ".join(f"({total})::FLOAT" for total in sums)
            statements.append(
                f"INSERT INTO source_weight SELECT $part, pair, gene_a, gene_b, [{listed}]\nFROM {source}"
            )
    return statements


def _make_codes(con: Connection, part: int, capacity: int) -> list[list[tuple[int, int]]]:
    """Create `codes` for the pairs that get weights, and return the (dataset, radix) list of each code."""
    bins = dict(con.execute("SELECT dataset_id, bins FROM dataset").fetchall())
    groups: list[list[tuple[int, int]]] = []
    selects = []
    for table, datasets in state_tables(con, part).items():
        codes = []
        for group in pack([bins[d] for d in datasets], capacity):
            digits = [(datasets[i], radix) for i, radix in group]
            codes.append(f"{' + '.join(f'd{d}::INTEGER * {radix}' for d, radix in digits)} AS k{len(groups)}")
            groups.append(digits)
        selects.append(f"(SELECT gene_a, gene_b, {', '.join(codes)} FROM {table}{'' if part else ' WHERE label = 1'})")
    joined = selects[0] + "".join(f" JOIN {select} USING (gene_a, gene_b)" for select in selects[1:])
    con.execute(
        "CREATE TEMP TABLE codes AS "
        f"SELECT row_number() OVER (ORDER BY gene_a, gene_b) - 1 AS pair, * FROM {joined} ORDER BY pair"
    )
    return groups


def store_source_weights(con: Connection, method: str, part: int) -> None:
    """Fill `source_weight` from a method's tables: for the known interactions (part 0), or a materialized list."""
    con.execute("DELETE FROM source_weight WHERE part = ?", [part])
    pairs = scalar(con, "SELECT count(*) FROM stored_pair WHERE part = $1 AND ($1 > 0 OR label = 1)", part)
    ids = all_contexts(con)
    contexts = [f"c{i}" for i in ids]
    datasets = scalar(con, "SELECT count(*) FROM dataset")
    capacity = 4096 if pairs > 100_000 and datasets / 4 * 4096 * len(ids) * 8 < _TABLE_BYTES else 512
    groups = _make_codes(con, part, capacity)

    one_column_each = ", ".join(f"log_ratios[{i}] AS c{i}" for i in ids)
    con.execute(
        f"CREATE TEMP TABLE wide AS SELECT dataset_id, state, {one_column_each} FROM ("
        "SELECT dataset_id, state, list(log_ratio ORDER BY context_id) AS log_ratios "
        "FROM log_ratio WHERE method = ? AND context_id > 0 GROUP BY ALL)",
        [method],
    )
    for g, group in enumerate(track(groups, "Packing likelihood tables", len(groups))):
        members, radices = zip(*group, strict=True)
        prefix = f"CREATE TEMP TABLE packed_{g} AS"
        run(
            con,
            "packed_log_ratios",
            prefix,
            codes="codes",
            column=f"k{g}",
            wide="wide",
            datasets=members,
            radices=radices,
        )

    statements = sum_statements(len(groups), contexts)
    at_once = ROW_GROUP * int(np.clip(memory_share(0.1) // (8 * len(ids) * ROW_GROUP), 1, max(2, thread_count())))
    jobs = [(rows, sql) for rows in spans(pairs, at_once) for sql in statements]
    con.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")  # the order as written is best
    so_far = pa.table({"pair": [0]})  # not a temporary table: each replaced one would stay on disk until the commit
    for rows, sql in track(jobs, "Adding up posteriors", len(jobs)):
        bounds = {"start": rows.start, "stop": rows.stop}
        with visible_as_table(con, "so_far", dict(zip(so_far.column_names, so_far.columns, strict=True))):
            if sql is statements[-1]:
                con.execute(sql, bounds | {"part": part})
            else:
                so_far = con.sql(sql, params=bounds).to_arrow_table()
    con.execute("RESET disabled_optimizers")
    for table in ["codes", "wide", *(f"packed_{g}" for g in range(len(groups)))]:
        con.execute(f"DROP TABLE temp.{table}")
