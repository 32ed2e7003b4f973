"""A Neo4j server of the user's own, on loopback, without Docker."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import time
import zipfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs
import psutil

from yeti_db.errors import InputError, YetiError
from yeti_db.graph.guide import guide_files
from yeti_db.graph.jars import find_java, neo4j_jars
from yeti_db.parallel import memory_share

HOST, USER = "127.0.0.1", "neo4j"
_START_SECONDS, _STOP_SECONDS = 180, 60
_FLAGS = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")]
_FLAGS += ["--enable-native-access=ALL-UNNAMED", "-Djava.net.preferIPv4Stack=true"]
_SETTINGS = """\
server.default_listen_address={host}
server.default_advertised_address={host}
server.bolt.enabled=true
server.bolt.listen_address={host}:{bolt}
server.bolt.advertised_address={host}:{bolt}
server.http.enabled=true
server.http.listen_address={host}:{http}
server.http.advertised_address={host}:{http}
server.directories.import=import
server.memory.pagecache.size={cache}m
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
client.allow_telemetry=false
db.tx_log.rotation.retention_policy=1 files
db.tx_log.preallocate=false
browser.remote_content_hostname_whitelist={host}
browser.post_connect_cmd=play http://{host}:{http}/browser/yeti.html
"""


def home_folder() -> Path:
    """The server's data, settings, log and password."""
    return Path(os.environ.get("YETI_GRAPH_HOME") or platformdirs.user_data_path("yeti-db") / "neo4j").absolute()


@dataclass
class Server:
    """A process is known by its ID together with its start time, as IDs are reused."""

    pid: int
    started: float
    machine: str
    bolt: int
    http: int

    @property
    def uri(self) -> str:
        return f"bolt://{HOST}:{self.bolt}"

    @property
    def browser(self) -> str:
        return f"http://{HOST}:{self.http}/browser/"

    def process(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            found = psutil.Process(self.pid)
            if abs(found.create_time() - self.started) < 2 and found.status() != psutil.STATUS_ZOMBIE:
                return found
        return None


def running() -> Server | None:
    try:
        server = Server(**json.loads((home_folder() / "server.json").read_text()))
    except FileNotFoundError, ValueError:
        return None
    return server if server.machine == socket.gethostname() and server.process() else None


def password_file() -> Path:
    return home_folder() / "password"


def _free_port(wanted: int | None, usual: int) -> int:
    for port in [usual, 0] if wanted is None else [wanted]:
        with suppress(OSError), socket.create_server((HOST, port)) as listener:
            return int(listener.getsockname()[1])
    raise InputError(f"Port {wanted} is in use. Choose another, or leave the choice to yeti-db.")


def _class_path(home: Path, jars: Path) -> str:
    """Browser is served from a copy of its jar that also holds our guide."""
    (browser,) = jars.glob("neo4j-browser-*.jar")
    with zipfile.ZipFile(shutil.copy(browser, home / "browser.jar"), "a") as jar:
        for name, text in guide_files().items():
            jar.writestr(f"browser/{name}", text)
    return os.pathsep.join([str(home / "browser.jar"), str(jars / "*")])


def _set_password(home: Path, java: list[str]) -> None:
    """Through a private file of arguments, as other users can see a command line."""
    password = secrets.token_hex(16)
    arguments = home / "arguments"
    arguments.write_text(f"org.neo4j.cli.AdminTool dbms set-initial-password {password}")
    environment = os.environ | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
    done = subprocess.run([*java, f"@{arguments}"], env=environment, capture_output=True, text=True, check=False)
    arguments.unlink()
    if done.returncode:
        raise YetiError(f"Neo4j could not set its password: {' '.join((done.stderr or done.stdout).split())[:300]}")
    with os.fdopen(os.open(password_file(), os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
        file.write(password)


def _launch(home: Path, bolt: int | None, http: int | None) -> Server:
    java, jars = find_java(), neo4j_jars()
    if home.exists() and any(home.iterdir()) and not (home / "browser.jar").exists():
        raise InputError(f"{home} holds other files. Set YETI_GRAPH_HOME to an empty folder.")
    home.mkdir(parents=True, exist_ok=True)
    home.chmod(0o700)
    command = [java, *_FLAGS, f"-Xmx{max(memory_share(0.25) >> 20, 768)}m", "-cp", _class_path(home, jars)]
    for name in ("conf", "web", "import", "logs"):  # without `web`, Browser is not served
        (home / name).mkdir(exist_ok=True)
    bolt, http = _free_port(bolt, 7687), _free_port(http, 7474)
    settings = _SETTINGS.format(host=HOST, bolt=bolt, http=http, cache=max(memory_share(0.125) >> 20, 64))
    (home / "conf" / "neo4j.conf").write_text(settings)
    if not password_file().exists():
        _set_password(home, command)
    command += ["org.neo4j.server.CommunityEntryPoint", f"--home-dir={home}", f"--config-dir={home / 'conf'}"]
    with (home / "logs" / "console.log").open("w") as log:
        process = psutil.Popen(
            [*command, "--console-mode"],
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    server = Server(process.pid, process.create_time(), socket.gethostname(), bolt, http)
    (home / "server.json").write_text(json.dumps(asdict(server)))
    return server


def start(bolt: int | None, http: int | None) -> Server:
    """Return once Bolt answers a query. A server that runs already is left as it is."""
    from yeti_db.graph.connection import Login, answers

    home = home_folder()
    server = running() or _launch(home, bolt, http)
    deadline, log = time.monotonic() + _START_SECONDS, home / "logs" / "console.log"
    while not ("Started." in log.read_text() and answers(Login(server.uri, USER, password_file().read_text().strip()))):
        if not server.process() or time.monotonic() > deadline:
            stop()
            raise YetiError(f"Neo4j did not start. See {log}.")
        time.sleep(0.3)
    return server


def stop() -> bool:
    """Whether a server was running."""
    server = running()
    if not (server and (process := server.process())):
        return False
    process.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    while server.process():
        if time.monotonic() > deadline:
            process.kill()
        time.sleep(0.1)
    (home_folder() / "server.json").unlink()
    return True
