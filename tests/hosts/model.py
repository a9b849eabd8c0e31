"""The scripted model, driven one request at a time from a test."""

import json
import os
import queue
import re
import subprocess
import threading
import time

# For a fault, not for a slow machine.
PATIENCE = int(os.environ.get("HOSTS_PATIENCE", "120"))
QUESTION = {
    "questions": [
        {
            "header": "Database",
            "question": "Which database?",
            "options": [
                {"label": "Postgres", "description": "A server"},
                {"label": "SQLite", "description": "One file"},
            ],
        }
    ]
}


def until(condition, what, seconds=PATIENCE):
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(0.1)
    return value


class Request:
    """One request of the main conversation, which waits for the test's reply."""

    def __init__(self, model, sent):
        self.model = model
        self.tools = [tool["name"] for tool in sent["tools"]]
        self.results = [result["text"] for message in sent["messages"] for result in message["results"]]
        self.everything = json.dumps(sent["body"])

    def added_to(self, earlier):
        """The texts in this request that are not in an earlier one's `everything`."""
        texts = re.findall(r'"(?:[^"\\]|\\.)*"', self.everything)
        return "\n".join(text for text in texts if self.everything.count(text) > earlier.count(text))

    def named(self, tool):
        return next(name for name in self.tools if name.endswith(tool))

    def offers_ours(self):
        return any(name.endswith("_withdraw") or name == "withdraw" for name in self.tools)

    def ours(self, tool):
        """The name that this host gives one of handraise's tools."""
        names = [name for name in self.tools if name == tool or name.endswith("_" + tool)]
        assert names, f"no {tool} among {self.tools}"
        return next((name for name in names if "handraise" in name), names[0])

    def call(self, name, arguments):
        self.model.reply({"calls": [{"name": name, "arguments": arguments}]})

    def say(self, text):
        self.model.reply({"text": text})


class Model:
    def __init__(self, binary, aside=lambda sent: "A title"):
        """`aside` gives the reply to a request that offers no tools."""
        self.aside = aside
        self.process = subprocess.Popen([binary], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().split()[-1]
        self.requests = queue.Queue()
        self.peeked = None
        self.all_sent = []
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self.all_sent.append(line)
            sent = json.loads(line)
            # Hosts also ask for titles and summaries, with no tools on offer.
            if sent["tools"]:
                self.requests.put(Request(self, sent))
            else:
                self.reply({"text": self.aside(sent)})

    def reply(self, turn):
        print(json.dumps(turn), file=self.process.stdin, flush=True)

    def peek(self):
        self.peeked = self.next()
        return self.peeked

    def next(self, seconds=PATIENCE):
        request, self.peeked = self.peeked or self.requests.get(timeout=seconds), None
        return request

    def close(self):
        self.process.kill()
        self.process.wait()
