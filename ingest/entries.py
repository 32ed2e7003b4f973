"""What can be loaded, and with which options. Manifests, the CLI and Python all come through these."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WrapValidator

from yeti_db.errors import InputError

_EVIDENCE_CODES = (
    "EXP IDA IPI IMP IGI IEP HTP HDA HMP HGI HEP IBA IBD IKR IRD ISS ISO ISA ISM IGC RCA TAS NAS IC ND IEA NR"
)


def _path_as_text(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | Path | int | float) else value


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def is_anndata(source: object) -> bool:
    """Tell whether `source` is an AnnData object. None can exist unless anndata, which is slow to load, is loaded."""
    return "anndata" in sys.modules and isinstance(source, sys.modules["anndata"].AnnData)


def _or_anndata(value: Any, validate: Callable[[Any], Any]) -> Any:
    return value if is_anndata(value) else validate(value)


Location = Annotated[str, BeforeValidator(_path_as_text)]
"""A path, a URL or an accession."""
Locations = Annotated[list[Location], BeforeValidator(_listed)]
Words = Annotated[list[str], BeforeValidator(_listed)]
Names = Annotated[list[Annotated[str, BeforeValidator(_number_as_text)]], BeforeValidator(_listed)]
Data = Annotated[str | pd.DataFrame, BeforeValidator(_path_as_text)]
AnyCase = BeforeValidator(_lower)


class Entry(BaseModel):
    """One load. `FILES` names the fields that hold locations; `sha256` pins the first of them."""

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True, frozen=True)
    KIND: ClassVar[str]
    FILES: ClassVar[tuple[str, ...]] = ("path",)
    SINGLE: ClassVar[bool] = False
    """A warehouse has one of this kind, named after the kind."""

    name: str | None = None
    sha256: Annotated[str | None, AnyCase] = Field(default=None, pattern="^[0-9a-f]{64}$")
    optional: bool = Field(default=False, exclude=True)
    """In a manifest: if this cannot be loaded, leave it out and load the rest. It is no part of the fingerprint."""

    @property
    def feeds(self) -> str | None:
        """The part of the build that depends on it."""
        return "evidence"

    def refuse(self, options: Iterable[str], message: str) -> None:
        """Raise `message` if one of `options` is given, with that option in the place of its `{}`."""
        for option in options:
            if getattr(self, option) not in (None, []):
                raise InputError(f"--{option.replace('_', '-')}".join(message.rsplit("{}", 1)))

    def check(self) -> None:
        """Refuse options that conflict, or that have no effect whatever the file holds."""
        if self.SINGLE and self.name not in (None, self.KIND):
            raise InputError(f"{self.KIND}: a warehouse has only one of this kind, so it takes no name.")


class GenesEntry(Entry):
    KIND, FILES, SINGLE = "genes", ("path", "id_maps"), True
    path: Location
    id_maps: Locations = []
    taxon: int | None = None
    types: Words = ["protein-coding"]

    @property
    def feeds(self) -> str | None:
        return None


class OntologyEntry(Entry):
    KIND, FILES, SINGLE = "ontology", ("obo", "annotations", "contexts", "negative_terms"), True
    obo: Location
    annotations: Locations = Field(min_length=1)
    contexts: Location | None = None
    negative_terms: Location | None = None
    evidence_codes: Words = ["EXP", "IDA", "IPI", "IMP", "IGI", "IEP"]
    min_genes: int = Field(10, ge=2)

    def check(self) -> None:
        super().check()
        codes = {code.upper() for code in self.evidence_codes}
        if codes != {"ALL"} and (unknown := sorted(codes - set(_EVIDENCE_CODES.split()))):
            raise InputError(
                f"ontology: {', '.join(unknown)} is no evidence code. Give all alone, or some of: {_EVIDENCE_CODES}."
            )

    @property
    def feeds(self) -> str | None:
        return "standard"


class MeshEntry(Entry):
    KIND, SINGLE = "mesh", True
    path: Location

    @property
    def feeds(self) -> str | None:
        return None


class OrthologsEntry(Entry):
    KIND, SINGLE = "orthologs", True
    path: Data

    @property
    def feeds(self) -> str | None:
        return None


class StandardEntry(Entry):
    KIND, FILES, SINGLE = "standard", ("path", "contexts"), True
    path: Data
    contexts: Location | None = None

    @property
    def feeds(self) -> str | None:
        return "standard"


class GeneSetsEntry(Entry):
    KIND = "gene_sets"
    path: Location
    role: Annotated[Literal["evidence", "pathway", "context", "disease", "other"], AnyCase] = "evidence"

    @property
    def feeds(self) -> str | None:
        return {"evidence": "evidence", "pathway": "standard", "context": "standard"}.get(self.role)


class ExpressionEntry(Entry):
    KIND = "expression"
    FILES: ClassVar[tuple[str, ...]] = ("path", "platform", "metadata", "samples")
    path: Annotated[Data, WrapValidator(_or_anndata)]
    platform: Location | None = None
    scale: Annotated[Literal["counts", "linear", "log"] | None, AnyCase] = None
    genes_in: Annotated[Literal["rows", "columns"] | None, AnyCase] = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    id_column: Annotated[str | None, BeforeValidator(_number_as_text)] = None
    value_columns: Names = []
    include: Names = []
    ignore: Names = []
    missing: Names = []
    layer: str | None = None
    subset: Words = []
    pseudobulk: Words = []
    single_cells: bool | None = None
    species: Annotated[Literal["human", "mouse"] | None, AnyCase] = None
    title: str | None = None
    summary: str | None = None
    accession: str | None = None
    mesh: Words = []
    details: dict[str, str] = {}
    labels: dict[str, dict[str, str]] = {}
    metadata: Location | None = None
    samples: Location | None = None


class InteractionsEntry(Entry):
    KIND, FILES = "interactions", ("path", "quant", "proteins")
    path: Data
    bins: Annotated[Literal["support", "presence"] | None, AnyCase] = None
    columns: list[str] | None = Field(None, min_length=2, max_length=2)
    support_column: str | None = None
    member: str | None = None
    quant: Location | None = None
    default_bin: int | None = Field(None, ge=0, le=253)
    channel: Names = []
    proteins: Location | None = None

    def check(self) -> None:
        if self.channel:
            self.refuse(["bins", "support_column", "quant"], "interactions: {} conflicts with --channel.")
        if self.quant:
            self.refuse(["bins", "support_column"], "interactions: {} conflicts with --quant, which sets the bins.")
        if self.columns and self.columns[0].lower() == self.columns[1].lower():
            raise InputError("interactions: --columns needs two different columns.")


class MotifsEntry(Entry):
    KIND, FILES = "motifs", ("path", "promoters")
    path: Location
    promoters: Location | None = None
    pvalue: float = Field(0.001, gt=0, le=0.01)


class KnockdownEntry(ExpressionEntry):
    KIND, FILES = "knockdown", ("path", "platform", "wells", "gene_info", "beads")
    wells: Data | None = None
    gene_info: Location | None = None
    beads: Data | None = None
    cell_line: str | None = None
    time: str | float | None = None
    targets: str | None = None
    guides: str | None = None
    batch: str | None = None
    controls: Annotated[str | None, AnyCase] = None
    standardized: bool = False
    form: Annotated[Literal["regression", "two-class", "screen"] | None, AnyCase] = None
    prior: float | str = 0.0005
    g: Annotated[Literal["sqrt", "em"] | Annotated[float, Field(gt=0, allow_inf_nan=False)], AnyCase] = "sqrt"
    mcdc: bool = False

    def check(self) -> None:
        if self.beads is not None and not self.mcdc:
            raise InputError("--beads has no effect without --mcdc.")
        if self.standardized:
            self.refuse(["scale"], "{} conflicts with --standardized, which takes the values as they are.")


class PriorEntry(Entry):
    KIND, FILES = "prior", ("path", "panels", "binding", "pathways", "genes")
    path: Data
    panels: Locations = []
    binding: Locations = []
    pathways: Locations = []
    genes: Location | None = None
    loaded_binding: list[str] = []
    loaded_pathways: list[str] = []
    network: str | None = None
    rounds: int = Field(10, ge=0, le=100)
    seed: int = Field(1, ge=0, lt=2**31)
    genome_size: int = Field(20_000, ge=10)
    regulators_per_gene: float = Field(2.76, gt=0, lt=10)


KINDS: dict[str, type[Entry]] = {
    entry.KIND: entry
    for entry in (
        GenesEntry,
        OrthologsEntry,
        OntologyEntry,
        StandardEntry,
        GeneSetsEntry,
        ExpressionEntry,
        InteractionsEntry,
        MotifsEntry,
        MeshEntry,
    )
}
"""In the order of loading."""


def make_entry(kind: str, options: dict[str, Any]) -> Entry:
    if kind not in KINDS:
        raise InputError(f"{kind!r} is not a kind of input. Choose from: {', '.join(KINDS)}.")
    return validated(KINDS[kind], options)


def validated[E: Entry](entry: type[E], options: dict[str, Any]) -> E:
    """Make an entry from options, of which those that are None take their defaults."""
    try:
        made = entry.model_validate({key: value for key, value in options.items() if value is not None})
    except ValidationError as error:
        unknown = f"no such option (there are: {', '.join(entry.model_fields)})"
        faults = {
            e["loc"][0]: unknown if e["type"] == "extra_forbidden" else e["msg"] for e in reversed(error.errors())
        }
        listed = "; ".join(f"{key}: {fault}" for key, fault in faults.items())
        raise InputError(f"{entry.KIND}: {listed}.") from None
    made.check()
    return made
