"""From a question and the samples' labels to a design matrix, or to the reason why there is none."""

import re
import warnings
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.ingest.report import listing
from yeti_db.studies.labels import DONOR_TITLE, Label, Labels, plain_title
from yeti_db.studies.question import Part, Question, parse_contrast

_FEW_DONORS, _FEW_DF = 4, 2
_COLUMN = r"`[^`]+`|[^\W\d][\w.]*"
_TERM = re.compile(
    rf"(?P<function>C|I|log|log2|log10|poly|bs|cr)\(\s*(?P<argument>{_COLUMN})\s*"
    rf"(?P<options>(,\s*((df|degree)\s*=\s*)?\d\d?\s*)*)\)|(?P<column>{_COLUMN})(?![\w.]|\s*\()|[\s+*:/()01-]"
)


@dataclass
class Design:
    """A linear model of the samples at `positions`, whose last coefficient is the contrast.

    `cautions` say what the P values can and cannot mean.
    """

    positions: Array
    matrix: Array
    description: str
    cautions: list[str] = field(default_factory=list)


class _Model:
    """A formula and the columns that it uses. They go by names such as `v0`, so that no user's text is evaluated."""

    def __init__(self, parts: list[Part], labels: Labels) -> None:
        self.parts, self.labels = parts, labels
        self.columns = {f"v{i}": part.label for i, part in enumerate(parts)}
        self.amounts = {f"v{i}" for i, part in enumerate(parts) if not part.levels}
        self.formula = "*".join(self.columns)

    def variable(self, title: str, *, amounts: bool | None = None) -> str:
        """Return the name of a column in the formula. Unless `amounts` says how to read it, its values decide."""
        label = self.labels.require(title.strip("`"))
        name = next((name for name, known in self.columns.items() if known.title == label.title), None)
        if name is None:
            name = f"v{len(self.columns)}"
            self.columns[name] = label.with_one_spelling()
            amounts = label.holds_amounts() if amounts is None else amounts
        if amounts:
            if label.words:
                raise InputError(f"The column {label.title!r} must hold numbers, but has {listing(label.words, 3)}.")
            self.amounts.add(name)
        return name

    def add_covariates(self, titles: tuple[str, ...]) -> None:
        for title in titles:
            if int((name := self.variable(title))[1:]) < len(self.parts):
                raise InputError(f"The column {title!r} is in the contrast, so it cannot be a covariate too.")
            self.formula += f" + {name}"

    def use_formula(self, typed: str) -> None:
        rest, self.formula = typed.strip().removeprefix("~"), ""
        while rest:
            if not (term := _TERM.match(rest)):
                raise InputError(
                    f"The formula cannot be read from {rest[:30]!r} on. It may hold columns, + * : / and brackets, "
                    "and C(), I(), log(), poly(), bs() or cr() of a column."
                )
            if function := term["function"]:
                name = self.variable(term["argument"], amounts=function != "C")
                self.formula += f"{function}({name}{term['options']})"
            else:
                self.formula += self.variable(term["column"]) if term["column"] else term[0]
            rest = rest[term.end() :]
        for i, part in enumerate(self.parts):
            if not re.search(rf"\bv{i}\b", self.formula):
                raise InputError(f"The formula lacks {part.label.title!r}, which the contrast compares.")

    def data(self) -> pd.DataFrame:
        """Return each sample's value of each variable, with gaps."""
        return pd.DataFrame(
            {name: label.numbers if name in self.amounts else label.cells for name, label in self.columns.items()}
        )

    def settings(self) -> list[list[tuple[Any, int]]]:
        """List, for each part, the values that it sets its variable to, with their signs in the contrast."""
        found: list[list[tuple[Any, int]]] = []
        for i, part in enumerate(self.parts):
            values: list[Any] = list(part.levels)
            if f"v{i}" in self.amounts:
                values = [part.label.numbers[part.label.cells == level].iloc[0] for level in values]
            found.append(list(zip(values, (1, -1), strict=False)))
        return found


