"""The forms in which a gene identifier reaches us, as keys into the table of names."""

import re

_VERSIONED = re.compile(r"(ENS[A-Z]*\d{11}|[NX][MRP]_\d+)\.\d+")
_PREFIXED = re.compile(r"(?:ENTREZ(?:GENE)?|NCBIGENE|GENEID|UNIPROT(?:KB)?|ENSEMBL|REFSEQ):(.+)")
_UNIPROT_FORM = re.compile(r"([A-Z]\d[A-Z\d]{3}\d(?:[A-Z][A-Z\d]{2}\d)?)-(?:\d+|PRO_\d+)")
_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")
_WITH_ENTREZ = re.compile(r"[^|]*\|(\d+)")
_BRACKETED_ENTREZ = re.compile(r"\S+ ?\((\d+)\)|[^.]+(?:\.[^.]+)?\.\.(\d+)\.")
"""DepMap's `TP53 (7157)`, also as R rewrites it in a header."""
_ENSEMBL_GENE = re.compile(r"(?<![A-Z\d])(ENS[A-Z]*G\d{11})(?:\.\d+)?(?![A-Z\d])")
_FASTA_PROTEIN = re.compile(r"(?:SP|TR)\|([^|]+)\|[^|;]+")
_WITH_TAXON = re.compile(r"\d+\.(ENS[A-Z]*P\d{11})")
_SIMPLER = [_VERSIONED, _PREFIXED, _UNIPROT_FORM, _WHOLE_NUMBER, _WITH_ENTREZ, _FASTA_PROTEIN, _WITH_TAXON]

_DATED_SYMBOLS = {
    2: ["FEB"],
    3: ["MARCH", "MARC", "MAR"],
    4: ["APR"],
    9: ["SEPT", "SEP"],
    10: ["OCT"],
    11: ["NOV"],
    12: ["DEC"],
}
_MONTHS = {names[-1]: month for month, names in _DATED_SYMBOLS.items()}
_DAY_MONTH = re.compile(r"(?P<day>\d\d?)[-. ]+(?P<month>[A-Z]{3})(?:-\d{2,4})?")
_MONTH_DAY = re.compile(r"(?P<month>[A-Z]{3})[- ](?P<day>\d\d)")
_ISO_DATE = re.compile(r"\d{4}-(?P<month>\d\d)-(?P<day>\d\d)(?:[ T]00:00:00)?")

NO_NAME = {"", "-", "--", "---", "?", "#N/A", "N/A", "NULL", "NONE", "<NA>"}
NOT_AVAILABLE = {"NA", "NAN"}
"""Aliases of real genes, and also what a failed annotation leaves behind."""


def lookups(name: str) -> list[str]:
    """List the keys to try in turn: the name in upper case, then without version, isoform, prefix or second name."""
    keys = [name.upper()]
    if not name.isalnum():
        for key in keys:
            keys.extend(m[1] for form in _SIMPLER if (m := form.fullmatch(key)) and m[1] not in keys)
        keys += [part for part in _parts(keys[0]) if part not in keys]
    return keys


def _parts(name: str) -> list[str]:
    """Return the stable ID and then the symbol of a compound such as `ENSG00000141510.4;TP53`, if it names one gene."""
    if bracketed := _BRACKETED_ENTREZ.fullmatch(name):
        return [bracketed[1] or bracketed[2]]
    ids = set(_ENSEMBL_GENE.findall(name))
    if len(ids) != 1:
        return []
    rest = re.findall(r"[^\s|_:;,()]+", _ENSEMBL_GENE.sub(" ", name))
    return [*ids, *(rest if len(rest) == 1 and rest[0][0].isalpha() and rest[0] not in NOT_AVAILABLE else [])]


def dated_symbols(name: str) -> list[str]:
    """Return the symbols that a spreadsheet would turn into the date `name`; none if it is no such date."""
    key = name.upper()
    date = _DAY_MONTH.fullmatch(key) or _MONTH_DAY.fullmatch(key) or _ISO_DATE.fullmatch(key)
    if not date:
        return []
    month = int(date["month"]) if date["month"].isdigit() else _MONTHS.get(date["month"], 0)
    return [f"{stem}{int(date['day'])}" for stem in _DATED_SYMBOLS.get(month, [])]
