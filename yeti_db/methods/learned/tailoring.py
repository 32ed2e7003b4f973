"""Tailoring the model to a study, or to any score for each gene."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from yeti_db.arrays import Array, relevance
from yeti_db.arrays.activity import HALVES, STABLE, Measured, process_scores, standing_out
from yeti_db.arrays.calibration import calibrate
from yeti_db.arrays.correlation import on_grid
from yeti_db.arrays.features import leading_components
from yeti_db.arrays.learned import Emphasis, LearnedScorer
from yeti_db.arrays.numbering import places
from yeti_db.arrays.stored_sums import StoredSums
from yeti_db.compendium.datasets import context_members
from yeti_db.errors import InputError
from yeti_db.methods.base import Tailoring
from yeti_db.methods.learned import contrasts
from yeti_db.methods.learned.rows import network_keys
from yeti_db.methods.learned.weights import UnsavedTailoring, calibration_columns, load_membership, process_coefficient
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert, insert_row, list_column, scalar
from yeti_db.studies.changed_sets import tally
from yeti_db.studies.contrast import Contrast
from yeti_db.studies.findings import FDR
from yeti_db.studies.study import Study

_MOST_PROCESSES, _PROCESS_BONUS = 80, 0.3
_HIGHEST_OFF = -1.0
"""The most relevance that a gene can have if it is off."""
_COEXPRESSION, _HALF_SAMPLES, _PROFILE_COLUMNS = 1.5, 15, 128
_FEWEST_PAIRS = 200
_TISSUE_BAR = 3.7
"""The z-score from which a process stands out in a tissue. Chance gives it to one process in 10,000."""


@dataclass
class GeneScores:
    """What tailors a network: a `relevance` on the scale of normal scores for each of `keys`.

    It may come from prominence, from a contrast's t or from a tissue's profile. A gene that is not `expressed`
    stays out of the network's edges, and one that is not listed counts as not measured.
    """

    keys: Array
    relevance: Array
    expressed: Array
    activity: Array | None = None
    """Each context's activity as a z-score, where that does not follow from `relevance` alone."""


@dataclass
class Processes:
    """The contexts that `sources` lists, numbered from 0, with their columns of `network_source`.

    A context's weight is raised by its `coefficient`, which is on the scale of a z-score.
    """

    selected: Array
    columns: dict[str, Any]


@dataclass
class LearnedTailoring(UnsavedTailoring):
    """A tailoring that can be saved. `own_terms` is the part of the genes' terms that owes nothing to the contexts."""

    relevance: Array
    own_terms: Array
    tailor: Tailor

    def with_random_contexts(self, contexts: int, random: np.random.Generator) -> Tailoring:
        shuffled = replace(self.emphasis, context_weights=random.permutation(self.emphasis.context_weights))
        return replace(self, emphasis=self.tailor.completed(shuffled, self.keys, self.own_terms, self.expressed))

    def save(self, con: Connection, network_id: int) -> None:
        emphasis = self.emphasis
        whole = {"context_weights": emphasis.context_weights.tolist(), "coexpression": emphasis.coexpression}
        insert_row(con, "tailoring", network_id=network_id, **whole, **calibration_columns(emphasis.calibration))
        profiled = emphasis.profiles.any(axis=1)
        rows = {
            "gene_key": self.keys,
            "expressed": pa.array(self.expressed > 0, mask=self.expressed < 0),
            "relevance": self.relevance,
            "term": emphasis.gene_terms,
            "profile": list_column(emphasis.profiles).take(pa.array(np.arange(len(profiled)), mask=~profiled)),
        }
        insert(con, "tailored_gene", rows, network_id=network_id)


