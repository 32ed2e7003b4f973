"""Every failure that a user can cause derives from `YetiError` and says what to do next."""

from collections.abc import Sequence


class YetiError(Exception):
    """An expected failure, shown without a traceback."""


class InputError(YetiError, ValueError):
    """A file or argument that cannot be used."""


class StaleError(YetiError):
    """A result whose inputs have changed since it was made."""


def raise_together(problems: Sequence[str]) -> None:
    """Report all of `problems` as one error, if there are any."""
    if len(problems) == 1:
        raise InputError(problems[0])
    if problems:
        raise InputError("\n  ".join([f"{len(problems)} problems:", *problems]))
