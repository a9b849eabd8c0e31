"""Asks a person through a handraise server, with only the standard library."""

import json
import os
import sys
import time
import uuid
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def ask(call: dict[str, Any]) -> dict[str, Any]:
    """Waits until the request is settled, and returns its result. Look at its `status`."""
    headers = {
        "Authorization": f"Bearer {os.environ['HANDRAISE_TOKEN']}",
        # With one key, every repeat of this call is the same request.
        "Idempotency-Key": str(uuid.uuid4()),
    }
    url = f"{os.environ['HANDRAISE_INBOX']}/v1/requests?wait=50"
    while True:
        try:
            with urlopen(Request(url, json.dumps(call).encode(), headers), timeout=60) as response:
                result: dict[str, Any] = json.load(response)
            if result["status"] != "pending" or call.get("wait") is False:
                return result
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code < 500:
                raise ValueError(json.load(error)["detail"]) from None
            print(f"handraise: {error}; trying again", file=sys.stderr)
            time.sleep(1)


if __name__ == "__main__":
    print(json.dumps(ask({"question": "Which database?", "options": ["Postgres", "SQLite"]})))
