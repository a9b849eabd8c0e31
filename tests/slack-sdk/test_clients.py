"""Slack's own clients take the fake for Slack."""

import queue
import urllib.request

import pytest
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler
from slack_sdk.models import blocks as kit
from slack_sdk.models.views import View, ViewState
from workspace import ANA, BEN, CHANNEL, LIMIT, QUESTION


def refusal(method, **arguments):
    with pytest.raises(SlackApiError) as raised:
        method(**arguments)
    return raised.value.response["error"]


def form():
    colours = [kit.Option(text=kit.PlainTextObject(text=name), value=name.lower()) for name in ["Red", "Blue"]]
    inputs = {
        "Name": kit.PlainTextInputElement(action_id="it"),
        "Note": kit.PlainTextInputElement(action_id="it"),
        "Main": kit.RadioButtonsElement(action_id="it", options=colours, initial_option=colours[1]),
        "Others": kit.CheckboxesElement(action_id="it", options=colours),
    }
    blocks = [kit.InputBlock(block_id=name, label=name, element=it, optional=True) for name, it in inputs.items()]
    return View(type="modal", callback_id="form", title="Form", submit="Send", private_metadata="7", blocks=blocks)


def test_messages_are_posted_changed_and_deleted(fake, web):
    assert web.auth_test()["user_id"] == "U0BOT"
    assert web.users_info(user=ANA)["user"]["name"] == "ana"
    assert web.conversations_info(channel=CHANNEL)["channel"]["is_member"]
    channel = web.conversations_open(users=[ANA])["channel"]["id"]
    ts = web.chat_postMessage(channel=channel, text="Deploy?", blocks=QUESTION)["ts"]
    assert fake.showing("Deploy?")["labels"] == ["Answer"]
    web.chat_postEphemeral(channel=channel, user=ANA, thread_ts=ts, text="a &lt; b")
    assert fake.whispered(ANA, "a < b")["thread"] == ts
    assert [it["ts"] for it in web.conversations_history(channel=channel)["messages"]] == [ts]
    web.chat_update(channel=channel, ts=ts, text="Done")
    assert fake.showing("Done")["labels"] == []
    web.chat_delete(channel=channel, ts=ts)
    assert refusal(web.chat_update, channel=channel, ts=ts, text="Again") == "message_not_found"


def test_tokens_scopes_and_encodings_are_enforced(fake, web):
    assert refusal(WebClient("xoxb-wrong", base_url=web.base_url).auth_test) == "invalid_auth"
    assert refusal(web.apps_connections_open, app_token=fake.bot_token) == "not_allowed_token_type"
    assert refusal(web.users_info, token=fake.app_token, user=ANA) == "not_allowed_token_type"
    assert refusal(web.api_call, api_method="users.info", json={"user": ANA}) == "user_not_found"
    assert refusal(web.chat_postMessage, channel="C0ELSE", text="Hello") == "not_in_channel"
    fake.revoke("chat:write")
    assert refusal(web.chat_postMessage, channel=CHANNEL, text="Hello") == "missing_scope"


def test_the_sdk_waits_out_a_rate_limit(fake, web):
    web.retry_handlers.append(RateLimitErrorRetryHandler())
    fake.rate_limit(1)
    web.chat_postMessage(channel=CHANNEL, text="Hello")
    assert [method for method, _ in fake.calls()] == ["chat.postMessage"] * 2


def test_a_file_goes_up_once_and_comes_down_only_with_the_token(fake, web):
    uploaded = web.files_upload_v2(channel=CHANNEL, filename="a b.txt", content="héllo", initial_comment="The log")
    file = uploaded["file"]
    assert fake.showing("The log")["files"] == {"a b.txt": "héllo"}

    def download(**headers):
        with urllib.request.urlopen(urllib.request.Request(file["url_private_download"], headers=headers)) as response:
            return response.read().decode()

    assert download(Authorization=f"Bearer {fake.bot_token}") == "héllo"
    assert "Sign in" in download()
    assert refusal(web.files_completeUploadExternal, channel_id=CHANNEL, files=[{"id": file["id"]}])
    assert "completed once" in fake.take_breaches()[0]