def _matrix_and_contrast(formula: str, data: pd.DataFrame, model: _Model) -> tuple[Array, Array]:
    """Return the design matrix, and the combination of its coefficients that the contrast asks for.

    That is the model's prediction with all samples set to the case, less that with all set to the control, averaged
    over the samples. So it does not depend on how categories are coded. A slope is taken across the trait's range.
    """
    from formulaic import model_matrix
    from formulaic.errors import FormulaicError

    settings: list[list[tuple[Any, float]]] = []
    for i, own in enumerate(model.settings()):
        if not own:
            low, high = data[f"v{i}"].min(), data[f"v{i}"].max()
        settings.append([*own] or [(high, 1 / (high - low)), (low, -1 / (high - low))])
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            matrix = model_matrix(formula, data, context={}, na_action="ignore")
            contrast = np.zeros(matrix.shape[1])
            for corner in product(*settings):
                changed = data.assign(**{f"v{i}": value for i, (value, _) in enumerate(corner)})
                predicted = matrix.model_spec.get_model_matrix(changed).to_numpy(float).mean(axis=0)
                contrast += np.prod([sign for _, sign in corner]) * predicted
    except (FormulaicError, ValueError) as error:
        said = re.sub(r"\bv\d+\b", lambda name: model.columns[name[0]].title, str(error).splitlines()[0])
        raise InputError(f"The formula cannot be used: {said}") from None
    if not np.isfinite(values := matrix.to_numpy(float)).all():
        raise InputError("The formula gives values that are not finite, such as the logarithm of 0.")
    scale = np.abs(values).max(axis=0, initial=0)
    scale[scale == 0] = 1
    return values / scale, contrast / scale


def _with_contrast_last(matrix: Array, contrast: Array) -> Array | None:
    """Rewrite a model at full rank, with the contrast as its last coefficient. Return None if it has no estimate."""
    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    rank = int((singular > 1e-9 * singular[0]).sum())
    along = right[:rank] @ contrast
    if np.linalg.norm(contrast - along @ right[:rank]) > 1e-6 * np.linalg.norm(contrast):
        return None
    weights = along / singular[:rank]
    return np.asarray(
        left[:, :rank] @ np.column_stack([linalg.null_space(weights[None]), weights / (weights @ weights)])
    )


def _confounded(data: pd.DataFrame, model: _Model) -> InputError:
    """Name the columns that alone, or else together, leave the contrast without an estimate."""
    compared, others = list(model.columns)[: len(model.parts)], list(model.columns)[len(model.parts) :]
    alone = [
        name
        for name in others
        if _with_contrast_last(*_matrix_and_contrast(f"{'*'.join(compared)} + {name}", data, model)) is None
    ]
    titles = " and ".join(repr(model.columns[name].title) for name in alone or others or compared)
    return InputError(
        f"The contrast is confounded with {titles}: the samples cannot tell their effects apart, as when each batch "
        "or donor lies in one group only. Leave that out of the model, and read the result as the sum of both."
    )


def _group_sizes(data: pd.DataFrame, model: _Model) -> list[int]:
    """Count the samples in each group that is compared, and refuse groups that are too small."""
    settings, sizes = model.settings(), []
    grouping = [i for i, own in enumerate(settings) if own]
    for corner in product(*(range(len(settings[i])) for i in grouping)):
        members, names = data, []
        for i, j in zip(grouping, corner, strict=True):
            members = members[members[f"v{i}"] == settings[i][j][0]]
            names.append(f"{model.parts[i].label.title} {model.parts[i].levels[j]!r}")
        if len(members) < 2 and not any(f"v{i}" in model.amounts for i in grouping):
            has = f"only one sample ({members.index[0]})" if len(members) else "no sample with all its labels"
            raise InputError(f"The group with {' and '.join(names)} has {has}. A contrast needs two in each group.")
        sizes.append(len(members))
    for i in set(range(len(settings))) - set(grouping):
        if data[f"v{i}"].nunique() < 2:
            raise InputError(f"The column {model.parts[i].label.title!r} is the same in all samples, so has no slope.")
    return sizes


