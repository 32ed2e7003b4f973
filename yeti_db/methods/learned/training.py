"""Fitting the model: each gene's predicted function, each dataset's table, and the calibration."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.binning import Evidence
from yeti_db.arrays.calibration import calibrate, fit_logistic
from yeti_db.arrays.features import sparse_components
from yeti_db.arrays.learned import weighted_products
from yeti_db.arrays.likeness import GeneFeatures, as_membership, rounded, unit_rows
from yeti_db.arrays.logistic import fit_tables
from yeti_db.arrays.numbering import places
from yeti_db.arrays.pair_sums import Likeness, PairEvidence
from yeti_db.arrays.ridge import KernelRidge
from yeti_db.arrays.stored_sums import STEPS
from yeti_db.compendium.datasets import load_evidence
from yeti_db.compendium.discretize import pair_states
from yeti_db.methods.learned.descriptions import load_features
from yeti_db.methods.learned.rows import network_keys
from yeti_db.methods.learned.terms import COVERAGE, FUNCTION, PARTNERS, PROCESSES, SETS
from yeti_db.methods.learned.weights import calibration_columns
from yeti_db.parallel import spans
from yeti_db.progress import track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert, insert_row, list_column, run, scalar

_MIX = {PARTNERS: (0.95, 0.01), SETS: (0.6, 0.03), FUNCTION: (11.0, 0.0), PROCESSES: (1.4, 0.0)}
"""The coefficient and scale of each term beside the datasets' tables. A fit to the gold standard would give the
processes far more, and so make the core of its process every gene's best partners."""
_FEWEST_KNOWN, _MOST_KNOWN, _FOLDS = 5000, 8000, 5
_FINE_SIZES, _FUNCTION_COLUMNS = (8, 300), 256
_SPECIFIC, _FEWEST_SPECIFIC = 50, 1000
"""Tables are fitted to pairs that share a term of at most 50 genes, if there are a thousand such pairs."""
_TABLE_PENALTY, _TABLE_ROUNDS = 30.0, 40
_CALIBRATION_PAIRS, _FEWEST_IN_FOLDS, _LEAST_TRUST = 150_000, 50, 0.1

type Pairs = tuple[Array, Array, Array]


def _members(con: Connection, query: str, keys: Array, columns: int = 0) -> sparse.csr_array:
    """Turn a query's set numbers and gene keys into a genes x sets matrix."""
    sets, members = arrays(con, query)
    rows = places(keys, members)
    cells = np.ones((rows >= 0).sum(), np.float32), (rows[rows >= 0], sets[rows >= 0])
    return sparse.csr_array(cells, shape=(len(keys), max(columns, sets.max(initial=-1) + 1)))


def _known_genes(contexts: sparse.csr_array, terms: sparse.csr_array) -> Array:
    """Choose the genes to learn from: those of the contexts, and if they are few, other annotated ones too."""
    in_context = contexts.sum(axis=1) > 0
    shuffled = np.random.default_rng(0).permutation(len(in_context))
    first, others = shuffled[in_context[shuffled]], shuffled[(~in_context & (terms.sum(axis=1) > 0))[shuffled]]
    if len(first) > _FEWEST_KNOWN / 2:
        return np.sort(first[:_MOST_KNOWN])
    return np.sort(np.append(first, others)[:_FEWEST_KNOWN])


def _predictions(
    features: GeneFeatures, known: Array, contexts: sparse.csr_array, terms: sparse.csr_array, folds: Array
) -> list[tuple[Array, Array]]:
    """Predict each gene's contexts and its profile of fine terms: without itself, and then without its fold."""
    sizes = terms.sum(axis=0)
    fine = terms[:, (sizes >= _FINE_SIZES[0]) & (sizes <= _FINE_SIZES[1])]
    fine = fine if fine.shape[1] >= contexts.shape[1] else sparse.hstack([fine, contexts], format="csr")
    fine = sparse.csr_array(fine[known] @ sparse.diags_array(fine.sum(axis=0).clip(1) ** -0.5))
    labels = np.hstack([contexts[known].toarray(), sparse_components(fine, _FUNCTION_COLUMNS)[0]])
    described = features.overall.any(axis=1, keepdims=True)  # or all genes without evidence would look alike
    return [
        (as_membership(found[:, : contexts.shape[1]]), rounded(unit_rows(found[:, contexts.shape[1] :] * described)))
        for found in KernelRidge(features, known).predict(labels, folds[known])
    ]