def test_mentions_and_previews_are_recorded(fake, web):
    def pings(text="Hello", **arguments):
        web.chat_postMessage(channel=CHANNEL, text=text, **arguments)
        return fake.take_pings()

    def rich(part):
        return [kit.RichTextBlock(elements=[kit.RichTextSectionElement(elements=[part])])]

    loud = "<!channel> <@U0BEN> @here https://example.com"
    preview = "unfurl https://example.com"
    assert pings(loud) == ["<!channel>", "<@U0BEN>", preview]
    assert pings(loud.replace("<", "&lt;"), unfurl_links=False, unfurl_media=False) == []
    assert pings(blocks=[kit.SectionBlock(text=loud)]) == ["<!channel>", "<!here>", "<@U0BEN>", preview]
    assert pings(blocks=rich(kit.RichTextElementParts.Text(text=loud))) == []
    assert pings(blocks=rich(kit.RichTextElementParts.Broadcast(range="here"))) == ["<!here>"]
    assert pings(blocks=rich(kit.RichTextElementParts.User(user_id=BEN))) == ["<@U0BEN>"]


def test_an_event_comes_again_until_it_is_acknowledged(fake, client):
    client.ask()
    fake.reply(ANA, "Deploy?", "a < b & c, @ben: see example.com.")
    first = client.take(acknowledge=False)
    assert first.payload["event"]["text"] == "a &lt; b &amp; c, <@U0BEN>: see <http://example.com|example.com>."
    fake.pass_three_seconds()
    second = client.take()
    assert (first.retry_attempt, second.retry_attempt, second.retry_reason) == (0, 1, "timeout")
    assert second.payload == first.payload
    fake.await_acknowledgement()


def test_a_late_press_is_lost_and_a_trigger_works_once(fake, web, client):
    client.ask()
    fake.press(ANA, "Deploy?", "Answer")
    late = client.take(acknowledge=False).payload["trigger_id"]
    fake.pass_three_seconds()
    assert fake.lost() == 1
    assert refusal(web.views_open, trigger_id=late, view=form()) == "expired_trigger_id"

    fake.press(ANA, "Deploy?", "Answer")
    trigger = client.take().payload["trigger_id"]
    view = web.views_open(trigger_id=trigger, view=form())["view"]
    assert refusal(web.views_open, trigger_id=trigger, view=form()) == "exchanged_trigger_id"
    assert len(fake.take_breaches()) == 1
    web.views_update(view_id=view["id"], hash=view["hash"], view=form())
    assert refusal(web.views_update, view_id=view["id"], hash=view["hash"], view=form()) == "hash_conflict"


@pytest.mark.parametrize("reason", ["warning", "refresh_requested"])
def test_the_sdk_moves_to_a_new_socket(fake, client, reason):
    greetings = queue.Queue()
    client.on_message_listeners.append(lambda frame: '"hello"' in frame and greetings.put(frame))
    fake.disconnect(reason)
    while fake.opened() < 2:
        greetings.get(timeout=LIMIT)
    fake.await_connections(1)
    client.ask()


def test_a_bolt_app_asks_and_is_answered(fake, web):
    app, heard = App(client=web), queue.Queue()

    @app.action("answer")
    def open_form(ack, body, action):
        ack()
        web.chat_postEphemeral(
            channel=body["channel"]["id"], user=body["user"]["id"], text=f"Opening {action['value']}"
        )
        web.views_open(trigger_id=body["trigger_id"], view=form())

    @app.view("form")
    def read_form(ack, view):
        values = {name: block["it"] for name, block in ViewState(values=view["state"]["values"]).values.items()}
        if values["Name"].value is None:
            return ack(response_action="errors", errors={"Name": "Give a name"})
        heard.put((view["private_metadata"], values))
        return ack()

    @app.event("message")
    def read_reply(event):
        heard.put(event)

    handler = SocketModeHandler(app, fake.app_token, web_client=web)
    handler.connect()
    try:
        ts = web.chat_postMessage(channel=CHANNEL, text="Deploy?", blocks=QUESTION)["ts"]
        fake.open(ANA, "Deploy?", "Answer")
        assert fake.whispered(ANA, "Opening")["text"] == "Opening 7"
        assert fake.submit(ANA, {}) == ["Give a name"]
        assert fake.submit(ANA, {"Name": "atlas", "Others": ["Red"]}) == []
        # Bolt knows the echo of the bot's own post for what it is, so the form is the first thing heard.
        metadata, values = heard.get(timeout=LIMIT)
        assert (metadata, values["Name"].value, values["Note"].value) == ("7", "atlas", None)
        assert values["Main"].selected_option["value"] == "blue"
        assert [option.value for option in values["Others"].selected_options] == ["red"]

        fake.reply(BEN, "Deploy?", "Here", "12345")
        reply = heard.get(timeout=LIMIT)
        assert (reply["user"], reply["thread_ts"], reply["subtype"]) == (BEN, ts, "file_share")
        assert reply["files"][0]["size"] == 5
    finally:
        handler.close()
