"""Java, and Neo4j's own jars, which Maven fetches once."""

import os
import re
import shutil
import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

from yeti_db.errors import YetiError
from yeti_db.folders import cache_folder
from yeti_db.progress import log
from yeti_db.storage.tables import digest

JAVA, MAVEN = 25, "3.10"
"""The oldest releases that will do. jars.xml holds Maven to the same."""


def run_tool(command: list[str], **options: Any) -> subprocess.CompletedProcess[str]:
    """Run Java or Maven to its end, with all that it prints in `stdout`."""
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace", **options
    )


def find_java() -> str:
    """Return the `java` of `$JAVA_HOME`, else that on the path, unless it is too old."""
    home = os.environ.get("JAVA_HOME")
    java = (home and shutil.which("java", path=Path(home, "bin"))) or shutil.which("java")
    version = re.search(r'version "(?:1\.)?(\d+)', run_tool([java, "-version"]).stdout) if java else None
    if not (java and version and int(version[1]) >= JAVA):
        found = f"{java} is Java {version[1]}" if version else "none was found"
        raise YetiError(f"Neo4j needs Java {JAVA} or later, and {found}. Install it, or set JAVA_HOME.")
    return java


def _fetch(project: str, folder: Path) -> None:
    """Have Maven copy the dependencies of `project` into `folder`, which gets its name only once it is whole."""
    needed = f"Maven {MAVEN} or later fetches Neo4j the first time"
    maven = shutil.which("mvn")
    if not maven:
        raise YetiError(f"{needed}, and `mvn` was not found. Install Maven, or use docker/.")
    log.info("Fetching Neo4j with Maven, once: 170 MB.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        Path(work, "pom.xml").write_text(project, encoding="utf-8")
        goals = ["enforcer:enforce", "dependency:copy-dependencies"]
        done = run_tool([maven, "--batch-mode", "--quiet", *goals], cwd=work)
        if done.returncode:
            if "RequireMavenVersion" in done.stdout:
                raise YetiError(f"{needed}, and {maven} is older. Install a newer Maven, or use docker/.")
            errors = [line for line in done.stdout.splitlines() if line.startswith("[ERROR]")]
            cause = " ".join(" ".join(errors[:3] or [done.stdout]).replace("[ERROR]", "").split())[:400]
            raise YetiError(f"Maven could not fetch Neo4j. Check the network and Maven's settings. {cause}")
        try:
            Path(work, "lib").rename(folder)
        except OSError:
            if not folder.exists():  # else another command was quicker
                raise


def neo4j_jars() -> Path:
    """Return the folder of Neo4j's jars in the cache, and fetch them if it is not there."""
    project = files(__package__).joinpath("jars.xml").read_text(encoding="utf-8")
    folder = cache_folder() / f"neo4j-{digest(project)[:8]}"
    if not folder.exists():
        _fetch(project, folder)
    return folder
