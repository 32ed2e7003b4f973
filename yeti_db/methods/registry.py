"""The methods by name, and the default one."""

from yeti_db.errors import InputError
from yeti_db.methods.base import Method, Parameters
from yeti_db.methods.paper import Paper
from yeti_db.methods.plus import Plus

METHODS: dict[str, Method] = {method.name: method for method in (Paper(), Plus())}
"""In the order in which they are built. `evaluate` compares the others with the first."""
DEFAULT = Plus.name


def method_named(name: str) -> Method:
    """Return the method of that name, in any letter case."""
    if name.lower() not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    return METHODS[name.lower()]


def planned_builds(name: str | None, options: Parameters) -> list[tuple[Method, Parameters]]:
    """Return the methods that `build` should train, each with its parameters. Options that are None were not given."""
    methods = [method_named(name)] if name else list(METHODS.values())
    given = {key: value for key, value in options.items() if value is not None}
    for key in given.keys() - {key for method in methods for key in method.defaults}:
        option = f"--{'no-' if given[key] is False else ''}{key}"
        raise InputError(f"{option} has no effect on the method {methods[0].name}. Leave it out.")
    return [
        (method, method.parameters({key: value for key, value in given.items() if key in method.defaults}))
        for method in methods
    ]
