"""Each notice, as a program that is not ours receives it. Everything runs on loopback."""

import base64
import email.policy
import http.client
import http.server
import json
import os
import re
import ssl
import subprocess
import urllib.parse

import pytest
from conftest import LIMIT, eventually, free_port
from jeepney import HeaderFields, MessageType, new_method_return
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from standardwebhooks import Webhook, WebhookVerificationError


def test_a_private_ntfy_server_over_tls(user):
    ntfy, port = os.environ["NTFY_BIN"], free_port()
    user.certificate()
    (user.home / "ntfy.yml").write_text(
        f"listen-http: '-'\nlisten-https: '127.0.0.1:{port}'\nkey-file: key.pem\ncert-file: cert.pem\n"
        "auth-file: auth.db\nauth-default-access: deny-all\n"
    )
    user.start(ntfy, "serve", "--config", "ntfy.yml")
    trust = ssl.create_default_context(cafile=user.home / "cert.pem")

    def get(path, **headers):
        connection = http.client.HTTPSConnection("127.0.0.1", port, context=trust, timeout=LIMIT)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().read().decode()

    eventually(lambda: "true" in get("/v1/health"))
    user.run(ntfy, "user", "--config", "ntfy.yml", "add", "--role=admin", "owner", NTFY_PASSWORD="dummy")
    token = re.search(r"tk_\w+", user.run(ntfy, "token", "--config", "ntfy.yml", "add", "owner"))[0]

    table = f"[notify]\npage_url = 'https://ask.example'\n[notify.ntfy]\nurl = 'https://127.0.0.1:{port}/asks'\n"
    user.configure(table)
    assert "certificate" in user.handraise("notify", "test", code=1)
    user.env["SSL_CERT_FILE"] = str(user.home / "cert.pem")
    assert "403 Forbidden" in user.handraise("notify", "test", code=1)

    user.configure(f"{table}token = '{token}'\npriority = 'high'\n")
    short = user.handraise("ask", "--no-wait", "Größe? 🙂", "-o", "S", "-o", "M", "--agent", "códex")
    long = user.handraise("ask", "--no-wait", "Why " + '"語"' * 5000)

    def both():
        lines = get("/asks/json?poll=1", Authorization=f"Bearer {token}").splitlines()
        return len(lines) == 2 and [json.loads(line) for line in lines]

    first, second = eventually(both)
    link = f"https://ask.example/#request={short}"
    assert first["title"].startswith("códex has a question")
    assert first["message"] == f"Größe? 🙂\nS · M\nAnswer at {link}"
    assert (first["click"], first["priority"]) == (link, 4)
    assert second["message"].endswith(long) and "attachment" not in second


@pytest.mark.parametrize("event", ["request.pending", "request.settled"])
def test_the_standard_webhooks_library_verifies_a_webhook(user, event):
    posts = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
            self.send_response(204)
            self.end_headers()

    secret = "whsec_" + base64.b64encode(os.urandom(32)).decode()
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        table = f"[notify.webhook]\nurl = 'http://127.0.0.1:{server.server_port}'\nsecret = '{secret}'\n"
        settles = event == "request.settled"
        user.configure(f"{table}events = ['{event}']" if settles else table)
        asked = user.handraise("ask", "--no-wait", "Größe? 🙂")
        if settles:
            user.handraise("decline", asked)
        server.timeout = LIMIT
        server.handle_request()
    [(body, headers)] = posts
    verified = Webhook(secret).verify(body, headers)
    assert (verified["type"], verified["data"]["id"]) == (event, asked)
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(body.replace(b"declined" if settles else b"pending", b"answered"), headers)


