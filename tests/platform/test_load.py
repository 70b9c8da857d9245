"""A running server stays up while clients are slow and assets are locked."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.machines.surveying import new_asset
from tests.slow_clients import BYTES, announced, begun
from tests.stack import until
from underfoot.inspections.intake import transfers
from underfoot.platform import admission, web_server

MORE_THAN_SLOTS = 2 * web_server.SETTINGS["workers"] * admission.SLOTS + 4


@pytest.fixture(scope="module")
def admin(server):
    return server.session()


@pytest.fixture
def draft(server, request):
    return server.api("post", "surveys/drafts/", json={"asset": new_asset(server, request.node.name)}).json()["id"]


def database_of(server):
    return psycopg.connect(json.loads((server.data / "servers.json").read_text())["DATABASE_URL"])


def original(server, draft):
    (file,) = server.api("get", f"surveys/{draft}/").json()["files"]
    return server.api("get", f"files/{file['id']}/original/").content


def answers(server, admin):
    return all(admin.get(f"{server.url}/{path}", timeout=20).ok for path in ["healthz", "api/v1/projects/"] * 4)


def test_uploads_that_hang_hold_neither_pages_nor_connections(server, admin, draft):
    paths = [announced(server, draft, f"{number}.dzt", 6) for number in range(MORE_THAN_SLOTS)]
    token, form = admin.headers["Authorization"], {"Content-Type": "multipart/form-data; boundary=b"}
    pieces = [begun(server, token, "PATCH", path, 6, b"abc") for path in paths]
    wholes = [begun(server, token, "POST", "surveys/", 10**6, b"--b", **form) for _ in paths]
    assert answers(server, admin)
    with database_of(server) as database:
        (connections,) = database.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = 'underfoot'"
        ).fetchone()
    assert connections < MORE_THAN_SLOTS
    for connection in pieces:
        connection.send(b"def")
    assert {connection.getresponse().status for connection in pieces} == {204}
    for connection in (*pieces, *wholes):
        connection.close()


def test_clients_that_never_hang_up_hold_no_pages(server, admin):
    address = urlsplit(server.url)
    with ExitStack() as stack:
        clients = [
            stack.enter_context(socket.create_connection((address.hostname, address.port), 20)) for _ in range(80)
        ]
        for client in clients:
            client.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
        assert {client.recv(12) for client in clients} == {b"HTTP/1.1 200"}
        assert answers(server, admin)


def test_a_resume_takes_over_from_a_silent_connection_at_once(server, admin, draft):
    content = bytes(range(256)) * 8192
    path = announced(server, draft, "a.dzt", len(content))
    with closing(
        begun(server, admin.headers["Authorization"], "PATCH", path, len(content), content[:1_500_000])
    ) as old:
        offset = until(lambda: int(server.api("head", path).headers["Upload-Offset"]))
        headers = {"Content-Type": BYTES, "Upload-Offset": str(offset)}
        server.api("patch", path, data=content[offset:-1], headers=headers)
        old.send(bytes(len(content) - 1_500_000))
        assert old.getresponse().status == 409
    server.api("patch", path, data=content[-1:], headers=headers | {"Upload-Offset": str(len(content) - 1)})
    assert original(server, draft) == content


def test_a_silent_connection_is_given_up(settings):
    settings.SILENCE_S = 1
    with socket.create_server(("127.0.0.1", 0)) as listener:
        web_server.set_limits(SimpleNamespace(LISTENERS=[listener]))
        with socket.create_connection(listener.getsockname()), listener.accept()[0] as ours, pytest.raises(OSError):
            ours.recv(1)


def test_a_connection_is_kept_between_requests_for_as_long_as_any_silence(settings):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = web_server.WebServer(SimpleNamespace(detach=listener.fileno))
    assert server.cfg.keepalive == settings.SILENCE_S == 60


def test_tus_takes_a_chunked_body_and_an_overridden_method(server, admin, draft):
    def send(offset, *chunks):
        headers = {"Content-Type": BYTES, "Upload-Offset": str(offset), "X-HTTP-Method-Override": "PATCH"}
        return admin.post(f"{server.url}/api/v1/{path}", data=iter(chunks), headers=headers).status_code

    path = announced(server, draft, "a.dzt", 6)
    assert [send(0, b"a", b"bc"), send(3, b"def", b"g"), send(3, b"d", b"ef")] == [204, 413, 204]
    assert original(server, draft) == b"abcdef"
    assert server.api("post", path, headers={"X-HTTP-Method-Override": "DELETE"}).status_code == 204


def test_tus_gives_the_offset_while_a_file_is_being_finished(server, admin, draft):
    path = announced(server, draft, "a.dzt", 6)
    server.api("patch", path, data=b"abc", headers={"Content-Type": BYTES, "Upload-Offset": "0"})
    with database_of(server) as database:
        key = [transfers.LOCK_CLASS, int(path.split("/")[1])]
        database.execute("SELECT pg_advisory_lock(%s::integer, %s::integer)", key)
        assert admin.head(f"{server.url}/api/v1/{path}", timeout=20).headers["Upload-Offset"] == "3"


def test_requests_that_wait_for_one_asset_stall_nothing_else(server, admin):
    def rename(asset, name):
        return admin.patch(f"{server.url}/api/v1/assets/{asset}/", json={"name": name}, timeout=60).status_code

    busy, other = new_asset(server, "Busy"), new_asset(server, "Other")
    with ThreadPoolExecutor(MORE_THAN_SLOTS) as threads, database_of(server) as database:
        database.execute("SELECT FROM inspections_asset WHERE id = %s FOR NO KEY UPDATE", [busy])
        waiting = [threads.submit(rename, busy, f"Busy {number}") for number in range(MORE_THAN_SLOTS)]
        until(lambda: database.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
        assert answers(server, admin) and rename(other, "Another") == 200
        assert not any(one.done() for one in waiting)
    assert {one.result() for one in waiting} == {200}
