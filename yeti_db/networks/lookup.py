"""Finding a network of any kind by its name."""

from yeti_db.errors import InputError
from yeti_db.networks.base import OpenNetwork
from yeti_db.networks.directed import KnockdownNetwork
from yeti_db.networks.names import find_functional, stored_record
from yeti_db.storage.database import Connection


def find_network(con: Connection, name: str, method: str | None = None) -> OpenNetwork:
    """Find an analysis, a knockdown network, `generic` or `source:CONTEXT`. `method` chooses among the builds."""
    record = stored_record(con, name)
    if record.get("kind") != "knockdown":
        return find_functional(con, name, method)
    if method is not None:
        raise InputError(f"{name} is a knockdown network, on which --method has no effect. Leave it out.")
    return KnockdownNetwork(con, **record)
