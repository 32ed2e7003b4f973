"""The options with which a user overrules the roles, and the record of what was decided."""

from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

from yeti_db.errors import InputError
from yeti_db.ingest.entries import ExpressionEntry, is_anndata
from yeti_db.ingest.report import listing

SAMPLE, ANNOTATION, STATISTIC, TRAIT = "sample", "annotation", "statistic", "trait"
IGNORED, OTHER_UNIT = "left out as asked", "in another unit"


def label_of(entry: ExpressionEntry) -> str:
    """Return the name by which messages call an entry's data."""
    if isinstance(entry.path, str):
        return entry.path
    return "The AnnData object" if is_anndata(entry.path) else "The data frame"


class Choices:
    """An entry's options about rows and columns. One that names nothing in the table is an error."""

    def __init__(self, entry: ExpressionEntry) -> None:
        self.entry = entry
        self.set_aside: dict[str, list[str]] = defaultdict(list)
        """The names of what is neither sample nor gene, by role."""
        self.unit = ""
        """The unit that was taken, if the table has several."""
        self._matched: set[tuple[str, str]] = set()

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{label_of(self.entry)}{f', line {line}' if line else ''}: {problem}")

    def named(self, option: str, names: Sequence[str]) -> set[int]:
        """Return the places of the `names` that an option lists, by name or by a pattern such as
        `*_TPM`, in any case.
        """
        found: set[int] = set()
        for wanted in getattr(self.entry, option):
            places = [i for i, name in enumerate(names) if name == wanted]
            places = places or [i for i, name in enumerate(names) if name.lower() == wanted.lower()]
            if not places and set(wanted) & set("*?["):
                places = [i for i, name in enumerate(names) if fnmatchcase(name.lower(), wanted.lower())]
            if places:
                self._matched.add((option, wanted))
            found.update(places)
        return found

    def kept_and_ignored(self, names: Sequence[str]) -> tuple[set[int], set[int]]:
        """Return the places that `include` and `ignore` name."""
        kept, ignored = self.named("include", names), self.named("ignore", names)
        if both := sorted(kept & ignored):
            raise self.error(f"--include and --ignore both name {listing([names[i] for i in both])}.")
        return kept, ignored

    def id_column(self, titles: Sequence[str]) -> int | None:
        """Return the place of the column that `id_column` gives by title or by number, if it is given."""
        wanted = self.entry.id_column
        if wanted is None:
            return None
        for i, title in enumerate(titles):
            if title.strip().lower() == wanted.strip().lower():
                return i
        if wanted.isdecimal() and 0 < int(wanted) <= len(titles):
            return int(wanted) - 1
        raise self.error(f"--id-column {wanted!r} is none of its columns: {listing(titles, 12)}.")

    def used_up(self, option: str) -> None:
        """Clear an option that a reader has applied already."""
        self.entry = self.entry.model_copy(update={option: []})

    def require_matched(self, titles: Sequence[str]) -> None:
        """Refuse a name or pattern that matched nothing."""
        for option, what in (("value_columns", "column"), ("include", "row or column"), ("ignore", "row or column")):
            for wanted in getattr(self.entry, option):
                if (option, wanted) not in self._matched:
                    raise self.error(
                        f"--{option.replace('_', '-')} {wanted!r} matches no {what}. Give the option once for each "
                        f"name or pattern. The columns are: {listing(titles, 12)}."
                    )