def _standard_sample(con: Connection, keys: Array, most: int) -> Pairs:
    """Draw about `most` gold-standard pairs of each label, or all if that is 0."""
    a, b, labels = run(con, "standard_sample", most=most or 2**40).fetchnumpy().values()
    return places(keys, np.asarray(a)), places(keys, np.asarray(b)), np.asarray(labels, float)


def _specific_pairs(known: Array, terms: sparse.csr_array, most: int) -> Pairs:
    """Draw up to `most` pairs of known genes that share a small term, and about as many that do not."""
    small = terms[:, terms.sum(axis=0) <= _SPECIFIC][known]
    shared, random, n = sparse.triu(small @ small.T, 1).tocoo(), np.random.default_rng(0), len(known)
    related = np.sort(shared.row.astype(np.int64) * n + shared.col)
    drawn = random.choice(n * n, min(2 * most or n * n, n * n), replace=False)
    unrelated = np.setdiff1d(drawn[drawn // n < drawn % n], related)
    cells = np.sort(np.append(random.permutation(related)[: most or None], unrelated))
    return known[cells // n].astype(np.int32), known[cells % n].astype(np.int32), np.isin(cells, related) * 1.0


def _dataset_tables(datasets: list[Evidence], pairs: Pairs) -> list[Array]:
    """Fit all datasets' tables together, so that no evidence counts twice. They are in steps, and 0 for state 0."""
    a, b, labels = pairs
    states = np.empty((len(a), len(datasets)), np.uint8)
    for some in track(batches := spans(len(datasets), 48), "Binning training pairs", len(batches)):
        states[:, some] = np.column_stack(pair_states(datasets[some], a, b))
    start = np.zeros((len(datasets), max(dataset.bins for dataset in datasets) + 1))
    fitted, _ = fit_tables(states, labels, start, _TABLE_PENALTY, _TABLE_ROUNDS)
    steps = np.rint(STEPS * (fitted - fitted[:, :1])).astype(np.int32)
    return [table[: dataset.bins + 1] for table, dataset in zip(steps, datasets, strict=True)]


def _calibration_sample(con: Connection, keys: Array, folds: Array) -> tuple[Pairs, Array]:
    """Return gold-standard pairs within folds, and how many pairs of the standard each of them stands for."""
    pairs = a, b, labels = _standard_sample(con, keys, _FOLDS * _CALIBRATION_PAIRS)
    within = folds[a] == folds[b]
    if min(labels[within].sum(), (1 - labels[within]).sum()) >= _FEWEST_IN_FOLDS:
        pairs = a[within], b[within], labels[within]
    counted = "SELECT count_if(label = 0), count_if(label = 1) FROM stored_pair WHERE part = 0"
    totals, labels = np.array(con.execute(counted).fetchone(), float), pairs[2].astype(int)
    return pairs, totals[labels] / np.bincount(labels)[labels]


def _store_tables(con: Connection, method: str, ids: Array, tables: list[Array]) -> None:
    cells = {
        "dataset_id": np.repeat(ids, [len(table) for table in tables]),
        "state": np.concatenate([np.arange(len(table)) for table in tables]),
        "log_ratio": np.concatenate(tables) / STEPS,
    }
    insert(con, "log_ratio", cells, method=method, context_id=0)


def _table_sums(datasets: list[Evidence], tables: list[Array], pairs: Pairs, counts: Array) -> tuple[Array, Array]:
    """Return the pairs' sums of entries in steps, and each dataset's mean entry among the pairs that it covers."""
    sums, typical = np.zeros(len(counts), np.int32), []
    for some in spans(len(datasets), 48):
        for states, table in zip(pair_states(datasets[some], *pairs[:2]), tables[some], strict=True):
            sums += table[states]
            typical.append(np.sum(counts * table[states]) / max(counts[states > 0].sum(), 1) / STEPS)
    return sums, np.array(typical)


def bytes_to_fit(con: Connection, most: int) -> float:
    """Estimate what `fit` holds at once: the genes' rows, and the kernel matrix or else the training pairs' states."""
    genes, datasets, pairs = (
        scalar(con, f"SELECT count(*) FROM {rows}")
        for rows in ("network_gene", "dataset", "stored_pair WHERE part = 0")
    )
    known = np.clip(scalar(con, "SELECT count(DISTINCT gene_key) FROM context_gene"), _FEWEST_KNOWN / 2, _MOST_KNOWN)
    contexts, training = scalar(con, "SELECT count(*) FROM context"), min(2 * most or pairs, pairs)
    return float(genes * (4000 + 16 * contexts) + max(4 * min(known, genes) ** 2, training * (datasets + 60)))


def fit(con: Connection, method: str, most: int) -> None:
    """Fill the tables of the model from the annotations and the gold standard, with `most` pairs of each label."""
    keys, count = network_keys(con), scalar(con, "SELECT count(*) FROM context")
    contexts = _members(con, "SELECT context_id - 1, gene_key FROM context_gene", keys, count)
    terms = _members(
        con,
        "SELECT dense_rank() OVER (ORDER BY term) - 1, gene_key FROM (SELECT DISTINCT term, gene_key "
        "FROM term_gene JOIN term USING (input_id, term) WHERE namespace != 'molecular_function')",
        keys,
    )
    known = _known_genes(contexts, terms)
    examples, features = _specific_pairs(known, terms, most), load_features(con, keys)
    folds = np.random.default_rng(1).permutation(len(keys)) % _FOLDS
    for _ in track([0], "Predicting gene function", 1):
        (membership, function), (held_membership, held_function) = _predictions(features, known, contexts, terms, folds)
    lists = {"membership": membership, "function_profile": function, "held_out_membership": held_membership}
    insert(con, "gene_model", {"gene_key": keys} | {name: list_column(values) for name, values in lists.items()})

    ids, names = arrays(con, "SELECT dataset_id, name FROM dataset ORDER BY name")
    datasets = load_evidence(con, ids.tolist(), keys)
    too_few = min(examples[2].sum(), (1 - examples[2]).sum()) < min(_FEWEST_SPECIFIC, most / 2 or np.inf)
    if too_few or scalar(con, "SELECT count(*) FROM custom_pair"):
        examples = _standard_sample(con, keys, most)
    tables = _dataset_tables(datasets, examples)
    _store_tables(con, method, ids, tables)

    pairs, represented = _calibration_sample(con, keys, folds)
    (a, b, labels), (sums, typical) = pairs, _table_sums(datasets, tables, pairs, represented)
    rows: dict[str, Array | sparse.csr_array] = {
        PARTNERS: features.partners,
        SETS: features.sets,
        FUNCTION: held_function,
    }
    likenesses = [Likeness(name, values, *_MIX[name]) for name, values in rows.items()]
    shared = np.log(weighted_products(held_membership, np.ones(count), a, b))
    # The other terms count less if the gold standard follows the tables more than it follows them.
    others = PairEvidence([], [], likenesses).pairs(a, b) / STEPS + _MIX[PROCESSES][0] * shared
    counts = represented * len(a) / represented.sum()
    _, slopes = fit_logistic(np.column_stack([sums / STEPS, others]), labels, counts, np.eye(2), 1e-3)
    trust = float(np.clip(slopes[1] / slopes[0], _LEAST_TRUST, 1))
    likenesses = [replace(likeness, coefficient=trust * likeness.coefficient) for likeness in likenesses]
    steps = {likeness.name: likeness.steps(likeness.cosines(a, b)) for likeness in likenesses}
    scores = {COVERAGE: sums / STEPS, PROCESSES: trust * _MIX[PROCESSES][0] * shared}
    scores |= {name: values / STEPS for name, values in steps.items()}

    for name, (coefficient, scale) in _MIX.items():
        insert_row(con, "model_term", name=name, coefficient=trust * coefficient, scale=scale)
    means = [np.average(values, weights=represented) for values in scores.values()]
    insert(con, "typical_score", {"name": [*names, *scores], "score": np.append(typical, means)})
    sample = {"gene_a": keys[a], "gene_b": keys[b], "label": labels, "represented": represented}
    insert(con, "calibration_pair", sample | {"steps": sums + sum(steps.values())})
    line = calibration_columns(calibrate(np.sum(list(scores.values()), axis=0), labels, represented))
    insert_row(con, "generic_calibration", base_rate=np.average(labels, weights=represented), **line)
