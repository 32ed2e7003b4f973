"""A gene-network warehouse: functional networks tailored to your own dataset."""

from yeti_db.errors import InputError, YetiError
from yeti_db.network import Network
from yeti_db.warehouse import Warehouse

__all__ = ["InputError", "Network", "Warehouse", "YetiError"]
