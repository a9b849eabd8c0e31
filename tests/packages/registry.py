"""An npm registry on loopback, for the package managers that take a dependency only from one."""

import hashlib
import json
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


@contextmanager
def serve(tarballs):
    """Gives the URL of a registry that holds these. The last version of a package is its latest."""
    files, packages = {f"/{file.name}": file for file in tarballs}, {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(self.path)
            if path not in files and path not in packages:
                return self.send_error(404)
            body = files[path].read_bytes() if path in files else json.dumps(packages[path]).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        for path, file in files.items():
            with tarfile.open(file) as archive:
                manifest = json.load(archive.extractfile("package/package.json"))
            name, version = manifest["name"], manifest["version"]
            manifest["dist"] = {"tarball": url + path, "shasum": hashlib.sha1(file.read_bytes()).hexdigest()}
            package = packages.setdefault(f"/{name}", {"name": name, "versions": {}, "time": {}})
            package["versions"][version] = manifest
            # Some hold back a version that has only just come out.
            package["time"][version] = "2020-01-01T00:00:00Z"
            package["dist-tags"] = {"latest": version}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url
        server.shutdown()
