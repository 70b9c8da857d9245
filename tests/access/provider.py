"""An OpenID Connect provider on loopback: discovery, the code flow with PKCE, signed ID tokens and user info."""

import base64
import hashlib
import json
import secrets
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT_ID, CLIENT_SECRET = "underfoot", "only-for-these-tests"
_CLIENT = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()


class Provider(HTTPServer):
    """Whoever comes is signed in with `claims`, of which those named in `in_user_info` are not in the ID token."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.key = self.signing_key = RSAKey.generate_key(2048, {"kid": "1"})
        self.claims, self.in_user_info, self.codes = {}, (), {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, asked = self.server, urlsplit(self.path)
        if asked.path == "/authorize":
            query, code = dict(parse_qsl(asked.query)), secrets.token_hex()
            provider.codes[code] = query
            self.answer(
                {}, 302, Location=f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"
            )
            return
        paths = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
        paths["userinfo_endpoint"] = "me"
        discovery = {"issuer": provider.issuer} | {name: f"{provider.issuer}/{path}" for name, path in paths.items()}
        keys = {"keys": [provider.key.as_dict(private=False)]}
        self.answer({"/.well-known/openid-configuration": discovery, "/keys": keys, "/me": provider.claims}[asked.path])

    def do_POST(self):
        provider, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.codes.pop(form["code"], {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()
        sent = self.headers["Authorization"], challenge.rstrip("="), form["redirect_uri"]
        if sent != (_CLIENT, asked.get("code_challenge"), asked.get("redirect_uri")):
            self.answer({"error": "invalid_grant"}, 400)
            return
        now = int(time.time())
        claims = {"iss": provider.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        claims |= {name: value for name, value in provider.claims.items() if name not in provider.in_user_info}
        signed = jwt.encode({"alg": "RS256", "kid": "1"}, claims, provider.signing_key)
        self.answer({"access_token": secrets.token_hex(), "token_type": "Bearer", "id_token": signed})

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
