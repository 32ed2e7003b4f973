"""Numbered migrations (`001_*.sql`), and the views and macros that are stored after any of them runs."""

import re
from importlib.resources import files


def read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def migrations() -> list[str]:
    """File names in order. A warehouse's format version is the number of them that it has run."""
    return sorted(file.name for file in files(__name__).iterdir() if file.name[:3].isdigit())


def owner_columns() -> list[tuple[str, str]]:
    """Each of the warehouse's own tables with each column of it that names a load or a network."""
    tables = re.findall(r"CREATE TABLE (\w+) \((.*?)\);", "".join(map(read, migrations())), re.DOTALL)
    owner = re.compile(r"\b(input_id|dataset_id|other_dataset_id|network_id) INTEGER")
    return [(table, name) for table, columns in tables for name in owner.findall(columns)]
