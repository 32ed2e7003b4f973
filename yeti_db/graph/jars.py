"""Java, and Neo4j's own jars, which Maven fetches once."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from yeti_db.errors import YetiError
from yeti_db.folders import cache_folder
from yeti_db.progress import log
from yeti_db.storage.tables import digest

_JAVA = 17
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    java = (home and shutil.which("java", path=Path(home, "bin"))) or shutil.which("java")
    said = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr if java else ""
    version = re.search(r'version "(\d+)', said)
    if not (java and version and int(version[1]) >= _JAVA):
        raise YetiError(f"Neo4j needs Java {_JAVA} or 21, and none was found. Install it, or set JAVA_HOME.")
    return java


def neo4j_jars() -> Path:
    """Their folder in the cache. It has that name only once it is whole."""
    project = files(__package__).joinpath("jars.xml").read_text(encoding="utf-8")
    folder = cache_folder() / f"neo4j-{digest(project)[:8]}"
    if folder.exists():
        return folder
    maven = shutil.which("mvn")
    if not maven:
        raise YetiError("Maven fetches Neo4j the first time, and `mvn` was not found. Install Maven, or use docker/.")
    log.info("Fetching Neo4j with Maven, once: 140 MB.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        Path(work, "pom.xml").write_text(project, encoding="utf-8")
        command = [maven, "--batch-mode", "--quiet", _COPY, "-DoutputDirectory=lib", "-DincludeScope=runtime"]
        done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
        if done.returncode:
            cause = (done.stdout + done.stderr).strip().partition("\n")[0][:300]
            raise YetiError(f"Maven could not fetch Neo4j. Check the network and Maven's settings. {cause}")
        with suppress(OSError):  # another command was quicker
            Path(work, "lib").rename(folder)
    return folder
