"""What became of a file's rows, and what was decided on the way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from yeti_db.progress import log

_EXAMPLES = 20


@dataclass
class Report:
    """The account of one load, in which each row read is kept (`mapped`), merged into a kept one, or dropped for a
    reason.
    """

    read: int = 0
    counts: dict[tuple[str, str], tuple[int, list[str]]] = field(default_factory=dict)
    decisions: dict[str, Any] = field(default_factory=dict)

    def _add(self, key: tuple[str, str], examples: Iterable[str], n: int) -> None:
        if n:
            total, known = self.counts.get(key, (0, []))
            shown = dict.fromkeys([*known, *(str(text)[:120] for text in islice(examples, 50 * _EXAMPLES))])
            self.counts[key] = (total + int(n), list(shown)[:_EXAMPLES])

    def drop(self, reason: str, examples: Sequence[str], n: int | None = None) -> None:
        """Count `n` rows as dropped, or one for each example."""
        self._add(("dropped", reason), examples, len(examples) if n is None else n)

    def merge(self, reason: str, examples: Sequence[str], n: int | None = None) -> None:
        self._add(("merged", reason), examples, len(examples) if n is None else n)

    def note(self, text: str) -> None:
        """Keep a warning for the user."""
        self.decisions.setdefault("notes", []).append(text)

    def rows(self) -> list[tuple[str, str, int, list[str]]]:
        """Return the outcome, reason, count and examples of each line of the report."""
        lost = [(*key, n, examples) for key, (n, examples) in sorted(self.counts.items(), reverse=True)]
        return [("read", "", self.read, []), ("mapped", "", self.read - sum(row[2] for row in lost), []), *lost]

    def tell(self, name: str) -> None:
        """Log the roles of the rows and columns, what became of the rows, and the warnings."""
        parts = [
            f"{n:,} {outcome}" + (f" ({reason}{': ' * bool(examples)}{listing(examples, 2)})" if reason else "")
            for outcome, reason, n, examples in self.rows()
        ]
        scale = f"; scale {self.decisions['scale']}" if "scale" in self.decisions else ""
        if "layout" in self.decisions:
            log.info("%s: %s.", name, self.decisions["layout"])
        log.info("%s: %s%s.", name, ", ".join(parts), scale)
        for note in self.decisions.get("notes", []):
            log.warning("%s: %s", name, note)


def listing(items: Sequence[str], most: int = 5) -> str:
    return ", ".join(str(item)[:60] or "(blank)" for item in items[:most]) + " and more" * (len(items) > most)
