"""A fake Azure Resource Manager and login authority on loopback, for the real `az`.

    with FakeArm({app_id: app_json}) as env:       # env: variables for any az subprocess
        done = env.az("containerapp", "show", "--ids", app_id)
        assert env.requests[-1].query["api-version"] == "2025-07-01"
        assert env.blocked == []                   # az tried to reach no other host
    # Options: extension_dir=, login=False.

Paths match case-insensitively. A value is a JSON document, or a callable that takes a
Request and returns (status, document) or (status, document, headers). `env.delay(seconds)`
holds back every later ARM reply. PATCH is applied as a JSON merge patch (RFC 7396)
and nothing is validated: the fake shows what az sends, not what Azure would accept.
Needs only `cryptography`, which azure-cli-core depends on.
"""

import copy
import datetime
import ipaddress
import json
import ssl
import subprocess
import tempfile
import threading
import time
from collections import namedtuple
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from . import sandbox

HOST = "127.0.0.1"
SUBSCRIPTION = "00000000-0000-0000-0000-000000000001"
TENANT = "00000000-0000-0000-0000-000000000002"
CLIENT = "00000000-0000-0000-0000-000000000003"
TOKEN = "fake-access-token"

Request = namedtuple("Request", "method path query body")


def merge_patch(target, patch):
    """Apply a patch, in which objects merge, null deletes and all else replaces."""
    if isinstance(patch, list):  # az crashes on a reply that echoes its own nulls in rules
        return [merge_patch(None, item) for item in patch]
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


class Env(dict):
    """Environment variables for az, plus what the server has seen."""

    def __init__(self, variables, arm):
        super().__init__(variables)
        self.url = arm.url
        self.requests = arm.requests  # ARM calls, in order; token calls are left out
        self.blocked = arm.blocked  # other hosts az asked for; each was refused
        self.resource = arm.resource
        self.reset = arm.reset
        self.delay = arm.delay

    def az(self, *args, timeout=120, **kwargs):
        """Run az and return the CompletedProcess, with text stdout and stderr."""
        if "input" not in kwargs:
            kwargs.setdefault("stdin", subprocess.DEVNULL)
        command = [*sandbox.AZ, *args]
        return subprocess.run(
            command,
            env=self,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
            **kwargs,
        )


class Routes:
    """What Resource Manager serves, and the requests that it has had."""

    def __init__(self, resources):
        self.requests = []
        self.reset(resources)

    def reset(self, resources):
        """Serve these resources in place of the present ones, and forget past requests."""
        self._resources = {
            path.lower().rstrip("/"): copy.deepcopy(document)
            for path, document in resources.items()
        }
        self.requests.clear()
        self.delay(0)

    def delay(self, seconds):
        self._delay_seconds = seconds

    def resource(self, path):
        """Return the document now stored at a path, after any PATCH or PUT."""
        return self._resources[path.lower().rstrip("/")]

    def answer(self, request):
        """Return (status, document) for one authenticated ARM request."""
        self.requests.append(request)
        time.sleep(self._delay_seconds)
        key = request.path.lower().rstrip("/")
        stored = self._resources.get(key)
        if callable(stored):
            return stored(request)
        if request.method == "PUT":
            self._resources[key] = request.body
        elif request.method == "PATCH" and stored is not None:
            self._resources[key] = merge_patch(stored, request.body)
        if key in self._resources:
            return 200, self._resources[key]
        if key == "/subscriptions":
            return 200, {
                "value": [
                    {
                        "id": f"/subscriptions/{SUBSCRIPTION}",
                        "state": "Enabled",
                        "subscriptionId": SUBSCRIPTION,
                        "tenantId": TENANT,
                        "displayName": "Fake subscription",
                    }
                ]
            }
        if key.endswith("/providers/microsoft.app"):
            return 200, {"namespace": "Microsoft.App", "registrationState": "Registered"}
        if key.endswith("/listsecrets"):
            return 200, {"value": []}
        return 404, _error("ResourceNotFound", f"The resource '{request.path}' was not found.")

    def serve(self, *documents, **routes):
        self.reset({**{document["id"]: document for document in documents}, **routes})


