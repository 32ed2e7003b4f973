"""From a manifest, or from the files on a command line, to entries."""

import re
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from yeti_db.errors import InputError
from yeti_db.ingest.downloads.sources import is_remote, is_url
from yeti_db.ingest.entries import KINDS, Entry, make_entry
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.table import Source


def _beside(folder: Path, location: Any) -> Any:
    if isinstance(location, list):
        return [_beside(folder, one) for one in location]
    if not isinstance(location, str) or is_url(location):
        return location
    path = folder / Path(location).expanduser()
    return location if is_remote(location) and not path.is_file() else str(path)


def read_manifest(path: str | Path, problems: list[str]) -> list[Entry]:
    """Return a manifest's sound entries, and add the faults of the others to `problems`.

    Paths are relative to the manifest. `starter` is the manifest that comes with yeti-db.
    """
    if str(path) == "starter" and not Path(path).is_file():
        text = files("yeti_db.ingest").joinpath("starter.toml").read_text(encoding="utf-8")
    else:
        text = "".join(InputFile(path).lines())
    try:
        sections = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not a TOML manifest: {error}.") from None
    if not sections:
        raise InputError(f"{path}: the manifest lists nothing to load.")
    entries = []
    for section, listed in sections.items():
        kind = section.lower().replace("-", "_")
        for number, options in enumerate(listed if isinstance(listed, list) else [listed], 1):
            try:
                if not isinstance(options, dict):
                    raise InputError("put it under a heading such as [[expression]].")
                roles = KINDS[kind].FILES if kind in KINDS else ()
                options = {key.lower().replace("-", "_"): value for key, value in options.items()}
                entries.append(
                    make_entry(
                        kind, {k: _beside(Path(path).parent, v) if k in roles else v for k, v in options.items()}
                    )
                )
            except InputError as error:
                problems.append(f"{path}, entry {number} of {section}: {error}")
    return entries


def _starts(source: str, pattern: bytes, *public: str) -> bool:
    if is_remote(source):
        return source.lower() in public or any(f".{name}" in source.lower() for name in public)
    return bool(re.search(pattern, InputFile(source, head_only=True).head))


def _split(sources: list[str], pattern: bytes, *public: str) -> tuple[list[str], list[str]]:
    matching = [source for source in sources if _starts(source, pattern, *public)]
    return matching, [source for source in sources if source not in matching]


def entries_for(kind: str, sources: tuple[Source, ...], options: dict[str, Any]) -> list[Entry]:
    """Make an entry for each source, or one from all the files of a gene table, an ontology or a motif scan."""
    options = {key: value for key, value in options.items() if value is not None}
    paths = [str(source) for source in sources if isinstance(source, str | Path)]
    if not sources:
        raise InputError("Give at least one file to load.")
    if "optional" in options:
        raise InputError("Only an entry of a manifest can be optional.")
    if twice := sorted(options.keys() & {"path", "obo", "annotations"}):
        raise InputError(f"Give the files as arguments only, and not also as {twice[0]}.")
    if kind in ("genes", "ontology", "motifs") and len(paths) < len(sources):
        raise InputError(f"{kind}: give files, not a data frame.")
    if kind == "genes" and len(paths) > 1:
        if "id_maps" in options:
            raise InputError("Give the ID maps either after the gene table or as id_maps.")
        tables, maps = _split(paths, rb"(?i)GeneID\W+Symbol", "gene_info")
        if len(tables) != 1:
            raise InputError(
                "Give one NCBI gene_info file, and after it any two-column maps of identifiers to GeneIDs."
            )
        return [make_entry(kind, options | {"path": tables[0], "id_maps": maps})]
    if kind == "ontology":
        obo, rest = _split(paths, rb"(?m)^\[Term\]|^format-version:", "go", "obo")
        gaf, rest = _split(rest, rb"(?m)^!gaf-version|^(?:[^\t\n]*\t){12}taxon:", "goa", "gaf")
        if len(obo) != 1 or not gaf or len(rest) > ("contexts" not in options):
            raise InputError(
                "Give the ontology (OBO) and its annotations (GAF) together, "
                "and term lists as --contexts and --negative-terms."
            )
        return [
            make_entry(kind, {"contexts": rest[0] if rest else None} | options | {"obo": obo[0], "annotations": gaf})
        ]
    if kind == "motifs" and len(paths) > 1 and "promoters" not in options:
        promoters, rest = _split(paths, rb"(?i)\A\W*>[^\n]*\n[ACGTN]{10}")
        if len(promoters) == 1:
            sources, options = tuple(rest), options | {"promoters": promoters[0]}
    return [make_entry(kind, options | {"path": source}) for source in sources]
