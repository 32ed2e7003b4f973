"""The wheel that users install."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from support import ROOT

FOLDERS = ("yeti_db", "cli", "ingest", "queries", "schema")


def test_the_wheel_holds_every_module_and_data_file_and_nothing_else():
    expected = set()
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, Path("tree", folder), ignore=shutil.ignore_patterns("__pycache__", ".*"))
        files = (file.relative_to("tree") for file in Path("tree", folder).rglob("*") if file.is_file())
        expected |= {(file if folder == "yeti_db" else "yeti_db" / file).as_posix() for file in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "tree")
    build = "from setuptools import build_meta; build_meta.build_wheel('../dist')"
    subprocess.run([sys.executable, "-c", build], cwd="tree", check=True, stdout=subprocess.DEVNULL)
    (wheel,) = Path("dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
