"""The two sides of each test: the fake, and Slack's SDK."""

import json
import queue

from slack_sdk.models import blocks as kit
from slack_sdk.models.views import View
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.socket_mode.response import SocketModeResponse

ANA, BEN, CHANNEL = "U0ANA", "U0BEN", "C0TEAM"
LIMIT = 120
QUESTION = [
    kit.SectionBlock(text=kit.PlainTextObject(text="Deploy?")),
    kit.ActionsBlock(elements=[kit.ButtonElement(text="Answer", action_id="answer", value="7")]),
]


class Fake:
    """Its methods are those of crates/handraise-notify/examples/fake_slack.rs."""

    def __init__(self, process):
        self.process = process
        vars(self).update(self.settings())

    def __getattr__(self, method):
        def call(*arguments):
            print(json.dumps([method, *arguments]), file=self.process.stdin, flush=True)
            result = self.process.stdout.readline()
            assert result, f"the fake has failed in {method}"
            return json.loads(result)

        return call


class Client(SocketModeClient):
    """The SDK's client, which keeps each envelope until a test takes it."""

    def __init__(self, fake, web):
        super().__init__(fake.app_token, web_client=web)
        self.fake, self.envelopes = fake, queue.Queue()
        self.socket_mode_request_listeners.append(lambda _, envelope: self.envelopes.put(envelope))

    def take(self, acknowledge=True):
        envelope = self.envelopes.get(timeout=LIMIT)
        if acknowledge:
            self.send_socket_mode_response(SocketModeResponse(envelope.envelope_id))
        return envelope

    def ask(self):
        """Posts the question, and takes the event that echoes it."""
        self.web_client.chat_postMessage(channel=CHANNEL, text="Deploy?", blocks=QUESTION)
        assert self.take().payload["event"]["bot_id"] == "B0BOT"
        self.fake.await_acknowledgement()


def validate(payload):
    """Raises SlackObjectFormationError unless the SDK accepts this list of blocks, or this view."""
    if isinstance(payload, dict):
        View(**payload).to_dict()
    for block in payload["blocks"] if isinstance(payload, dict) else payload:
        kit.Block.parse(block).to_dict()
        # The SDK checks an option only if it is given as one of its objects.
        for option in block.get("element", {}).get("options", []):
            kit.Option(**option).to_dict()
