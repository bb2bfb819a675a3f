"""An npm registry and a Python index on loopback."""

import io
import json
import os
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class PackageIndex(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.asked = {}, []

    def npm(self, name, *versions, **tags):
        """The last version is the latest, unless a tag says otherwise."""
        document = {
            "name": name,
            "dist-tags": {"latest": versions[-1], **tags},
            "versions": {each: {"name": name, "version": each} for each in versions},
        }
        self.pages[f"/{name}"] = "application/json", json.dumps(document).encode()

    def wheels(self, name, *versions):
        for version in versions:
            stem, data = f"{name.replace('-', '_')}-{version}", io.BytesIO()
            with zipfile.ZipFile(data, "w") as wheel:
                metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
                wheel.writestr(f"{stem}.dist-info/METADATA", metadata)
                wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            self._add(name, f"{stem}-py3-none-any.whl", data.getvalue())

    def source(self, name, version, code):
        """A source archive whose build runs `code`."""
        stem, data = f"{name.replace('-', '_')}-{version}", io.BytesIO()
        system = '[build-system]\nrequires = []\nbuild-backend = "b"\nbackend-path = ["."]\n'
        with tarfile.open(fileobj=data, mode="w:gz") as archive:
            for path, text in {"pyproject.toml": system, "b.py": code}.items():
                member = tarfile.TarInfo(f"{stem}/{path}")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        self._add(name, f"{stem}.tar.gz", data.getvalue())

    def _add(self, name, file, data):
        self.pages[f"/files/{file}"] = "application/octet-stream", data
        _, links = self.pages.get(f"/simple/{name}/", ("", b"<!DOCTYPE html>"))
        link = f'<a href="/files/{file}">{file}</a>'.encode()
        self.pages[f"/simple/{name}/"] = "text/html", links + link


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(path := unquote(self.path))
        kind, body = self.server.pages.get(path, ("application/json", b"{}"))
        self.send_response(200 if path in self.server.pages else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with PackageIndex() as index:
        threading.Thread(target=index.serve_forever, args=(0.01,), daemon=True).start()
        yield index
        index.shutdown()


@contextmanager
def users_index(home, monkeypatch):
    """An index that the user's own settings name, and no other."""
    with serving() as index:
        for name in list(os.environ):
            if name.upper().startswith(("PIP_", "UV_", "NPM_CONFIG_")):
                monkeypatch.delenv(name)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"{index.url}/simple")
        (home / ".npmrc").write_text(f"registry={index.url}/\n")
        (home / ".config/uv").mkdir(parents=True)
        settings = f'[[index]]\nurl = "{index.url}/simple"\ndefault = true\n'
        (home / ".config/uv/uv.toml").write_text(settings)
        yield index
