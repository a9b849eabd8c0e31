"""The fake and the SDK's validators draw each limit at the same place. The numbers are the SDK's."""

import pytest
from slack_sdk.errors import SlackApiError, SlackObjectFormationError
from slack_sdk.models import blocks as kit
from slack_sdk.models.views import View
from workspace import ANA, CHANNEL, validate


def words(length):
    # Each character has two UTF-16 units and four bytes, so this also tells how both sides count.
    return "🙂" * length


def plain(length=1):
    return {"type": "plain_text", "text": words(length)}


def button(**fields):
    return {"type": "button", "text": plain()} | fields


def actions(*elements):
    return [{"type": "actions", "elements": list(elements)}]


def options(count):
    return [{"text": plain(), "value": str(index)} for index in range(count)]


def menu(**fields):
    return {"type": "static_select", "options": options(1)} | fields


def field(element=None, **fields):
    return [{"type": "input", "label": plain(), "element": element or {"type": "plain_text_input"}} | fields]


def modal(**fields):
    return {"type": "modal", "title": plain(), "submit": plain(), "blocks": field()} | fields


def confirmed(**fields):
    return actions(button(confirm=dict.fromkeys(["title", "text", "confirm", "deny"], plain()) | fields))


LIMITS = {
    "block id": (kit.Block.block_id_max_length, lambda n: [{"type": "divider", "block_id": words(n)}]),
    "section": (kit.SectionBlock.text_max_length, lambda n: [{"type": "section", "text": plain(n)}]),
    "fields": (kit.SectionBlock.fields_max_length, lambda n: [{"type": "section", "fields": [plain()] * n}]),
    "header": (kit.HeaderBlock.text_max_length, lambda n: [{"type": "header", "text": plain(n)}]),
    "context": (kit.ContextBlock.elements_max_length, lambda n: [{"type": "context", "elements": [plain()] * n}]),
    "buttons": (kit.ActionsBlock.elements_max_length, lambda n: actions(*[button()] * n)),
    "button text": (kit.ButtonElement.text_max_length, lambda n: actions(button(text=plain(n)))),
    "button value": (kit.ButtonElement.value_max_length, lambda n: actions(button(value=words(n)))),
    "button url": (kit.ButtonElement.url_max_length, lambda n: actions(button(url="https://a/".ljust(n, "a")))),
    "action id": (kit.ButtonElement.action_id_max_length, lambda n: actions(button(action_id=words(n)))),
    "confirm title": (kit.ConfirmObject.title_max_length, lambda n: confirmed(title=plain(n))),
    "confirm text": (kit.ConfirmObject.text_max_length, lambda n: confirmed(text=plain(n))),
    "confirm deny": (kit.ConfirmObject.deny_max_length, lambda n: confirmed(deny=plain(n))),
    "label": (kit.InputBlock.label_max_length, lambda n: field(label=plain(n))),
    "hint": (kit.InputBlock.hint_max_length, lambda n: field(hint=plain(n))),
    "placeholder": (kit.StaticSelectElement.placeholder_max_length, lambda n: field(menu(placeholder=plain(n)))),
    "options": (kit.StaticSelectElement.options_max_length, lambda n: field(menu(options=options(n)))),
    "options of several": (
        kit.StaticMultiSelectElement.options_max_length,
        lambda n: field(menu(type="multi_static_select", options=options(n))),
    ),
    "option groups": (
        kit.StaticSelectElement.option_groups_max_length,
        lambda n: field({"type": "static_select", "option_groups": [{"label": plain(), "options": options(1)}] * n}),
    ),
    "option text": (kit.Option.label_max_length, lambda n: field(menu(options=[{"text": plain(n), "value": "1"}]))),
    "option value": (
        kit.Option.value_max_length,
        lambda n: field(menu(options=[{"text": plain(), "value": words(n)}])),
    ),
    "view title": (View.title_max_length, lambda n: modal(title=plain(n))),
    "view submit": (View.submit_max_length, lambda n: modal(submit=plain(n))),
    "view close": (View.close_max_length, lambda n: modal(close=plain(n))),
    "view blocks": (View.blocks_max_length, lambda n: modal(blocks=field() * n)),
    "view metadata": (View.private_metadata_max_length, lambda n: modal(private_metadata=words(n))),
    "view callback": (View.callback_id_max_length, lambda n: modal(callback_id=words(n))),
}


def rich(*elements):
    return [{"type": "rich_text", "elements": list(elements)}]


# Slack's reference has these rules, but the SDK leaves them to the server.
BEYOND_THE_SDK = {
    "no more than 50": [{"type": "divider"}] * 51,
    "no more than 10": field({"type": "checkboxes", "options": options(11)}),
    "block_id must be unique": [{"type": "divider", "block_id": "a"}] * 2,
    "action_id must be unique": actions(*[button(action_id="a")] * 2),
    "additional property": actions(button(disabled=True)),
    "must match an option": field(menu(initial_option=options(2)[1])),
    "more than 0 characters": rich({"type": "rich_text_section", "elements": [{"type": "text", "text": ""}]}),
    "rich_text_section": rich({"type": "text", "text": "Not in a section"}),
    "need `submit`": {"type": "modal", "title": plain(), "blocks": field()},
}


@pytest.fixture
def send(fake, web, client):
    def send(payload):
        if isinstance(payload, list):
            web.chat_postMessage(channel=CHANNEL, text="Limit", blocks=payload)
        else:
            fake.press(ANA, "Deploy?", "Answer")
            web.views_open(trigger_id=client.take().payload["trigger_id"], view=payload)

    client.ask()
    return send


@pytest.mark.parametrize("name", LIMITS)
def test_both_accept_the_limit_and_refuse_one_more(fake, send, name):
    most, build = LIMITS[name]
    validate(build(most))
    send(build(most))
    with pytest.raises(SlackObjectFormationError):
        validate(build(most + 1))
    with pytest.raises(SlackApiError, match=f" {most} "):
        send(build(most + 1))
    assert len(fake.take_breaches()) == 1


@pytest.mark.parametrize("rule", BEYOND_THE_SDK)
def test_the_fake_also_refuses_what_only_the_server_checks(fake, send, rule):
    with pytest.raises(SlackApiError, match=rule):
        send(BEYOND_THE_SDK[rule])
    assert len(fake.take_breaches()) == 1
