"""What a stored contrast found, in plain words. Quick commands import this, so it loads no numerical library."""

from dataclasses import dataclass

from yeti_db.storage.database import Connection

FDR = 0.05
"""A gene or a set counts as a finding up to this false discovery rate."""
GENE_COLUMNS = ("log_fold_change", "t", "pvalue", "fdr")


@dataclass
class GeneFindings:
    """What was compared, how many genes differ, and what the P values can and cannot mean."""

    summary: str
    differing: int
    cautions: list[str]

    def verdict(self, changed: int, tested: int, what: str) -> str:
        """Say what the contrast found, given that `changed` of the `tested` processes or sets pass the FDR."""
        if changed:
            return f"{changed:,} of {tested:,} {what} change more than other genes do, at FDR {FDR}."
        if self.differing:
            return f"None of {tested:,} {what} changes more than other genes do at FDR {FDR}, so any listed are leads."
        return (
            f"No difference was found: no gene, and none of {tested:,} {what}, passes FDR {FDR}. Either there is "
            "none, or the samples are too few or too varied to show it. Any that are listed are only leads."
        )


def gene_findings(con: Connection, input_id: int) -> GeneFindings | None:
    """Describe a study's contrast, if it has one."""
    found = con.execute(
        "SELECT description, test, cautions, count(*), count(*) FILTER (fdr <= $fdr AND t > 0), "
        "count(*) FILTER (fdr <= $fdr AND t < 0) "
        "FROM contrast JOIN contrast_gene USING (input_id) WHERE input_id = $study GROUP BY ALL",
        {"fdr": FDR, "study": input_id},
    ).fetchall()
    if not found:
        return None
    description, test, cautions, tested, up, down = found[0]
    outcome = f"{up:,} are up and {down:,} down" if up + down else "none differs"
    summary = f"{description}. Of {tested:,} genes tested by {test}, {outcome} at FDR {FDR}."
    return GeneFindings(summary, up + down, cautions)
