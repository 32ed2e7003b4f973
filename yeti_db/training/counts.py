"""Counting the gold standard's pairs by bin: in each context, and jointly for each two datasets."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from yeti_db.arrays.checkpoints import Checkpoint
from yeti_db.arrays.joint import add_joint_counts, bit_rows
from yeti_db.parallel import memory_share, ordered_map, spans
from yeti_db.progress import track
from yeti_db.storage.database import Connection
from yeti_db.storage.states import state_tables
from yeti_db.storage.tables import ROW_GROUP, arrays, column, digest, run, scalar, visible_as_table
from yeti_db.training.standard import inputs_key


def count_states(con: Connection, commit: Callable[[], None] = lambda: None) -> None:
    """Fill `state_count` for the datasets that lack it, calling `commit` after each."""
    counted = set(column(con, "SELECT DISTINCT dataset_id FROM state_count"))
    jobs = [(table, d) for table, datasets in state_tables(con, 0).items() for d in datasets if d not in counted]
    current = None
    for table, dataset_id in track(jobs, "Counting bins", len(jobs)):
        if table != current:
            run(con, "inside_pairs", "CREATE OR REPLACE TEMP TABLE inside AS", states=(current := table))
        run(con, "state_counts", "INSERT INTO state_count", states=table, inside="inside", dataset_id=dataset_id)
        commit()
    con.execute("DROP TABLE IF EXISTS temp.inside")


def measure_shared_information(con: Connection, resume_folder: Path | None = None) -> None:
    """Fill `mutual_information` for each two datasets that lack it."""
    ids, bins, done = arrays(
        con,
        "SELECT dataset_id, bins, dataset_id IN (SELECT dataset_id FROM mutual_information) AS done "
        "FROM dataset ORDER BY done DESC, name",
    )
    if done.all():
        return
    work = [inputs_key(con, "standard", "evidence"), ids.tolist(), done.tolist()]
    checkpoint = Checkpoint(resume_folder, digest(work)) if resume_folder else None
    starts = np.append(0, np.cumsum(bins))
    place = {dataset: i for i, dataset in enumerate(ids)}
    known = starts[done.sum()]
    saved = checkpoint and checkpoint.resume()
    counts = saved["counts"] if saved else np.zeros((starts[-1] - known, starts[-1]), np.int32)
    tables = state_tables(con, 0)
    # Negatives come first in every table, in one order.
    negatives = scalar(con, "SELECT count(*) FROM stored_pair WHERE part = 0 AND label = 0")
    at_once = ROW_GROUP * int(np.clip(memory_share(0.1) * 8 // (ROW_GROUP * starts[-1]), 1, 8))
    chunks = spans(negatives, at_once, int(saved["done"]) if saved else 0)
    for rows in track(chunks, "Measuring redundancy", len(chunks)):
        bits = np.empty((starts[-1], -(-(rows.stop - rows.start) // 512) * 8), np.uint64)
        for table, datasets in tables.items():
            names = ", ".join(f"d{d}" for d in datasets)
            states = arrays(con, f"SELECT {names} FROM {table} WHERE pair >= ? AND pair < ?", rows.start, rows.stop)
            places = [place[d] for d in datasets]
            packed = ordered_map(lambda job: bit_rows(*job), zip(states, bins[places], strict=True))
            for at, found in zip(places, packed, strict=True):
                bits[starts[at] : starts[at + 1]] = found
        add_joint_counts(bits, counts)
        if checkpoint and checkpoint.due():
            checkpoint.save(counts=counts, done=rows.stop)

    owner = np.repeat(np.arange(len(ids)), bins)
    state = np.arange(starts[-1]) - starts[owner] + 1
    for some in spans(len(ids), 16, int(done.sum())):
        i, j = np.nonzero(owner[starts[some.start] : starts[some.stop], None] >= owner)
        i += starts[some.start]
        joint = {
            "dataset_id": ids[owner[i]],
            "other_dataset_id": ids[owner[j]],
            "state": state[i],
            "other_state": state[j],
        }
        with visible_as_table(con, "joint", joint | {"n": np.where(j <= i, counts[i - known, j], 0)}) as name:
            run(con, "mutual_information", "INSERT INTO mutual_information", joint=name)
    if checkpoint:
        checkpoint.clear()
