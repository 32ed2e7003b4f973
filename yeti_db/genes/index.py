"""From any identifier to a gene. An ambiguous name is never guessed."""

import difflib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from yeti_db.arrays import Array
from yeti_db.errors import InputError, raise_together
from yeti_db.genes.orthologs import MOUSE_PROBLEMS, find_mouse_genes, uses_mouse_names
from yeti_db.genes.spellings import NO_NAME, dated_symbols, lookups
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, column, insert, scalar, visible_as_table

MAX_GENES = 100_000
ALIAS = 4
UNKNOWN, AMBIGUOUS, UNNAMED = "unknown identifier", "ambiguous identifier", "no identifier"
OTHER_TYPE, PAR_Y = "gene of another type", "Y copy of a pseudoautosomal gene"


class Match(NamedTuple):
    """What a name turned out to mean.

    `key` is -1 if no one gene has the name. A load drops the name if there is a `problem`.
    """

    key: int
    problem: str = ""
    detail: str = ""
    """The candidates of an ambiguous name, the type of an unwanted gene, or the symbol of a found one."""


class _Candidate(NamedTuple):
    rank: int
    name: str
    key: int
    symbol: str
    gene_type: str
    in_scope: bool


def _decide(name: str, candidates: list[_Candidate]) -> Match:
    best = min(candidate.rank for candidate in candidates)
    candidates = [c for c in candidates if c.rank == best]
    if best < ALIAS:  # an official name that a record of an unwanted type also bears
        candidates = [c for c in candidates if c.in_scope] or candidates
        candidates = [c for c in candidates if c.name == name] or candidates
    if len({c.key for c in candidates}) > 1:
        return Match(-1, AMBIGUOUS, ", ".join(sorted({c.symbol for c in candidates})))
    gene = candidates[0]
    return Match(gene.key, "", gene.symbol) if gene.in_scope else Match(gene.key, OTHER_TYPE, gene.gene_type)