def _donor_cautions(labels: Labels, model: _Model, samples: pd.Index[str]) -> list[str]:
    """Say what follows if several samples come from one donor."""
    modelled = {label.title for label in model.columns.values()}
    donors: list[Label] = [
        label for label in labels.columns.values() if DONOR_TITLE.fullmatch(plain_title(label.title))
    ]
    for label in sorted(donors, key=lambda label: label.title not in modelled)[:1]:
        cells = label.cells[samples].dropna()
        if (count := cells.nunique()) == len(cells):
            break
        shared = f"The {len(cells)} samples come from {count} donor{'s' * (count > 1)} (the column {label.title!r})"
        if count <= _FEW_DONORS:
            return [
                f"{shared}, too few independent donors to speak for others. The P values say whether the "
                "difference is consistent within these donors, and not whether it holds in the population."
            ]
        if label.title not in modelled:
            return [
                f"{shared}, but count as independent, so the P values may mislead. If each donor is in both groups, "
                f"add --covariates {label.title}. Otherwise sum or average each donor's samples first."
            ]
    return []


def _description(model: _Model, question: Question, data: pd.DataFrame, sizes: list[int]) -> str:
    said = ", by ".join(map(str, model.parts)).replace("by within", "within")
    said += f" ({' and '.join(map(str, sizes))} samples)"
    others = [
        f"{label.title} ({'a number' if name in model.amounts else f'{data[name].nunique()} categories'})"
        for name, label in list(model.columns.items())[len(model.parts) :]
    ]
    said += f", in the model {question.formula.strip()}" if question.formula else ""
    return said + (f", adjusted for {', '.join(others)}" if others else "")


def make_design(question: Question, samples: pd.DataFrame) -> tuple[Design, list[str]]:
    """Build the design that answers a question, and return it with notes on how the labels were read."""
    labels = Labels(samples)
    model = _Model(parse_contrast(str(question.contrast), labels), labels)
    if question.formula is None:
        model.add_covariates(question.covariates)
    else:
        model.use_formula(question.formula)
    data, notes = model.data(), []
    for name, label in model.columns.items():
        if respelled := sorted(set(labels.columns[label.title].levels) - set(label.levels)):
            notes.append(f"in {label.title!r}, other spellings of a level were read as it: {listing(respelled)}.")
        if len(lacking := data.index[data[name].isna()]):
            notes.append(f"samples without {label.title!r} are left out of the contrast: {listing(list(lacking))}.")
    for part in model.parts:
        if len(part.levels) == 2 and (others := [level for level in part.label.levels if level not in part.levels]):
            notes.append(
                f"samples whose {part.label.title!r} is {listing(others)} are in neither group that is compared."
            )
    positions = np.flatnonzero(data.notna().all(axis=1))
    data = data.iloc[positions]
    sizes = _group_sizes(data, model)
    full, contrast = _matrix_and_contrast(model.formula, data, model)
    if np.abs(contrast).max(initial=0) < 1e-12:
        raise InputError("The formula has no term for this contrast. For an interaction, join its columns with *.")
    if (matrix := _with_contrast_last(full, contrast)) is None:
        raise _confounded(data, model)
    if (df := matrix.shape[0] - matrix.shape[1]) < 1:
        raise InputError(
            f"The model has as many coefficients as samples ({len(data)}), so nothing is left to measure the noise by. "
            "Use fewer covariates."
        )
    cautions = _donor_cautions(labels, model, data.index)
    if df <= _FEW_DF:
        cautions.append(
            f"With {len(data)} samples for {matrix.shape[1]} coefficients, the P values rest mostly on the variance of "
            "other genes. They rank the genes, but need more independent samples to confirm them."
        )
    return Design(positions, matrix, _description(model, question, data, sizes), cautions), notes
