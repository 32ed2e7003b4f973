"""The names that users give to loads and networks."""

import difflib
import re

from yeti_db.errors import InputError


def check_name(name: str) -> None:
    """Refuse a name that a new load or network cannot have."""
    if not name.strip() or len(name) > 200 or re.search(r"[\x00-\x1f\x7f]", name):
        raise InputError("A name needs 1 to 200 characters, with no tabs or line breaks.")
    if re.fullmatch(r"generic(@.*)?|source:.*", name, re.IGNORECASE):
        raise InputError(f"The name {name!r} is kept for the built networks. Choose another.")


def suggestion(name: str, known: list[str]) -> str:
    close = [k for k in known if name.lower() in k.lower()][:4] or difflib.get_close_matches(name, known, 4)
    return f" Did you mean {', '.join(map(repr, close))}?" if close else ""
