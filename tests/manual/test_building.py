"""The guides under "Build an agent"."""

import json
from pathlib import Path

import pytest
from blocks import ROOT, Page
from reader import ENTER, SERVER
from user import PATIENCE, finish

OWN = Page("your-own-agent.md")
RICHER = Page("pictures-and-secrets.md")
SERVERLESS = Page("serverless.md")
PICTURE = (ROOT / "docs/images/terminal.png").read_bytes()


def language(block):
    return block.language


@pytest.mark.parametrize("program", OWN["Ask a question"], ids=language)
def test_ask_a_question(reader, program):
    assert reader.answer(reader.launch(program), "2") == "SQLite\n"
    assert reader.output(program) == "SQLite"
    assert len(reader.requests()) == 1


@pytest.mark.parametrize(
    ("reply", "printed"), [("Allow --set cents=250", "Refunding 250\n"), ("'too much'", "Not refunding: too much\n")]
)
def test_ask_before_you_act(reader, reply, printed):
    assert reader.answer(reader.launch(*OWN["Ask before you act"]), reply) == printed


def test_let_the_model_ask(reader):
    commands, program = OWN["Let the model ask"]
    schema, prompt = map(reader.output, commands.lines())
    assert json.loads(schema)["name"] in prompt
    assert json.loads(reader.answer(reader.launch(program), "Redis"))["answers"][0]["selected"] == ["Redis"]


def test_test_your_code(reader):
    reader.run(*OWN["Test your code"])
    assert reader.requests() == []


def test_ask_from_any_language(reader):
    reader.serve(OWN.quotes("handraise serve"))
    response = reader.answer(reader.launch(*OWN["Ask from any language"]), "2")
    assert json.loads(response)["answers"][0]["selected"] == ["SQLite"]


def saved_files(reader, request):
    paths = reader.output(f"handraise show {request} --save-files").splitlines()
    return [Path(path).read_bytes() for path in paths]


def test_show_and_answer_with_pictures(reader):
    for name in ("before", "wide", "tall", "shot"):
        (reader.project / f"{name}.png").write_bytes(PICTURE + name.encode())
    one_picture, one_for_each_option = RICHER["Show a picture"]
    (answer,) = RICHER["Answer with a screenshot"]

    asker = reader.launch(one_picture)
    request = reader.waiting(asker)
    assert saved_files(reader, request) == [PICTURE + b"before"]
    reader.run(answer.about(request))
    done = finish(asker, 0)
    assert done.stdout == "The button is cut off\n"
    assert Path(done.stderr.split()[-1]).read_bytes() == PICTURE + b"shot"

    asker = reader.launch(one_for_each_option)
    assert saved_files(reader, reader.waiting(asker)) == [PICTURE + b"wide", PICTURE + b"tall"]
    assert reader.answer(asker, "Tall") == "Tall\n"


def test_ask_for_a_secret(reader):
    (ask,) = RICHER["Ask for a secret"]
    terminal = reader.terminal(f'{ask.script()}\necho "$STRIPE_KEY" >key').press("Stripe key", "sk_made_up")
    terminal.shows("•")
    assert "sk_made_up" not in terminal.text()
    terminal.type(ENTER, ENTER)
    assert "sk_made_up" not in terminal.finish()
    assert (reader.project / "key").read_text() == "sk_made_up\n"
    assert "sk_made_up" not in reader.output("handraise log; handraise export")


def test_ask_for_a_number_a_date_or_an_edit(reader):
    number, date, edit = RICHER["Ask for a number, a date or an edit"][0].lines()
    asker = reader.launch(number)
    reader.run(f"handraise answer {reader.waiting(asker)} 10", code=2)
    assert reader.answer(asker, "3") == "3\n"

    asker = reader.launch(date)
    refusal = reader.run(f"handraise answer {reader.waiting(asker)} {RICHER.quotes('03/04/2027')}", code=2).stderr
    assert "3 April 2027 or 4 March 2027" in refusal
    assert reader.answer(asker, repr(RICHER.quotes("3 March 2027"))) == RICHER.quotes("2027-03-03") + "\n"

    terminal = reader.terminal(edit).press("Fix the parser", " again", ENTER, ENTER)
    assert terminal.finish().endswith("\nFix the parser again")


def test_wait_with_no_process_running(new_reader, receiver):
    server, function, (url, posts) = new_reader(), new_reader(), receiver
    secret = server.output(SERVERLESS.quotes("echo whsec_$(openssl rand -base64 32)"))
    server.configure(SERVERLESS["Add the webhook"][0].filled("https://example.com", url).filled("whsec_…", secret))
    server.serve()
    token = server.token("agent", "shop")
    function.variables |= {"HANDRAISE_INBOX": SERVER, "HANDRAISE_TOKEN": token, "WEBHOOK_SECRET": secret}
    (module,) = SERVERLESS["Ask, and go on when you are called"]
    (function.project / "function.mjs").write_text(module.follow())

    def call(expression):
        (function.project / "call.mjs").write_text(
            f'import {{ start, POST }} from "./function.mjs"; await {expression}'
        )
        return function.output("node call.mjs")

    assert call(SERVERLESS.quotes('start("A1")')) == ""
    server.run(f"handraise answer {server.pending()} Allow")
    headers, body = posts.get(timeout=PATIENCE)
    request = json.dumps({"method": "POST", "headers": headers, "body": body})
    assert call(f"POST(new Request({url!r}, {request}))") == SERVERLESS.quotes("Refunding A1")
