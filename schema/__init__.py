"""The warehouse's tables as numbered migrations, and the views and macros that are stored after any of them runs.

All files whose names start with one number, such as `002_*.sql`, together make that format.
"""

import re
from functools import cache
from importlib.resources import files

FORMAT = 2
"""The format that this release writes."""
ID_COLUMNS = ("input_id", "dataset_id", "other_dataset_id", "network_id")
"""The columns through which a row can belong to a load or a network."""
_OTHER_OWNERS = ("warehouse", "standard", "build")


def read(name: str) -> str:
    """Return the text of one of the files here."""
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def migration_files(number: int) -> list[str]:
    """List the files that make format `number`, in the order in which they run."""
    return sorted(file.name for file in files(__name__).iterdir() if file.name.startswith(f"{number:03d}_"))


@cache
def table_owners() -> dict[str, list[str]]:
    """Map each table to its owners, which the comment `-- owner: ...` on the line above it declares.

    An owner is one of `ID_COLUMNS`; or `standard` for what follows from the gold standard, `build` for what a
    method's build fills, and `warehouse` for the rest. A table without a declaration is an error.
    """
    script = "".join(read(name) for number in range(1, FORMAT + 1) for name in migration_files(number))
    owners: dict[str, list[str]] = {}
    for declared, verb, table in re.findall(r"(?:^-- owner: (.*)\n)?^(CREATE|DROP) TABLE (\w+)", script, re.MULTILINE):
        if verb == "DROP":
            del owners[table]
            continue
        owners[table] = declared.split(", ")
        if not set(owners[table]) <= {*ID_COLUMNS, *_OTHER_OWNERS}:
            raise ValueError(f"The table {table} needs a line `-- owner: ...` above it.")
    return owners


def tables_owned_by(*owners: str) -> list[tuple[str, str]]:
    """List each table that has one of these owners, together with that owner."""
    return [(table, owner) for table, declared in table_owners().items() for owner in declared if owner in owners]
