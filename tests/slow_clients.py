"""Uploads that hang, or trickle."""

import http.client
from base64 import b64encode
from urllib.parse import urlsplit

BYTES = "application/offset+octet-stream"


def announced(server, draft, name, size_bytes):
    """The path of a new transfer."""
    metadata = f"survey {b64encode(str(draft).encode()).decode()},filename {b64encode(name.encode()).decode()}"
    headers = {"Upload-Length": str(size_bytes), "Upload-Metadata": metadata}
    return f"transfers/{server.api('post', 'transfers/', headers=headers).json()['id']}/"


def begun(server, authorization, method, path, size_bytes, first, **headers):
    """A connection that has sent the first bytes of a request."""
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=120)
    headers = {"Content-Type": BYTES, "Upload-Offset": 0, "Content-Length": size_bytes} | headers
    connection.request(method, f"/api/v1/{path}", first, headers | {"Authorization": authorization})
    return connection