class GeneIndex:
    """The genes of a warehouse. With no gene table loaded (`bare`), identifiers are taken as they are.

    With `mouse`, names are those of mouse genes, and each finds its human ortholog. On a connection on which a mouse
    study's network is open, that study's names are understood, and human ones too.
    """

    def __init__(self, con: Connection, *, mouse: bool = False) -> None:
        self.con, self.mouse = con, mouse
        self.takes_mouse_names = mouse or uses_mouse_names(con)
        table = con.execute("SELECT fingerprint, decisions FROM input WHERE kind = 'genes'").fetchall()
        self.bare = not table
        self.fingerprint: str | None = table[0][0] if table else None
        self.taxon: str | None = json.loads(table[0][1])["taxon"] if table else None
        self._found: dict[str, Match] = {}

    def _candidates(self, keys: Iterable[str]) -> dict[str, list[_Candidate]]:
        found = defaultdict(list)
        with visible_as_table(self.con, "wanted", {"lookup": ["", *keys]}):
            rows = self.con.execute(
                "SELECT lookup, rank, name, gene_key, symbol, gene_type, in_scope "
                "FROM gene_name SEMI JOIN wanted USING (lookup) JOIN gene USING (gene_key)"
            ).fetchall()
        for lookup, *candidate in rows:
            found[lookup].append(_Candidate(*candidate))
        return found

    def match(self, names: Sequence[str]) -> list[Match]:
        """Find the gene that each name means."""
        new = {name: name.strip() for name in set(names).difference(self._found)}
        keys = {name: [text.upper()] if self.bare else lookups(text) for name, text in new.items()}
        dates = {name: dated_symbols(text) for name, text in new.items() if not (self.bare or text.isalnum())}
        known = self._candidates(k for some in [*keys.values(), *dates.values()] for k in some) if new else {}
        for name, text in new.items():
            candidates = next((known[key] for key in keys[name] if key in known), None)
            if not candidates and name in dates:  # any symbol that gives this date is as likely as another
                hits = [known[key] for key in dates[name] if key in known]
                candidates = [c._replace(rank=ALIAS) for some in hits for c in some if c.rank == min(some).rank]
            if keys[name][0] in NO_NAME:
                self._found[name] = Match(-1, UNNAMED)
            elif "_PAR_Y" in keys[name][0]:
                self._found[name] = Match(-1, PAR_Y)
            else:
                self._found[name] = _decide(text, candidates) if candidates else Match(-1, UNKNOWN)
        if new and self.takes_mouse_names:
            self._match_mice(list(new))
        return [self._found[name] for name in names]

    def _match_mice(self, names: list[str]) -> None:
        """Take names for mouse genes. One that is written like a mouse's never falls back on a human gene."""
        mice = find_mouse_genes(self.con, names)
        for name in names:
            human, mouse, text = self._found[name], mice.get(name), name.strip()
            may_be_human = not (self.mouse or (text[:1].isupper() and text != text.upper() and "orf" not in text))
            if mouse and not (may_be_human and not human.problem and text != mouse.symbol and text in self._official):
                self._found[name] = Match(-1 if mouse.problem else mouse.key, mouse.problem, mouse.symbol)
            elif not may_be_human and human.problem != UNNAMED:
                self._found[name] = Match(-1, UNKNOWN)

    @cached_property
    def _official(self) -> set[str]:
        """The symbols and IDs of human genes, as they are officially written."""
        return set(column(self.con, "SELECT name FROM gene_name WHERE rank <= 2"))

    def recognized(self, names: Sequence[str]) -> int:
        """Count how many of the names are gene names, of whatever type."""
        return sum(found.problem not in (UNKNOWN, UNNAMED) for found in self.match(names))

    def admit(self, names: Sequence[str], *, case_matters: bool = False) -> None:
        """Without a gene table, make genes of the names that are new.

        Spellings that differ only in case are one gene, unless `case_matters` and both are in `names`.
        """
        if not self.bare:
            return
        distinct = sorted({name.strip() for name in names})
        spelled = set(distinct)
        new: dict[str, str] = {}
        for name, found in zip(distinct, self.match(distinct), strict=True):
            twin = case_matters and not found.problem and found.detail != name and found.detail in spelled
            if found.problem == UNKNOWN or twin:
                new.setdefault(name if case_matters else name.upper(), name)
        if not new:
            return
        first = scalar(self.con, "SELECT coalesce(max(gene_key) + 1, 0) FROM gene")
        if first + len(new) > MAX_GENES:
            raise InputError(f"That makes {first + len(new):,} genes; the limit is {MAX_GENES:,}. Load a gene table.")
        added, keys = list(new.values()), np.arange(first, first + len(new))
        insert(self.con, "gene", {"gene_key": keys, "gene_id": added, "symbol": added}, in_scope=True)
        insert(self.con, "gene_name", {"lookup": [n.upper() for n in added], "name": added, "gene_key": keys}, rank=0)
        self._found.clear()

    def explain(self, name: str) -> str:
        """Say why `name` is no gene, with what the user may have meant."""
        (found,) = self.match([name])
        if found.problem == AMBIGUOUS:
            return f"{name} is ambiguous: it may be {found.detail}. Use one of those, or an Entrez ID."
        if found.problem in MOUSE_PROBLEMS:
            return f"The mouse gene {found.detail} has no human gene to stand for it: {found.problem}."
        symbols = {s.upper(): s for s in column(self.con, "SELECT symbol FROM gene WHERE in_scope")}
        close = [symbols[s] for s in difflib.get_close_matches(name.upper()[:40], symbols, 4, 0.7)]
        cause = f"No gene {'with a human ortholog ' * self.takes_mouse_names}is called {name!r}."
        return cause + (f" Did you mean {', '.join(close)}?" if close else "")

    def require(self, names: Sequence[str]) -> Array:
        """Return the keys of genes that a user asks about; an error names each that is not one gene."""
        keys = np.array([found.key for found in self.match(names)], dtype=np.int32)
        unknown = list(dict.fromkeys(names[i] for i in np.flatnonzero(keys < 0).tolist()))
        more = [f"... and {len(unknown) - 8} more."] if len(unknown) > 8 else []
        raise_together([self.explain(name) for name in unknown[:8]] + more)
        return keys


def symbols(con: Connection) -> Array:
    """Return every gene's symbol, indexed by its key."""
    return arrays(con, "SELECT symbol FROM gene ORDER BY gene_key")[0]


def distinct_symbols(con: Connection, keys: Array | None = None) -> Array:
    """Return distinct symbols of `keys` or all genes, for files and graphs that key genes by name.

    A symbol's later bearers get their ID.
    """
    first = "row_number() OVER (PARTITION BY symbol ORDER BY in_scope DESC, gene_key) = 1"
    asked = "" if keys is None else "WHERE symbol IN (SELECT symbol FROM gene WHERE gene_key IN (SELECT unnest(?)))"
    found, names = arrays(
        con,
        f"SELECT gene_key, if({first}, symbol, symbol || ' (' || gene_id || ')') FROM gene {asked} ORDER BY gene_key",
        *([] if keys is None else [keys.tolist()]),
    )
    return names if keys is None else names[np.searchsorted(found, keys)]
