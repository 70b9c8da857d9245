"""A real SMTP server and a real webhook receiver, on loopback."""

import email
import email.policy
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller

from tests.stack import PASSWORD
from underfoot.inspections.accounts import access
from underfoot.inspections.alerts import deliveries, gathering, webhooks
from underfoot.inspections.models.alerts import Event


class Inbox(list):
    reply = "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.reply.startswith("2"):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.reply

    def to(self, name):
        """The subject and the body of each message to that user."""
        own = [one for one in self if one["To"] == f"{name}@example.org"]
        return [f"{one['Subject']}\n{one.get_content()}".replace("\r", "").lstrip() for one in own]


@pytest.fixture
def inbox(settings):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(found := Inbox(), "127.0.0.1", port, server_hostname="localhost")
    server.start()
    settings.EMAIL_BACKEND, settings.EMAIL_USE_TLS = "django.core.mail.backends.smtp.EmailBackend", False
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", port
    settings.DEFAULT_FROM_EMAIL, settings.PUBLIC_URL = "underfoot@example.org", "http://testserver"
    yield found
    server.stop()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, answer = self.rfile.read(int(self.headers["Content-Length"])), self.server.answer
        self.server.requests.append((self.path, self.headers, body))
        if answer == "hang":
            self.server.closing.wait()
            return
        self.send_response(answer)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    answer, connections = 200, 0

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.closing = [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.chat_url = f"mmost://127.0.0.1:{self.server_port}/token"

    def verify_request(self, *_):
        self.connections += 1
        return True

    def bodies(self):
        return [json.loads(body) for _, _, body in self.requests]


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_NETWORKS = ["127.0.0.1"]
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def hook(project, receiver):
    return webhooks.create(project, "Works system", "json", receiver.url, Event.Kind.values)


@pytest.fixture
def reader(project):
    def subscribed(name, pace="at_once", kinds=Event.Kind.values, role="inspector"):
        user = access.create_user(name, PASSWORD, email=f"{name}@example.org")
        if role:
            access.set_member(project, name, role)
        gathering.subscribe(user, pace, kinds)
        return user

    return subscribed


@pytest.fixture
def deliver(db):
    """One round of the courier, in this thread."""

    def round_():
        gathering.gather()
        for route in deliveries.due_routes():
            deliveries.deliver(route)

    return round_
