"""What the title of a row or column suggests. This is evidence for `roles`, which also weighs the values."""

import re
from functools import lru_cache

from yeti_db.ingest.text.lists import is_heading


def _phrases(*patterns: str) -> re.Pattern[str]:
    """Return a pattern that finds any of `patterns` as whole words of a title that went through `words`."""
    return re.compile(rf"(?<![^ ])(?:{'|'.join(patterns)})(?![^ ])")


TEST = _phrases(
    "(adj|log10|neg|detection)?[pq] ?val(ue)?s?|p ?adj(ust(ed)?)?|adj(usted)? ?p|fdr|fwer|bonferroni|lfsr|svalue",
    "lfc ?se|base ?mean[ab]?|ave ?expr|(test|t|f|wald) ?stat(istic)?|dispersion|ppee|ppde|detection|std ?err(or)?",
    "ave ?log ?cpm|(conf|ci) (lo|low|lower|hi|high|upper)",
)
CHANGE = _phrases("log ?(2|10)? ?(fc|ratio|fold ?change)|fold ?change|l2?fc|ratio|vs|versus")
MEAN = _phrases("means?|avg|ave|average|median")
SPREAD = _phrases("sd|std|stdev|sem|variance|iqr")
PROPERTY = _phrases(
    "gweight|gorder|biotype|description|chrom|chromosome|seqnames?|gc (content|percent|pct)|(percent|pct) gc",
    "(gene|transcript|tx|exon|exonic|cds|eff|effective|sequence) ?(length|len|start|end|size)s?",
    "peptides?|psms?|sequence coverage|ms ms|kda|mol weight|nbeads|narrays|number of|entrez",
)
LIKELY_PROPERTY = _phrases(
    "chr|start|end|stop|strand|length|len|width|gc|position|pos|tss|locus|exons?|transcripts?|isoforms?|number|num",
    "total|sum|rank|score|cluster|module|index|version|taxon|tax ?id|coverage|mw|aas|significant|se|cv|var",
)
"""These words also occur in the names of samples, as in `total_RNA_1`."""
SHORT_STATISTIC = re.compile(r"[tbfzpq]|lr|fc|stat|statistic|log ?cpm|ci [lr]|beta|prob|z ?score|pct [12]|fold|diff")
"""Whole titles that mean a statistic beside other statistics, and otherwise may be samples."""
TRAIT = _phrases(
    "age|sex|gender|race|ethnicity|bmi|weight|height|smok(er|ing)|stage|grade|(sub)?type|group|class|label|cluster",
    "condition|treatment|treated|response|dose|batch|plate|lane|run|replicate|rep|cohort|arm|visit|site|tissue",
    "diagnosis|disease|status|event|censor(ed)?|death|dead|survival|relapse|recurrence|outcome|purity|ploidy|score",
    "(fu|surv|os|pfs|dfs|rfs)?(time|stat)|timepoint|days?|weeks?|months?|years?|hours?|os|pfs|dfs|rfs|dss|pfi|dfi",
    "rin|pmi|ph|tmb|msi|ecog|kps|gleason|risk|size|total|sum|mean|depth|reads|percent|pct|n ?(count|feature|genes)",
    "(pc|sv|umap|tsne) ?[0-9]{1,2}|patient|subject|donor|sample|id|index|unnamed",
)
SAMPLE_NAMES = _phrases("(sample|well|patient|subject|specimen|donor|case|model|barcode|cell|run)s?(id|name)?")
GENE_NAMES = _phrases("(gene|symbol|probe|probeset|entrez|entrezgene|ensembl|hugo|protein|feature)s?(id|name|symbol)?")

UNITS = {
    "normalized counts": _phrases("norm(ali[sz]ed)? ?(read ?)?counts?"),
    "log values": _phrases("log ?2? ?(cpm|tpm|fpkm|rpkm)|vst|rlog|voom|log2"),
    "FPKM-UQ": _phrases("fpkm uq( unstranded)?"),
    "TPM": _phrases("[np]?tpm( unstranded)?|scaled estimate"),
    "FPKM": _phrases("[fr]pkm( unstranded)?"),
    "CPM": _phrases("cpm|rpm|tmm"),
    "counts": _phrases("(raw |read |expected |est )?counts?|(read|raw)counts?|num ?reads|reads|unstranded|raw"),
    "z-scores": _phrases("z ?scores?"),
    "stranded counts": _phrases("stranded (first|second)"),
    "LFQ intensity": _phrases("lfq( intensity)?"),
    "iBAQ": _phrases("ibaq"),
    "normalized values": _phrases("(abundances? )?norm(ali[sz]ed)?"),
    "intensity": _phrases("intensity|(avg )?signal"),
    "abundance": _phrases("abundances?"),
}
"""In the order in which a title is searched for them."""
PREFERRED_UNITS = ["counts", "", "normalized counts", "TPM", "FPKM", "FPKM-UQ", "CPM", "LFQ intensity", *UNITS]
"""The best first. The blank stands for columns that name no unit."""


@lru_cache(maxsize=2**16)
def words(title: str) -> str:
    """Return a title as lower-case words with one space between them: `adj.P.Val` is `adj p val`."""
    title = re.sub(r"(?i)log2? ?\(.+/.+\)", "log ratio", title[:200])
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z])", " ", title).lower()))


def pattern_of(title: str) -> str:
    """Return what the names of replicates share: `ctl_1` and `ctl_2`, or `ctl_A` and `ctl_B`, have one pattern."""
    return re.sub(r"\d+|(?<= )[a-z]$", "#", words(title))


def unit_of(title: str) -> tuple[str, str]:
    """Return the unit that a title names, or a blank, and the rest of its words."""
    text = words(title)
    for unit, phrase in UNITS.items():
        if phrase.search(text):
            return unit, " ".join(phrase.sub("", text).split())
    return "", text


def titles_identifiers(title: str) -> bool:
    """Tell whether a title announces identifiers or row numbers, which are no measurements even if they are numbers."""
    text = words(title)
    if re.fullmatch(r"unnamed 0|x|#|nr|no|row( ?names?)?|index|gi|gid|uid|hgnc", text):
        return True
    return bool(
        re.search(r"(^| )ids?$", text) or (is_heading(title) and GENE_NAMES.search(text) and text[-1].isalpha())
    )
