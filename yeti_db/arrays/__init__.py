"""Array maths that knows no database. Docstrings give each array's shape and element type."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
