"""Web Push from a real `serve`, as http-ece, py-vapid and PyJWT read it at a push service on loopback."""

import http.client
import http.server
import json
import os
import queue
import re
import ssl
import subprocess
import threading
import time

import http_ece
import jwt
import pytest
from conftest import LIMIT
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid02
from py_vapid.utils import b64urldecode, b64urlencode


class Service(http.server.ThreadingHTTPServer):
    """Keeps what is posted to it over TLS, by path."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(self.server.status)
            self.send_header("Content-Length", "0")
            self.end_headers()
            self.server.posts[self.path].put((self.headers, body))

    def __init__(self, user):
        super().__init__(("127.0.0.1", 0), self.Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*user.certificate())
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.posts, self.status = {}, 201


@pytest.fixture
def service(user):
    with Service(user) as service:
        user.env["SSL_CERT_FILE"] = str(user.home / "cert.pem")
        threading.Thread(target=service.serve_forever).start()
        yield service
        service.shutdown()


def configure(user, service, more="", server=""):
    user.configure(f"[server]\n{server}\n[notify.push]\nhosts = ['{service.host}']\n{more}")


def serve(user):
    """Starts a server, and gives its host."""
    command = [os.environ["HANDRAISE_BIN"], "serve", "--listen", "127.0.0.1:0", "--no-link"]
    return user.start(*command, stdout=subprocess.PIPE, text=True).stdout.readline().strip().split("//")[1]


class Browser:
    def __init__(self, user, host, service, name):
        self.host, self.service, self.path, self.cookie = host, service, f"/{name}", ""
        self.private, self.auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        service.posts[self.path] = self.posts = queue.Queue()
        self.token = user.handraise("token", "create", "--role", "person", "--name", name)
        self.call("POST", "/sign-in", {"secret": self.token})
        self.key = self.call("GET", "/v1/push", status=200)["key"]

    def call(self, method, path, body=None, status=204, **headers):
        connection = http.client.HTTPConnection(self.host, timeout=LIMIT)
        connection.request(method, path, body and json.dumps(body), {"Cookie": self.cookie, **headers})
        response = connection.getresponse()
        text = response.read()
        assert response.status == status, text
        self.cookie = response.headers.get("Set-Cookie", self.cookie).split(";")[0]
        return json.loads(text or "null")

    def subscribe(self, can_retract=False, **options):
        public = self.private.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        subscription = {
            "endpoint": f"https://{self.service.host}{self.path}",
            "expirationTime": None,
            "keys": {"p256dh": b64urlencode(public), "auth": b64urlencode(self.auth)},
            "canRetract": can_retract,
        }
        return self.call("PUT", "/v1/push", subscription, **options)

    def receive(self):
        """The next push and its headers, once it has passed what the RFCs and Apple's service ask of one."""
        headers, body = self.posts.get(timeout=LIMIT)
        assert headers["Content-Encoding"] == "aes128gcm" and len(body) <= 4096
        assert int(headers["TTL"]) > 0 and headers["Urgency"] in ("normal", "high")
        assert re.fullmatch(r"([\w-]{4}){0,8}", headers.get("Topic", ""))

        assert Vapid02.verify(headers["Authorization"].replace(", ", ","))
        token, key = re.fullmatch(r"vapid t=(\S+), k=(\S+)", headers["Authorization"]).groups()
        assert key == self.key
        public = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), b64urldecode(key.encode()))
        self.claims = jwt.decode(token, public, ["ES256"], audience=f"https://{self.service.host}")
        assert self.claims["exp"] < time.time() + 24 * 3600

        message = http_ece.decrypt(body, private_key=self.private, auth_secret=self.auth, version="aes128gcm")
        return json.loads(message), headers


def test_a_request_is_pushed_and_retracted_only_where_that_is_safe(user, service):
    configure(user, service)
    host = serve(user)
    chrome, safari = Browser(user, host, service, "ada"), Browser(user, host, service, "bob")
    chrome.subscribe(can_retract=True)
    safari.subscribe()

    asked = user.handraise("ask", "--no-wait", "Größe? 🙂", "-o", "S", "-o", "M", "--agent", "códex")
    (message, headers), (same, safari_headers) = chrome.receive(), safari.receive()
    assert message == same and message.pop("title").startswith("códex has a question")
    assert message == {"body": "Größe? 🙂\nS · M", "request": asked, "tag": asked}
    assert (headers["Urgency"], headers["TTL"]) == ("high", "86400") and "Topic" not in safari_headers
    assert chrome.claims["sub"] == "mailto:handraise@example.com"

    user.handraise("answer", asked, "S")
    retraction, later = chrome.receive()
    assert retraction == {"retract": True, "tag": asked} and later["Topic"] == headers["Topic"]

    long = user.handraise("ask", "--no-wait", '"\\' * 5000, "--agent", '"' * 100, "--expire-after", "10m")
    message, headers = safari.receive()
    assert message["tag"] == long and message["body"].startswith('"\\"\\') and int(headers["TTL"]) <= 600


def test_a_burst_is_one_digest_without_text_and_warns_of_the_end_of_the_sign_in(user, service):
    configure(user, service, "text = false\ncontact = 'https://ask.example'", server="signed_in_for = '48h'")
    browser = Browser(user, serve(user), service, "ada")
    for number in range(12):
        user.handraise("ask", "--no-wait", f"A private word {number}?")
    browser.subscribe()
    message, _ = browser.receive()
    assert message["title"] == "cli has 12 requests waiting" and "request" not in message
    assert message["body"].startswith("This device's sign-in ends soon")
    assert browser.claims["sub"] == "https://ask.example"


def test_subscribing_follows_the_config_and_another_process_can_test_it(user, service):
    browser = Browser(user, serve(user), service, "ada")
    assert "no browser has subscribed" in user.handraise("notify", "test", "push", code=1)
    assert f"{service.host} is not a known push service" in browser.subscribe(status=400)["detail"]
    user.configure("[notify]\npush = false")
    assert browser.call("GET", "/v1/push", status=200) == {"key": None, "endpoint": None, "endsAt": None}
    assert "turned off" in browser.subscribe(status=400)["detail"]

    configure(user, service)
    assert (
        "only a signed-in browser" in browser.subscribe(status=403, Authorization=f"Bearer {browser.token}")["detail"]
    )
    browser.subscribe()
    assert user.handraise("notify", "test") == "push (subscribed browsers): sent"
    message, _ = browser.receive()
    assert message["body"].endswith("needs no answer.") and "request" not in message

    service.status = 410
    assert "its subscription has ended" in user.handraise("notify", "test", "push", code=1)
    assert browser.call("GET", "/v1/push", status=200)["endpoint"] is None


def test_two_servers_on_postgresql_share_one_key_and_push_once(postgres, user, service):
    user.env["HANDRAISE_INBOX"] = postgres
    configure(user, service)
    ada, bob = (Browser(user, serve(user), service, name) for name in ("ada", "bob"))
    assert ada.key == bob.key
    ada.subscribe(can_retract=True)
    bob.subscribe()
    asked = [user.handraise("ask", "--no-wait", f"Question {number}?") for number in range(3)]
    assert [bob.receive()[0]["tag"] for _ in asked] == asked == [ada.receive()[0]["tag"] for _ in asked]

    bob.call("POST", "/sign-out")
    last = user.handraise("ask", "--no-wait", "And now?")
    assert ada.receive()[0]["tag"] == last
    user.handraise("withdraw", last)
    assert ada.receive()[0] == {"retract": True, "tag": last} and bob.posts.empty()
