"""Kernel ridge regression on the likeness of genes, in which no gene is predicted from its own value."""

import numpy as np
from scipy import linalg

from yeti_db.arrays import Array
from yeti_db.arrays.likeness import GeneFeatures
from yeti_db.parallel import ordered_map, serial_blas, spans

PENALTY = 1.5
_BLOCK = 1024


class KernelRidge:
    """Predicts any values of all genes from those of the genes numbered `known`.

    With G the inverse of (the known genes' likeness + penalty x I) and c = G y, a gene that is not known gets its
    likeness to the known ones times c. Known genes S get y[S] - G[S, S]^-1 c[S], which is exactly what a fit
    without them would give them (Rifkin and Lippert 2007). It holds 4 bytes for each two known genes.
    """

    def __init__(self, features: GeneFeatures, known: Array, penalty: float = PENALTY) -> None:
        self.features, self.known = features, known
        likeness = np.zeros((len(known), len(known)), np.float32)

        def fill(rows: slice) -> None:
            likeness[rows, rows.start :] = features.likeness(known[rows], known[rows.start :])

        list(ordered_map(fill, spans(len(known), _BLOCK)))
        likeness[np.diag_indices(len(known))] += penalty
        with serial_blas():
            factor = linalg.cholesky(likeness.T, lower=True, overwrite_a=True, check_finite=False)
            self._inverse = linalg.lapack.spotri(factor, lower=True, overwrite_c=True)[0]  # its lower triangle

    def predict(self, values: Array, folds: Array | None = None) -> tuple[Array, Array]:
        """Predict every gene from the known genes x columns `values`, twice.

        The first result leaves out only the gene itself. In the second, each known gene is predicted without all
        genes of its fold, so two genes of one fold know nothing of each other's values.
        """
        values = values.astype(np.float32)
        with serial_blas():
            coefficients = np.ascontiguousarray(linalg.blas.ssymm(1, self._inverse, values, lower=True))
        found = np.empty((len(self.features.overall), values.shape[1]), np.float32)
        found[self.known] = values - coefficients / self._inverse.diagonal()[:, None]
        others = np.setdiff1d(np.arange(len(found)), self.known)

        def fill(rows: slice) -> None:
            found[others[rows]] = self.features.likeness(others[rows], self.known) @ coefficients

        list(ordered_map(fill, spans(len(others), _BLOCK)))
        if folds is None:
            return found, found
        without_fold = found.copy()
        with serial_blas():
            for inside in (np.flatnonzero(folds == fold) for fold in np.unique(folds)):
                factor = linalg.cho_factor(self._inverse[np.ix_(inside, inside)], lower=True)
                without_fold[self.known[inside]] = values[inside] - linalg.cho_solve(factor, coefficients[inside])
        return found, without_fold
