"""The way to a server."""

import json
import ssl
from concurrent.futures import Future
from functools import cache
from http.client import HTTPException, InvalidURL
from urllib.parse import urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from ._errors import Unauthorized
from ._results import Json
from ._transport import LONGEST_REPLY, Message, in_thread, problem


class Http:
    def __init__(self, url: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise Unauthorized("the token has characters that no token has: copy it again")
        self._url, self._token = url.rstrip("/"), token
        # This opener follows no redirect, so the token goes to no other address.
        self._opener = OpenerDirector()
        self._opener.add_handler(HTTPHandler())
        if urlsplit(url).scheme == "https":
            self._opener.add_handler(HTTPSHandler(context=_tls()))
        if urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"):
            self._opener.add_handler(ProxyHandler())

    def __call__(self, message: Message) -> "Future[Json]":
        return in_thread(lambda: self._exchange(message))

    def _exchange(self, message: Message) -> Json:
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "User-Agent": "handraise-python",
        }
        if message.key:
            headers["Idempotency-Key"] = message.key.encode().decode("latin-1")
        body = None if message.body is None else message.body.encode()
        try:
            request = Request(self._url + message.path, body, headers, method=message.method)
            with self._opener.open(request, timeout=LONGEST_REPLY + message.travel_time) as response:
                if message.download is not None and response.status == 200:
                    return {"bytes": response.read()}
                if "/collect?" in message.path and response.status == 204:
                    return {}
                return self._read(response.status, response.read())
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            is_lasting = isinstance(cause, (ValueError, InvalidURL))
            return problem("bad_settings" if is_lasting else "unavailable", f"cannot reach {self._url}: {cause}")

    def _read(self, status: int, body: bytes) -> Json:
        try:
            document = json.loads(body)
        except ValueError:
            document = None
        if isinstance(document, dict) and document.keys() >= ({"id", "next"} if status < 300 else {"code", "detail"}):
            return document
        if status >= 500 or status in (408, 429):
            return problem("unavailable", f"{self._url} answered with status {status}")
        return problem(
            "bad_settings", f"{self._url} gave status {status}, not as a handraise server: check the address"
        )


@cache
def _tls() -> ssl.SSLContext:
    """It is shared, because the system's certificates take a megabyte each time that they are loaded."""
    return ssl.create_default_context()