def test_pythons_mime_parser_reads_an_upload_to_telegram(user):
    uploads = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            url = urllib.parse.urlsplit(self.path)
            if url.path.endswith("/sendDocument"):
                head = f"Content-Type: {self.headers['content-type']}\r\n\r\n".encode()
                form = email.message_from_bytes(head + body, policy=email.policy.HTTP)
                uploads.append((urllib.parse.parse_qs(url.query), form))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"ok": true, "result": {"message_id": 1, "chat": {"id": 7}}}')

    content = b"\r\n--\r\n\r\n" + bytes(range(256)) + b"\r\n"
    file = {"name": 'a "b" & c.bin', "data": base64.b64encode(content).decode()}
    (user.home / "call.json").write_text(json.dumps({"question": "Fine?", "attachments": [file]}))
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        user.configure(f"[notify.telegram]\ntoken = '1:dummy'\nchat = 7\napi_url = '{address}'\n")
        asked = user.handraise("ask", "--no-wait", "--file", "call.json")
        server.timeout = LIMIT
        # The file comes, then the question, and then the edit that lets the notifier exit.
        server.handle_request()
        server.handle_request()
        user.handraise("decline", asked)
        server.handle_request()
    [(query, form)] = uploads
    [part] = form.iter_parts()
    assert query["chat_id"] == ["7"] and file["name"] in query["caption"][0]
    assert part.get_param("name", header="content-disposition") == "document"
    assert (part.get_filename(), part.get_content()) == ("a__b____c.bin", content)
    assert not form.defects


@pytest.mark.parametrize(
    ("capabilities", "shown"), [(["body", "body-markup"], "Use &lt;b&gt;?"), (["body"], "Use <b>?")]
)
def test_a_notification_crosses_a_private_session_bus(user, capabilities, shown):
    (user.home / "bus.conf").write_text(
        f"<busconfig><listen>unix:dir={user.home}</listen><policy context='default'>"
        "<allow send_destination='*'/><allow receive_sender='*'/><allow own='*'/></policy></busconfig>"
    )
    daemon = user.start("dbus-daemon", "--config-file=bus.conf", "--print-address", stdout=subprocess.PIPE, text=True)
    address = daemon.stdout.readline().strip()
    user.env |= {"DISPLAY": "no-such-display", "DBUS_SESSION_BUS_ADDRESS": address}
    user.configure("[notify]\nopen_page = false")
    with open_dbus_connection(address) as service:
        service.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))
        asked = user.handraise("ask", "--no-wait", "Use <b>?")
        while True:
            call = service.receive(timeout=LIMIT)
            if call.header.message_type != MessageType.method_call:
                continue
            if call.header.fields[HeaderFields.member] == "Notify":
                service.send(new_method_return(call, "u", (1,)))
                break
            service.send(new_method_return(call, "as", (capabilities,)))
    application, _, _, title, body, *_ = call.body
    assert application == "handraise" and title.startswith("cli has a question")
    assert body == f"{shown}\nAnswer with: handraise answer {asked}"


def test_two_servers_on_postgresql_announce_once_and_outlive_each_other(postgres, user):
    # $PPID says which process announced.
    user.configure("""[notify.command]\nrun = ['sh', '-c', 'printf "%s %s\\n" $PPID "$(cat)" >> seen']""")
    user.env["HANDRAISE_INBOX"] = postgres
    servers = {}
    for _ in range(2):
        serve = [os.environ["HANDRAISE_BIN"], "serve", "--listen", "127.0.0.1:0"]
        server = user.start(*serve, stdout=subprocess.PIPE, text=True)
        assert server.stdout.readline().startswith("listening on")
        servers[server.pid] = server
    asked = []

    def ask():
        """Returns the process that announced it, and all that was announced."""
        asked.append(user.handraise("ask", "--no-wait", f"Question {len(asked)}?"))
        seen = user.home / ".handraise/seen"
        eventually(lambda: seen.exists() and asked[-1] in seen.read_text())
        lines = [line.split(" ", 1) for line in seen.read_text().splitlines()]
        return int(lines[-1][0]), [json.loads(record)["id"] for _, record in lines]

    for _ in range(10):
        announcer, announced = ask()
    # The notifier that an asker starts may have been quicker than both servers.
    while announcer not in servers and len(asked) < 500:
        announcer, announced = ask()
    assert announced == asked
    servers.pop(announcer).kill()
    # The kill may repeat the last notice. From then on the other server has the channel.
    eventually(lambda: ask()[0] in servers)
    announced = ask()[1]
    assert list(dict.fromkeys(announced)) == asked and len(announced) <= len(asked) + 1
