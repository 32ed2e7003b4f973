"""Applying a sample sheet and a contrast to a study that was just read."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from yeti_db.arrays.activity import measure
from yeti_db.errors import InputError
from yeti_db.ingest.checksums import checksum
from yeti_db.ingest.formats.sample_sheet import read_sample_sheet
from yeti_db.ingest.kinds.expression import FEWEST_GENES, Expression
from yeti_db.ingest.limits import FEWEST_SAMPLES
from yeti_db.ingest.loading.expand import default_name, local_file
from yeti_db.ingest.report import listing
from yeti_db.ingest.text.table import Source
from yeti_db.progress import log
from yeti_db.storage.tables import digest
from yeti_db.studies.contrast import compute_contrast
from yeti_db.studies.design import make_design
from yeti_db.studies.labels import plain_title
from yeti_db.studies.question import Question
from yeti_db.studies.study import StudyFile


def _note(file: StudyFile, text: str) -> None:
    file.expression.report.note(text)
    log.warning("%s: %s", file.source.entry.name, text)


def _only_samples(data: Expression, listed: list[int]) -> Expression:
    """Keep the samples at some positions, and the genes that still vary among them."""
    values, counts, sizes = data.values[:, listed], data.counts, data.library_sizes
    varying = np.ptp(values, axis=1) > 1e-12 * np.abs(values).max(axis=1)
    if len(listed) < FEWEST_SAMPLES or varying.sum() < FEWEST_GENES:
        raise InputError(
            f"The sheet lists {len(listed)} samples, and an analysis needs at least {FEWEST_SAMPLES} that differ."
        )
    data.report.drop("constant", [], int((~varying).sum()))
    data.report.decisions["samples"] = len(listed)
    return replace(
        data,
        keys=data.keys[varying],
        values=np.ascontiguousarray(values[varying], float),
        study=replace(data.study, samples=[data.study.samples[i] for i in listed]),
        counts=None if counts is None else counts[varying][:, listed],
        silent=np.union1d(data.silent, data.keys[~varying & (values[:, 0] == 0)]),
        library_sizes=None if sizes is None else sizes[listed],
    )


def _with_sheet(file: StudyFile, sheet: Source) -> StudyFile:
    """Give the samples the sheet's labels beside their own, and leave out those that it does not list."""
    data, study, source = file.expression, file.study, file.source
    local = sheet if isinstance(sheet, pd.DataFrame) else local_file(str(sheet))
    called = [str(source.entry.name), default_name(source.files[0][1])]
    labels = read_sample_sheet(local, data.study.samples, called)
    if unlisted := [name for name in data.study.samples if name not in labels]:
        _note(file, f"{len(unlisted)} samples are not in the sheet, and were left out: {listing(unlisted)}.")
        data = _only_samples(data, [i for i, name in enumerate(data.study.samples) if name in labels])
        study = replace(study, values=data.values, measured=measure(data.keys, data.values), silent=data.silent)
    titles = {plain_title(title) for own in labels.values() for title in own}
    for name, own in labels.items():
        own |= {key: cell for key, cell in data.study.labels.get(name, {}).items() if plain_title(key) not in titles}
    data.study.labels = labels
    study = replace(study, samples=pd.DataFrame([labels[name] for name in data.study.samples], data.study.samples))
    shown = "(data frame)" if isinstance(local, pd.DataFrame) else str(Path(local).resolve())
    files = [*source.files, ("samples", shown, checksum(local))]
    return replace(file, study=study, expression=data, source=replace(source, files=files))


def _require_samples(file: StudyFile, question: Question) -> None:
    """Refuse to compare single cells, which are not independent, or by a label that summing them has lost."""
    decided = file.expression.report.decisions
    if "pools" in decided:
        option = "--samples" if question.contrast is None else "--contrast"
        raise InputError(
            f"{option} needs samples, and {file.source.entry.name} holds single cells, which are not independent of "
            "each other. Add them up with --pseudobulk and the columns of an h5ad's obs that tell the samples apart, "
            "such as --pseudobulk donor,condition."
        )
    named = [re.split("[:=]", part)[0] for part in (question.contrast or "").split("*")] + list(question.covariates)
    for title in decided.get("labels_within_samples", []) if question.samples is None else []:
        if plain_title(title) in map(plain_title, named):
            columns = ",".join([*decided["pseudobulk"], title])
            raise InputError(f"The cells of one sample differ in {title!r}. Give --pseudobulk {columns}.")


def ask(file: StudyFile, question: Question) -> StudyFile:
    """Return the study with the question's sheet applied and its contrast computed, and tell the user of both."""
    if question.samples is None and question.contrast is None:
        return file
    _require_samples(file, question)
    if question.samples is not None:
        file = _with_sheet(file, question.samples)
    data, study, source = file.expression, file.study, file.source
    if question.contrast is not None:
        design, notes = make_design(question, study.samples)
        for note in notes:
            _note(file, note)
        study = replace(study, contrast=compute_contrast(design, study.keys, study.values, data.counts))
    asked = {name: value for name in ("contrast", "covariates", "formula") if (value := getattr(question, name))}
    fingerprint = digest([source.fingerprint, asked, data.study.labels])
    return replace(file, study=study, source=replace(source, options=source.options | asked, fingerprint=fingerprint))
