"""Where compiled kernels are kept."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

KERNEL = """
import numba
from yeti_db.arrays.compiled import compiled

before = numba.config.CACHE_DIR

@compiled
def double(x):
    return 2 * x

print(double(21), sum(double.dispatcher.stats.cache_hits.values()))
assert numba.config.CACHE_DIR == before
"""


def run_kernel(**variables):
    """Return a kernel's result in a new process, and how often that process found it in a cache."""
    Path("source").mkdir(exist_ok=True)
    Path("source/kernel.py").write_text(KERNEL)
    environment = {name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "YETI_CACHE")}
    environment |= {name: str(Path(folder).absolute()) for name, folder in variables.items()}
    return subprocess.check_output([sys.executable, "source/kernel.py"], env=environment, text=True).split()


def cached_in():
    return {file.parts[0] for file in Path().rglob("*.nbc")}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not name the user's cache folder by a variable")
def test_kernels_are_kept_in_the_users_cache_folder_and_found_again():
    assert run_kernel(XDG_CACHE_HOME="home") == ["42", "0"]
    assert cached_in() == {"home"}
    assert run_kernel(XDG_CACHE_HOME="home") == ["42", "1"]


def test_numbas_own_variable_is_respected():
    run_kernel(YETI_CACHE="ours", NUMBA_CACHE_DIR="theirs")
    assert cached_in() == {"theirs"}


def test_kernels_run_without_a_cache_where_none_can_be_written():
    Path("a_file").touch()  # no folder can be made below it, even by the administrator
    assert run_kernel(YETI_CACHE="a_file/cache") == ["42", "0"]
    assert cached_in() == set()
