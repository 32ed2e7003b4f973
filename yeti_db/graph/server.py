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
from yeti_db.graph.connection import Login, answers
from yeti_db.graph.guide import guide_files
from yeti_db.graph.jars import find_java, neo4j_jars, run_tool
from yeti_db.parallel import memory_share

HOST, USER = "127.0.0.1", "neo4j"
_START_SECONDS, _STOP_SECONDS = 180, 60
_FLAGS = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")]
_FLAGS += ["--enable-native-access=ALL-UNNAMED", "-Djava.net.preferIPv4Stack=true"]
_FLAGS += ["-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"]
TURNED_OFF = (
    "dbms.usage_report.enabled",
    "client.allow_telemetry",
    "server.bolt.telemetry.enabled",
    "server.fleet_discovery.enabled",  # broadcasts to the local network, whatever address the server listens on
    "dbms.fleet_manager.enabled",
    "server.http.x_forward.enabled",  # lets any caller change the addresses that the server gives out
)
"""The settings by which Neo4j would report on itself or trust a proxy. docker/compose.yaml has the same list."""
BROWSER_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; object-src 'none'; "
    "frame-ancestors 'none'; connect-src 'self' ws: wss: http://127.0.0.1:*"
)
"""What Browser's page may load. By default it fetches analytics scripts from other hosts, even with telemetry off."""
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
dbms.security.http_static_content_security_policy_header={policy}
db.query.default_language=CYPHER_25
db.tx_log.rotation.retention_policy=1 files
db.tx_log.preallocate=false
browser.remote_content_hostname_whitelist={host}
browser.post_connect_cmd=config autoComplete: false; style http://{host}:{http}/browser/yeti.grass; play http://{host}:{http}/browser/yeti.html
"""


def home_folder() -> Path:
    """Return the folder of the server's data, settings, log and password."""
    return Path(os.environ.get("YETI_GRAPH_HOME") or platformdirs.user_data_path("yeti-db") / "neo4j").absolute()


@dataclass
class Server:
    """A server that `graph up` started. Its process is known by ID and start time together, as IDs are reused."""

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


def _last_started() -> Server | None:
    try:
        return Server(**json.loads((home_folder() / "server.json").read_text(encoding="utf-8")))
    except FileNotFoundError, ValueError:
        return None


def running() -> Server | None:
    """Return the server that `graph up` started on this machine, if it still runs."""
    server = _last_started()
    return server if server and server.machine == socket.gethostname() and server.process() else None


def password_file() -> Path:
    return home_folder() / "password"


def saved_password() -> str:
    return password_file().read_text(encoding="utf-8").strip()


def _free_port(wanted: int | None, usual: int) -> int:
    for port in [usual, 0] if wanted is None else [wanted]:
        with suppress(OSError), socket.create_server((HOST, port)) as listener:
            return int(listener.getsockname()[1])
    raise InputError(f"Port {wanted} is in use. Choose another, or leave the choice to yeti-db.")


def _class_path(home: Path, jars: Path) -> str:
    """Make Java's class path, with a copy of Browser's jar that also holds our guide."""
    (browser,) = jars.glob("neo4j-browser-*.jar")
    with zipfile.ZipFile(shutil.copy(browser, home / "browser.jar"), "a") as jar:
        for name, text in guide_files().items():
            jar.writestr(f"browser/{name}", text)
    return os.pathsep.join([str(home / "browser.jar"), str(jars / "*")])


def _set_password(home: Path, java: list[str]) -> None:
    """Give Neo4j a random password through a private file of arguments, as other users can see a command line."""
    password = secrets.token_hex(16)
    arguments = home / "arguments"
    arguments.write_text(f"org.neo4j.cli.AdminTool dbms set-initial-password {password}", encoding="utf-8")
    environment = os.environ | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
    done = run_tool([*java, f"@{arguments}"], env=environment)
    arguments.unlink()
    if done.returncode:
        raise YetiError(f"Neo4j could not set its password: {' '.join(done.stdout.split())[:300]}")
    with os.fdopen(os.open(password_file(), os.O_WRONLY | os.O_CREAT, 0o600), "w", encoding="utf-8") as file:
        file.write(password)


def _write_settings(path: Path, bolt: int, http: int) -> None:
    """Write our settings, and keep the lines that the user added for any others."""
    cache = max(memory_share(0.125) >> 20, 64)
    settings = _SETTINGS.format(host=HOST, bolt=bolt, http=http, cache=cache, policy=BROWSER_POLICY)
    ours = settings.splitlines() + [f"{name}=false" for name in TURNED_OFF]
    names = {line.partition("=")[0] for line in ours}
    before = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    added = [line for line in before if line.partition("=")[0].strip() not in names]
    path.write_text("\n".join([*added, *ours, ""]), encoding="utf-8")


def _check_home(home: Path) -> None:
    """Refuse a folder whose files are not ours to replace."""
    if home.is_file() or (home.exists() and any(home.iterdir()) and not (home / "browser.jar").exists()):
        raise InputError(f"{home} holds other files. Set YETI_GRAPH_HOME to an empty folder.")
    if (last := _last_started()) and last.machine != socket.gethostname():
        raise InputError(
            f"A server on {last.machine} was started from {home}. Run `yeti-db graph down` there, "
            f"or delete {home / 'server.json'} if that server no longer runs."
        )


def _launch(home: Path, bolt: int | None, http: int | None) -> Server:
    _check_home(home)
    java, jars = find_java(), neo4j_jars()
    home.mkdir(parents=True, exist_ok=True)
    home.chmod(0o700)
    command = [java, *_FLAGS, f"-Xmx{max(memory_share(0.25) >> 20, 768)}m", "-cp", _class_path(home, jars)]
    for name in ("conf", "web", "import", "logs"):  # without `web`, Browser is not served
        (home / name).mkdir(exist_ok=True)
    bolt, http = _free_port(bolt, 7687), _free_port(http, 7474)
    _write_settings(home / "conf" / "neo4j.conf", bolt, http)
    if not password_file().exists():
        _set_password(home, command)
    command += ["org.neo4j.server.Neo4jCommunity", f"--home-dir={home}", f"--config-dir={home / 'conf'}"]
    with (home / "logs" / "console.log").open("wb") as log:
        process = psutil.Popen(
            [*command, "--console-mode"],
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    server = Server(process.pid, process.create_time(), socket.gethostname(), bolt, http)
    (home / "server.json").write_text(json.dumps(asdict(server)), encoding="utf-8")
    return server


def start(bolt: int | None, http: int | None) -> Server:
    """Start the server, and return once Bolt answers a query. A server that runs already is left as it is."""
    home = home_folder()
    server = running() or _launch(home, bolt, http)
    deadline, log = time.monotonic() + _START_SECONDS, home / "logs" / "console.log"
    while not (b"Started." in log.read_bytes() and answers(Login(server.uri, USER, saved_password()))):
        if not server.process() or time.monotonic() > deadline:
            stop()
            raise YetiError(f"Neo4j did not start. See {log}.")
        time.sleep(0.3)
    return server


def stop() -> bool:
    """Stop the server, and return whether one was running."""
    server = running()
    if not (server and (process := server.process())):
        if (last := _last_started()) and last.machine == socket.gethostname():
            (home_folder() / "server.json").unlink()  # it ended by itself, so other machines may use the folder
        return False
    process.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    while server.process():
        if time.monotonic() > deadline:
            process.kill()
        time.sleep(0.1)
    (home_folder() / "server.json").unlink()
    return True