class Tailor:
    """Tailors one build. Call it with a study, or give `to_scores` any score for each gene."""

    def __init__(self, con: Connection) -> None:
        self.keys, self.contexts = network_keys(con), context_members(con)
        self.membership = load_membership(con, self.keys)
        self.base_rate = scalar(con, "SELECT base_rate FROM generic_calibration")
        a, b, self.labels, self.represented, self.steps = arrays(
            con, "SELECT gene_a, gene_b, label::DOUBLE, represented, steps FROM calibration_pair ORDER BY 1, 2"
        )
        self.sampled = np.union1d(a, b)
        self.a, self.b = places(self.sampled, a), places(self.sampled, b)
        self.held_out = load_membership(con, self.sampled, "held_out_membership")
        self.coefficient = process_coefficient(con)
        (self.usual_scores,) = arrays(con, "SELECT score FROM usual_process ORDER BY context_id")
        self.usual_level, self.usual_variability = arrays(
            con,
            "SELECT coalesce(level, 'NaN') AS level, coalesce(variability, 'NaN') AS variability "
            "FROM gene LEFT JOIN usual_gene USING (gene_key) ORDER BY gene_key",
        )
        self.unmeasured_relevance = relevance.unmeasured_relevance(self.usual_level)

    def __call__(self, study: Study) -> Tailoring:
        """Tailor by which genes are prominent in the study, and by the processes whose genes vary together."""
        if study.tissue:
            return self.to_tissue(GeneScores(study.keys, study.tissue.relevance, study.tissue.expressed), study)
        data, expressed = study.measured, study.expressed(self.usual_level)
        usual = self.usual_level[data.keys], self.usual_variability[data.keys]
        scores = GeneScores(data.keys, relevance.prominence(data.level, data.variability, *usual), expressed)
        if study.contrast:
            return self._to_contrast(study, study.contrast, scores)
        processes, scored = self.varying_together(data, expressed)
        found = self.to_scores(scores, processes, study)
        found.summary["scored"] = scored
        return found

    def to_tissue(self, scores: GeneScores, study: Study) -> Tailoring:
        """Tailor by one profile. The processes that stand out are those whose annotated genes score highest."""
        measured = [scores.relevance[np.isin(scores.keys, members)] for members in self.contexts]
        annotated = scores.relevance[np.isin(scores.keys, np.concatenate(self.contexts))]
        middle = annotated.mean() if len(annotated) else 0
        z = np.array([(some - middle).sum() / np.sqrt(max(len(some), 1)) for some in measured])
        chosen = np.sort(np.argsort(-z, kind="stable")[: min(_MOST_PROCESSES, (z >= _TISSUE_BAR).sum())])
        found = self.to_scores(scores, Processes(chosen, {"coefficient": z[chosen], "standardized": z[chosen]}))
        found.summary |= {"scored": sum(len(some) > 0 for some in measured), "tissue": study.samples.index[0]}
        return found

    def _to_contrast(self, study: Study, contrast: Contrast, prominent: GeneScores) -> Tailoring:
        """Tailor by the genes and processes that change in either direction, or by prominence alone if none does."""
        tests = contrasts.changed_processes(contrast, self.contexts, self.keys, self.membership)
        activity = contrasts.activity(contrast, self.keys, self.membership)
        listed = contrasts.listed(tests, activity, _MOST_PROCESSES)
        changed, scores = listed[listed.fdr <= FDR], prominent
        if differs := bool(len(changed) or (contrast.genes.fdr <= FDR).any()):
            changes = contrasts.gene_scores(contrast, study.keys, prominent.relevance, prominent.expressed)
            scores = GeneScores(study.keys, *changes, activity)
        raised = Processes(changed.index.to_numpy(), {"coefficient": changed.coefficient.to_numpy()})
        found = self.to_scores(scores, raised, study)
        found.selected = listed.index.to_numpy()
        found.sources = {name: listed[name].to_numpy() for name in listed.columns}
        found.sources["weight"] = found.emphasis.context_weights[found.selected]
        found.summary |= tally(tests) | {"scored": len(tests), "contrasted": differs}
        return found

    def varying_together(self, data: Measured, expressed: Array) -> tuple[Processes, int]:
        """Select the processes whose expressed genes vary together beyond chance, and count those with a score."""
        if max(np.isin(members, data.keys).sum() for members in self.contexts) < 5:
            raise InputError("No process has five genes in this dataset. Give the whole expression matrix.")
        kept = Measured(*(values[expressed] for values in (data.keys, data.profiles, data.level, data.variability)))
        score, stability = standing_out(process_scores(kept, self.contexts, HALVES), self.usual_scores)
        stable = np.flatnonzero(stability >= STABLE)
        chosen = np.sort(stable[np.argsort(-score[stable], kind="stable")[:_MOST_PROCESSES]])
        columns = {"coefficient": score[chosen], "standardized": score[chosen], "stability": stability[chosen]}
        return Processes(chosen, columns), int(np.isfinite(score).sum())

    def to_scores(self, scores: GeneScores, processes: Processes, study: Study | None = None) -> LearnedTailoring:
        """Weigh the contexts and the genes by `scores`, as far as those have to do with function.

        A `study` adds its co-expression, and its genes that were zero throughout count as off.
        """
        silent = np.setdiff1d(study.silent, scores.keys) if study else np.empty(0, int)
        keys = np.unique(np.concatenate([self.keys, scores.keys, silent]))
        expressed, relevant = np.full(len(keys), -1), self.unmeasured_relevance[keys]
        expressed[places(keys, silent)] = 0
        expressed[rows := places(keys, scores.keys)], relevant[rows] = scores.expressed, scores.relevance
        modelled = places(self.keys, scores.keys)
        activity = relevance.context_activity(self.membership[modelled[modelled >= 0]], scores.relevance[modelled >= 0])
        if scores.activity is not None:
            activity = scores.activity
        relevant[expressed == 0] = np.minimum(relevant[expressed == 0], _HIGHEST_OFF)

        strength, bonus = relevance.signal_strength(activity), np.zeros(len(activity))
        bonus[processes.selected] = _PROCESS_BONUS * np.log1p(np.abs(processes.columns["coefficient"]))
        weights = relevance.context_weights(activity, strength, bonus)
        emphasis, reliable = Emphasis(weights, np.empty(0), np.zeros((len(keys), 1), np.float32), 0.0), 0.0
        if study:
            emphasis, reliable = self._with_coexpression(emphasis, study.measured, keys, expressed)
        own_terms = strength * relevance.OWN_SCORE * relevant
        summary = {"reliability": reliable, "strength": strength, "base_rate": self.base_rate}
        summary |= {"expressed": int((expressed > 0).sum()), "off": int((expressed == 0).sum())}
        emphasis = self.completed(emphasis, keys, own_terms, expressed)
        sources = processes.columns | {"weight": weights[processes.selected]}
        return LearnedTailoring(
            processes.selected, sources, summary, keys, expressed, emphasis, relevant, own_terms, self
        )

    def _with_coexpression(
        self, emphasis: Emphasis, data: Measured, keys: Array, expressed: Array
    ) -> tuple[Emphasis, float]:
        """Add the expressed genes' profiles, which count as far as they agree with the gold standard."""
        reliable = relevance.reliability(data, self.sampled[self.a], self.sampled[self.b], self.labels > 0)
        own, samples = data.profiles, data.profiles.shape[1]
        if samples > _PROFILE_COLUMNS:
            own = on_grid(leading_components(own, _PROFILE_COLUMNS)[0])
        profiles = np.zeros((len(keys), own.shape[1]), np.float32)
        profiles[places(keys, data.keys)] = own
        profiles[expressed < 1] = 0
        coefficient = _COEXPRESSION * reliable * samples / (samples + _HALF_SAMPLES)
        return replace(emphasis, profiles=profiles, coexpression=coefficient), reliable

    def completed(self, emphasis: Emphasis, keys: Array, own_terms: Array, expressed: Array) -> Emphasis:
        """Add the genes' terms to an emphasis, and calibrate it on the gold-standard pairs that can be edges."""
        terms, rows = own_terms.copy(), places(keys, self.sampled)
        terms[places(keys, self.keys)] += relevance.process_terms(self.membership, emphasis.context_weights)
        held_terms = own_terms[rows] + relevance.process_terms(self.held_out, emphasis.context_weights)
        held = replace(emphasis, gene_terms=held_terms, profiles=emphasis.profiles[rows])
        used = (expressed[rows][self.a] != 0) & (expressed[rows][self.b] != 0)
        if min(self.labels[used].sum(), (1 - self.labels[used]).sum()) < _FEWEST_PAIRS:
            used[:] = True
        scorer = LearnedScorer(StoredSums.none(), self.held_out, self.coefficient, held)
        scores = scorer.scores(self.a[used], self.b[used], self.steps[used], held)
        line = calibrate(scores, self.labels[used], self.represented[used])
        return replace(emphasis, gene_terms=terms, calibration=line)
