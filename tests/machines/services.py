"""Real PgBouncer, Valkey with TLS, and MinIO. To install MinIO: python -m tests.machines.services"""

import asyncio
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import pytest

from tests.machines.weed import BUCKET, client_of, free_ports
from underfoot.platform.embedded import postgres, programs
from underfoot.platform.embedded.children import running, wait_until
from underfoot.platform.folders import cache_dir, is_root

MINIO = cache_dir() / "minio2024-12"  # the last that needs Content-MD5


class Relay:
    """Passes connections on from one unix socket to another."""

    def __init__(self, path, target):
        self.target, self.ends, self.silenced = str(target), [], set()
        self.listener = socket.create_server(str(path), family=socket.AF_UNIX)
        path.chmod(0o777)
        Thread(target=self._accept, daemon=True).start()

    def fail_over(self):
        """The connections made so far stay open, and pass nothing more."""
        self.silenced |= set(self.ends)

    def close(self):
        for end in (self.listener, *self.ends):
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.socket(socket.AF_UNIX)
                ends[1].connect(self.target)
                self.ends += ends
                for pair in (ends, ends[::-1]):
                    Thread(target=self._pass, args=pair, daemon=True).start()

    def _pass(self, source, target):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and source not in self.silenced:
                target.sendall(data)
            if not data:
                target.shutdown(socket.SHUT_RDWR)


@contextmanager
def pgbouncer(database):
    """Yields the folder of its socket. It is in session mode, and otherwise as it comes."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("PgBouncer is not installed")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        relay = Relay(folder / ".s.PGSQL.1", Path(database["HOST"], ".s.PGSQL.5432"))  # PostgreSQL admits only us.
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={folder} port=1 user={database['USER']}\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 5432\nauth_type = any\npool_mode = session\n"
        )
        account = {"user": postgres._account().pw_uid} if is_root() else {}
        if account:
            shutil.chown(folder, account["user"])
        with running(
            "PgBouncer", [program, folder / "pgbouncer.ini"], signal.SIGKILL, folder / "log", **account
        ) as child:
            wait_until((folder / ".s.PGSQL.5432").exists, child)
            yield folder
        relay.close()


@contextmanager
def valkey_with_tls(folder, name):
    """Yields its port. Its certificate is for that name, signed by itself, in `folder / "cert.pem"`."""
    cert, key, (port,) = folder / "cert.pem", folder / "key.pem", free_ports(1)
    command = [programs.program("openssl"), "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=tests"]
    subprocess.run([*command, "-addext", f"subjectAltName={name}", "-out", cert, "-keyout", key], check=True)
    options = {"port": 0, "tls-port": port, "bind": "127.0.0.1", "tls-cert-file": cert, "tls-key-file": key}
    options |= {"tls-auth-clients": "no", "save": "", "locale-collate": "C"}
    command = [
        programs.program("valkey-server"),
        *(str(x) for one, value in options.items() for x in (f"--{one}", value)),
    ]
    with running("Valkey", command, signal.SIGKILL, folder / "log", cwd=folder) as child:
        wait_until(lambda: "Ready to accept" in (folder / "log").read_text(), child)
        yield port


@contextmanager
def minio(folder):
    """Yields the variables that lead to its bucket."""
    from botocore.exceptions import BotoCoreError, ClientError

    if not (MINIO / "complete").exists():
        pytest.skip("MinIO is not installed")
    (port,), user, password = free_ports(1), secrets.token_hex(8), secrets.token_hex(16)
    own = {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    variables = {"UNDERFOOT_S3_BUCKET": BUCKET, "UNDERFOOT_S3_ENDPOINT": f"http://127.0.0.1:{port}"}
    variables |= {"UNDERFOOT_S3_ACCESS_KEY": user, "UNDERFOOT_S3_SECRET_KEY": password}
    client = client_of(variables)

    def has_bucket():
        with suppress(BotoCoreError, ClientError):
            return client.create_bucket(Bucket=BUCKET)

    command = [MINIO / "bin" / "minio", "server", "--address", f"127.0.0.1:{port}", folder / "files"]
    with running("MinIO", command, signal.SIGKILL, folder / "log", env=own | {"HOME": str(folder)}) as child:
        wait_until(has_bucket, child)
        yield variables


if __name__ == "__main__" and not (MINIO / "complete").exists():
    asyncio.run(programs.install(MINIO, ["minio-server 2024.12.*"]))
    (MINIO / "complete").touch()
