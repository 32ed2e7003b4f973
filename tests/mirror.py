"""A web server on loopback that stands in for the public hosts, and files in those hosts' formats."""

import gzip
import io
import re
import threading
import zipfile
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STAND_IN = "A stand-in for tests, not the public file"


def ok(body):
    return 200, {}, body.encode() if isinstance(body, str) else body


BUSY = 429, {"Retry-After": 0}, b""
WEB_PAGE = ok("<!DOCTYPE html><html><body>Checking your browser</body></html>")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked[self.path] += 1
        answers = self.server.answers.get(self.path, [404])
        answer = answers[min(self.server.asked[self.path], len(answers)) - 1]
        status, headers, body = (answer, {}, b"") if isinstance(answer, int) else answer
        self.send_response(status)
        for key, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(key, value)
        self.end_headers()
        with suppress(ConnectionError):  # the client has all that it wants
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(answers):
    """Run a server. `answers[path]` lists the answers to successive requests, and the last one repeats.

    An answer is a status, or a status with headers and a body. `server.asked` counts the requests for each path.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.asked, server.url = answers, Counter(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def gzipped(text):
    return gzip.compress(text.encode(), compresslevel=1, mtime=0)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def geo_folder(accession):
    letters, digits = re.match(r"(\D+)(\d+)", accession).groups()
    kind = {"GSE": "series", "GDS": "datasets", "GPL": "platforms"}[letters]
    return f"/geo/{kind}/{letters}{digits[:-3]}nnn/{letters}{digits}"


def matrix_path(name):
    return f"{geo_folder(name)}/matrix/{name}_series_matrix.txt.gz"


def annotation_path(platform):
    return f"{geo_folder(platform)}/annot/{platform}.annot.gz"


def family_path(platform):
    return f"{geo_folder(platform)}/soft/{platform}_family.soft.gz"


def series(accession, tables):
    """Return GEO's answers for a series. `tables` holds a table of probes by samples for each platform."""
    answers = {}
    for platform, table in tables.items():
        name = f"{accession}-{platform}" if len(tables) > 1 else accession
        head = f'!Series_title\t"{STAND_IN}"\n!Series_geo_accession\t"{accession}"\n'
        head += "".join(f'!Series_platform_id\t"{one}"\n' for one in tables)
        head += "!Sample_platform_id" + f'\t"{platform}"' * table.shape[1]
        values = table.to_csv(sep="\t", index_label="ID_REF")
        text = f"{head}\n!series_matrix_table_begin\n{values}!series_matrix_table_end\n"
        answers[matrix_path(name)] = [ok(gzipped(text))]
    links = "".join(f'<a href="{path.rpartition("/")[2]}">matrix</a>' for path in answers)
    return answers | {f"{geo_folder(accession)}/matrix/": [ok(f"<html>{links}</html>")]}


def platform_section(platform, table):
    """Return a platform as SOFT text. `table` has a row for each probe."""
    rows = table.to_csv(sep="\t", index_label="ID")
    return f"^PLATFORM = {platform}\n!Platform_title = {STAND_IN}\n!platform_table_begin\n{rows}!platform_table_end\n"


def family(section):
    """Return the answer for a family file that starts with `section`. It breaks off, so reading it whole fails."""
    samples = "".join(f"^SAMPLE = GSM{number}\n!Sample_title = {STAND_IN}\n" for number in range(100_000))
    body = gzipped(f"^DATABASE = GeoMiame\n{section}{samples}")[:-1000]
    return 200, {"Content-Length": 42 * 2**30}, body