class FakeArm(Routes):
    """Context manager: starts the servers, logs az in, yields an Env."""

    def __init__(self, resources, extension_dir=None, login=True):
        super().__init__(resources)
        self.url = None
        self.blocked = []
        self._extension_dir = extension_dir
        self._login = login
        self._cleanup = None

    def __enter__(self):
        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fake-arm-")))
            self.url = f"https://{HOST}:{self._serve(stack, _ArmHandler, _tls_context(home))}"
            proxy = f"http://{HOST}:{self._serve(stack, _RefusingProxy)}"
            self._write_config(home)
            env = Env(self._variables(home, proxy), self)
            if self._login:
                done = env.az(
                    "login",
                    "--service-principal",
                    "--username",
                    CLIENT,
                    "--password",
                    "not-a-secret",
                    "--tenant",
                    TENANT,
                )
                if done.returncode:
                    raise RuntimeError(f"az login against the fake failed:\n{done.stderr}")
                self.requests.clear()
            self._cleanup = stack.pop_all()
        return env

    def __exit__(self, *exc_info):
        self._cleanup.close()

    def _serve(self, stack, handler, tls=None):
        server = stack.enter_context(_Server((HOST, 0), handler))
        server.arm = self
        if tls:
            server.socket = tls.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        stack.callback(server.shutdown)
        return server.server_address[1]

    def _write_config(self, home):
        # An authority that ends in /adfs makes MSAL skip its public instance discovery.
        (home / "clouds.config").write_text(
            "[FakeCloud]\n"
            f"endpoint_resource_manager = {self.url}/\n"
            f"endpoint_active_directory = {self.url}/adfs\n"
            f"endpoint_active_directory_resource_id = {self.url}/\n",
            encoding="utf-8",
        )

    def _variables(self, home, proxy):
        variables = {
            name: value
            for name, value in sandbox.variables(home, self._extension_dir).items()
            if not name.upper().endswith("_PROXY")
        }
        variables.update(
            AZURE_CLOUD_NAME="FakeCloud",
            AZURE_CORE_INSTANCE_DISCOVERY="false",
            AZURE_CORE_ENCRYPT_TOKEN_CACHE="false",
            AZURE_EXTENSION_INDEX_URL=f"{self.url}/extension-index.json",
            REQUESTS_CA_BUNDLE=str(home / "cert.pem"),
            HTTP_PROXY=proxy,
            HTTPS_PROXY=proxy,
            NO_PROXY=HOST,
        )
        return variables


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # az connects many times at once, and a dropped try costs a second.


class _QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, status, document, headers=None):
        payload = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)


class _ArmHandler(_QuietHandler):
    protocol_version = "HTTP/1.1"  # Connections are kept open, as Azure keeps them.
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # az may have given up waiting, or ended.
            super().handle()

    def dispatch(self):
        arm = self.server.arm
        url = urlsplit(self.path)
        raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        if url.path == "/adfs/.well-known/openid-configuration":
            self.reply(
                200,
                {
                    "issuer": f"{arm.url}/adfs",
                    "authorization_endpoint": f"{arm.url}/adfs/oauth2/authorize",
                    "token_endpoint": f"{arm.url}/adfs/oauth2/token",
                },
            )
        elif url.path == "/adfs/oauth2/token":
            self.reply(200, {"access_token": TOKEN, "token_type": "Bearer", "expires_in": 86400})
        elif self.headers.get("Authorization") != f"Bearer {TOKEN}":
            self.reply(401, _error("AuthenticationFailed", "No valid bearer token."))
        else:
            request = Request(
                self.command,
                unquote(url.path),
                dict(parse_qsl(url.query)),
                json.loads(raw) if raw else None,
            )
            self.reply(*arm.answer(request))

    do_GET = do_POST = do_PUT = do_PATCH = dispatch


class _RefusingProxy(_QuietHandler):
    """Takes every request meant for another host, notes it and forwards nothing."""

    def refuse(self):
        self.server.arm.blocked.append(self.path)
        self.reply(403, _error("Blocked", "Only the fake server may be called."))

    do_CONNECT = do_GET = do_HEAD = do_POST = refuse


def _error(code, message):
    return {"error": {"code": code, "message": message}}


def _tls_context(folder):
    """Write a throw-away self-signed certificate for HOST and return a server context."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "fake-arm")])
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    address = x509.IPAddress(ipaddress.ip_address(HOST))
    cert = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - day)
        .not_valid_after(now + day)
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(cert.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context
