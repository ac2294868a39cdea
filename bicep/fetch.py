"""Downloads statecheck, verifies it, and saves it at the path given as the only argument.

This file is part of run.sh, and must run on Python 3.9 with only the standard library. Failures print one stderr line.
"""

from __future__ import annotations

import gzip
import hashlib
import http.client
import io
import ipaddress
import json
import os
import re
import signal
import ssl
import subprocess
import sys
import tarfile
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

MAX_BYTES = 64 << 20
RETRY_PAUSES = (1, 2, 4, 8, 15)
# This is in addition to the wait for a role. The module's timeout allows for both.
DOWNLOAD_SECONDS = 300
# Some hosts reject Python's default user agent.
USER_AGENT = "statecheck-bootstrap"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
AZURE_REGISTRIES = (".azurecr.io", ".azurecr.cn", ".azurecr.us")
MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json"
)
IMAGE = re.compile(r"([A-Za-z0-9.-]+(?::\d+)?|\[::1\](?::\d+)?)/([a-z0-9._/-]+)(?::[\w.-]+)?@(sha256:[0-9a-f]{64})")

# Tokens and signatures that were sent. A server may quote them back, and they must not reach the log.
secrets: set[str] = set()


class Failure(Exception):
    """Ends the script with this message."""


class Denied(Failure):
    """A 401 or 403."""


class Answer(NamedTuple):
    status: int
    headers: Any
    body: bytes


class NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def one_line(text: object) -> str:
    """Makes untrusted text safe to print in a log."""
    line = str(text)
    for secret in sorted(secrets, key=len, reverse=True):
        line = line.replace(secret, "(hidden)")
    line = "".join(c if c.isprintable() else " " for c in line)
    # Pipelines take ##vso[, ##[ and ::name:: as commands, so no # or : may follow another.
    return re.sub(r"([#:])(?=\1)", r"\1 ", line)[:900]


def say(text: str) -> None:
    print(one_line(text))


def remember_secrets(url: str, headers: dict[str, str], form: dict[str, str]) -> None:
    query = urlsplit(url).query
    signatures = [value for name, value in parse_qsl(query) if name == "sig"]
    tokens = [value for name, value in form.items() if name.endswith("_token")]
    credentials = [headers.get("Authorization", "").removeprefix("Bearer "), headers.get("X-Identity-Header", "")]
    secrets.update(filter(None, [query, *signatures, *tokens, *credentials]))


def host_of(url: str) -> str:
    """Returns the host. No other part of a URL is printed, because the query may hold a signature."""
    return urlsplit(url).hostname or "(no host)"


def is_loopback(url: str) -> bool:
    try:
        return ipaddress.ip_address(host_of(url)).is_loopback
    except ValueError:
        return host_of(url) == "localhost"


def read_limited(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Failure("the download is larger than 64 MiB, so it is not statecheck: check the source")
    return data


def exchange(url: str, headers: dict[str, str], form: dict[str, str] | None, is_local: bool) -> Answer:
    context = ssl.create_default_context()
    for bundle in filter(None, map(setting, ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"))):
        context.load_verify_locations(bundle)
    proxies = urllib.request.ProxyHandler({} if is_local else None)
    opener = urllib.request.build_opener(proxies, NoRedirects, urllib.request.HTTPSHandler(context=context))
    remember_secrets(url, headers, form or {})
    data = urlencode(form).encode() if form else None
    request = urllib.request.Request(url, data, {"User-Agent": USER_AGENT, **headers})
    try:
        response = opener.open(request, timeout=30)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        body = read_limited(response)
        if len(body) < int(response.headers.get("Content-Length", 0)):
            raise ConnectionError("the answer was cut off")
        return Answer(response.code, response.headers, body)


def ask(url: str, headers: dict[str, str], form: dict[str, str] | None = None, is_identity: bool = False) -> Answer:
    """Sends one request, and retries transient failures."""
    is_local = is_identity or is_loopback(url)
    if urlsplit(url).scheme not in (("https", "http") if is_local else ("https",)):
        raise Failure(f"{host_of(url)} must be reached over https")
    # The metadata service answers 404 and 410 while it is being updated.
    retry_statuses = (408, 429, 404, 410) if is_identity else (408, 429)
    for pause in (*RETRY_PAUSES, 0):
        try:
            answer = exchange(url, headers, form, is_local)
            if answer.status < 500 and answer.status not in retry_statuses:
                return answer
            fault, retry_after = f"HTTP {answer.status}", answer.headers.get("Retry-After", "")
        except http.client.InvalidURL:
            raise Failure(f"the URL for {host_of(url)} has a space or a control character") from None
        except http.client.HTTPException as error:
            # Only the error's type is shown, because its text comes from the server.
            fault, retry_after = f"a broken answer ({type(error).__name__})", ""
        except OSError as error:
            cause = getattr(error, "__context__", None) or error
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise Failure(f"the certificate of {host_of(url)} is not trusted: {cause.verify_message}") from None
            fault, retry_after = str(cause), ""
        if pause:
            say(f"{host_of(url)}: {fault}; trying again")
            time.sleep(max(pause, int(retry_after) if retry_after.isdecimal() else 0))
    raise Failure(f"{host_of(url)} cannot be reached ({fault}): check the source, and the script's outbound access")


def download(url: str, headers: dict[str, str]) -> Answer:
    for _ in range(10):
        answer = ask(url, headers)
        if answer.status not in (301, 302, 303, 307, 308):
            return answer
        target = urljoin(url, answer.headers.get("Location", ""))
        if urlsplit(target)[:2] != urlsplit(url)[:2]:
            headers = {name: value for name, value in headers.items() if name != "Authorization"}
        url = target
    raise Failure(f"{host_of(url)} redirects without end")


def body_of(answer: Answer, what: str) -> bytes:
    if answer.status in (401, 403):
        raise Denied(f"access to {what} is refused (HTTP {answer.status})")
    if answer.status != 200:
        raise Failure(f"{what} cannot be fetched (HTTP {answer.status}): check that it was published there")
    return answer.body


def verified(data: bytes, digest: str, what: str) -> bytes:
    actual = "sha256:" + hashlib.sha256(data).hexdigest()
    if actual != digest:
        raise Failure(f"{what} has the digest {actual}, not {digest}, so nothing was run: publish it again")
    return data


def reason_in(body: bytes) -> str:
    """Returns only the fields that explain an error, because the others could hold a token."""
    try:
        fields = json.loads(body)
        return " ".join(str(fields[key]) for key in ("error", "error_description", "message") if key in fields)
    except (ValueError, TypeError):
        return ""


def identity_token() -> str:
    query = {"resource": "https://containerregistry.azure.net", "api-version": "2018-02-01"}
    base = setting("AZURE_POD_IDENTITY_AUTHORITY_HOST") or "http://169.254.169.254"
    url, headers, id_key = base.rstrip("/") + "/metadata/identity/oauth2/token", {"Metadata": "true"}, "msi_res_id"
    if setting("IDENTITY_ENDPOINT") and setting("IDENTITY_HEADER"):
        url, headers = setting("IDENTITY_ENDPOINT"), {"X-Identity-Header": setting("IDENTITY_HEADER")}
        id_key, query["api-version"] = "mi_res_id", "2019-08-01"
    if setting("AZURE_CLIENT_ID"):
        query["client_id"] = setting("AZURE_CLIENT_ID")
    elif setting("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY"):
        query[id_key] = setting("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY")
    answer = ask(f"{url}?{urlencode(query)}", headers, is_identity=True)
    if answer.status != 200:
        raise Failure(f"the script's identity got no token: HTTP {answer.status} {reason_in(answer.body)}")
    return str(json.loads(answer.body)["access_token"])


class Registry:
    def __init__(self, host: str, repository: str) -> None:
        host = "registry-1.docker.io" if host == "docker.io" else host.lower()
        self.host, self.repository, self.scope = host, repository, f"repository:{repository}:pull"
        self.base = f"{'http' if is_loopback('//' + host) else 'https'}://{host}"
        self.headers = {"Accept": MANIFEST_TYPES}

    def fetch(self, kind: str, digest: str) -> bytes:
        url, what = f"{self.base}/v2/{self.repository}/{kind}/{digest}", f"{self.host}/{self.repository}"
        try:
            answer = download(url, self.headers)
            if answer.status == 401:
                self.sign_in_anonymously(answer.headers.get("WWW-Authenticate", ""))
                answer = download(url, self.headers)
            data = body_of(answer, what)
        except Denied as denial:
            # The identity's token goes to Azure Container Registry's own domains, and never where a challenge points.
            if not host_of(self.base).endswith(AZURE_REGISTRIES):
                raise Failure(f"{denial}: make the image public, or publish it to Azure Container Registry") from None
            data = self.fetch_as_identity(url, what)
        return verified(data, digest, "the image's manifest" if kind == "manifests" else "a layer of the image")

    def sign_in_anonymously(self, challenge: str) -> None:
        fields = {name.lower(): value for name, value in re.findall(r'(\w+)="([^"]*)"', challenge)}
        if challenge.lower().startswith("bearer") and "realm" in fields:
            query = urlencode({"service": fields.get("service", self.host), "scope": self.scope})
            answer = download(fields["realm"] + ("&" if "?" in fields["realm"] else "?") + query, {})
            # Some registries answer an anonymous caller with 400 or 404.
            if answer.status == 200:
                grant = json.loads(answer.body)
                self.headers["Authorization"] = f"Bearer {grant.get('token') or grant['access_token']}"

    def fetch_as_identity(self, url: str, what: str) -> bytes:
        give_up_at, pause = time.monotonic() + role_wait(), 1
        while True:
            try:
                refresh = self.grant("exchange", "access_token", identity_token(), {})["refresh_token"]
                access = self.grant("token", "refresh_token", refresh, {"scope": self.scope})["access_token"]
                self.headers["Authorization"] = f"Bearer {access}"
                return body_of(download(url, self.headers), what)
            except Denied as denial:
                if time.monotonic() >= give_up_at:
                    raise Failure(
                        f"{denial}: give the script's identity AcrPull and Container Registry Repository Reader "
                        "(the module does, given source.registryId), and check the registry's firewall"
                    ) from None
                say(f"{denial}; waiting for the pull role to take effect")
                time.sleep(pause)
                pause = min(2 * pause, 20)

    def grant(self, step: str, kind: str, token: str, more: dict[str, str]) -> Any:
        form = {"grant_type": kind, "service": self.host, kind: token, **more}
        return json.loads(body_of(ask(f"{self.base}/oauth2/{step}", {}, form), f"a token for {self.host}"))


def role_wait() -> int:
    return int(setting("STATECHECK_ROLE_WAIT_SECONDS") or 600)


def is_linux_amd64(variant: Any) -> bool:
    platform = variant.get("platform", {})
    return (platform.get("os"), platform.get("architecture")) == ("linux", "amd64")


def open_layer(data: bytes) -> tarfile.TarFile:
    try:
        return tarfile.open(fileobj=io.BytesIO(data))
    except tarfile.ReadError:
        # Python reads zstd only from 3.14.
        cause = "is compressed with zstd" if data.startswith(ZSTD_MAGIC) else "is not a tar file"
        raise Failure(f"a layer of the image {cause}: publish it with scripts/publish.sh, which uses gzip") from None


def from_image(reference: str) -> bytes:
    match = IMAGE.fullmatch(reference)
    if not match:
        raise Failure(f"the image {reference} must read registry/repository@sha256:DIGEST; a tag alone can change")
    say(f"pulling {reference}")
    registry = Registry(match[1], match[2])
    manifest = json.loads(registry.fetch("manifests", match[3]))
    while "manifests" in manifest:
        variant = next(filter(is_linux_amd64, manifest["manifests"]), None)
        if not variant:
            raise Failure(f"the image {reference} has no linux/amd64 variant: publish it with scripts/publish.sh")
        manifest = json.loads(registry.fetch("manifests", variant["digest"]))
    for layer in reversed(manifest["layers"]):
        with open_layer(registry.fetch("blobs", layer["digest"])) as archive:
            for entry in archive:
                if entry.isfile() and os.path.normpath("/" + entry.name.lstrip("/")) == "/statecheck":
                    return read_limited(archive.extractfile(entry) or io.BytesIO())
    raise Failure(f"the image {reference} has no file /statecheck: publish it with scripts/publish.sh")


def from_url(url: str, checksum: str) -> bytes:
    digest = "sha256:" + checksum.lower().removeprefix("sha256:")
    if not re.fullmatch("sha256:[0-9a-f]{64}", digest):
        raise Failure("STATECHECK_BINARY_SHA256 must be the file's sha256 checksum, 64 hexadecimal digits")
    what = f"the binary on {host_of(url)}"
    say(f"downloading {what}")
    try:
        data = verified(body_of(download(url, {}), what), digest, what)
    except Denied as denial:
        raise Failure(f"{denial}: make it public, or give a SAS URL that has not expired") from None
    return read_limited(gzip.GzipFile(fileobj=io.BytesIO(data))) if data.startswith(b"\x1f\x8b") else data


def can_start(program: Path) -> bool:
    """Lets the kernel check the file, because bash would run an empty file or text as a script and could exit 0."""
    if program.read_bytes().startswith(b"#!"):
        return True
    try:
        trial = subprocess.run([program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError:
        return False
    return trial.returncode == 0


def out_of_time(*_: object) -> None:
    raise Failure("the download took too long: check the script's outbound access")


def main(destination: Path) -> None:
    image, url = setting("STATECHECK_IMAGE"), setting("STATECHECK_BINARY_URL")
    if bool(image) == bool(url):
        raise Failure("set exactly one of STATECHECK_IMAGE and STATECHECK_BINARY_URL (the module's source)")
    signal.signal(signal.SIGALRM, out_of_time)
    signal.alarm(role_wait() + DOWNLOAD_SECONDS)
    destination.write_bytes(from_image(image) if image else from_url(url, setting("STATECHECK_BINARY_SHA256")))
    destination.chmod(0o700)
    if not can_start(destination):
        raise Failure(
            f"the download ({destination.stat().st_size} bytes) is not a program that runs here: "
            "publish the static x86-64 Linux binary with scripts/publish.sh"
        )


try:
    main(Path(sys.argv[1]))
except Failure as failure:
    sys.stderr.write(f"error: statecheck could not be fetched: {one_line(failure)}\n")
    sys.exit(3)
except Exception as unexpected:
    # Only the error's type is shown, because its text could quote a token or a signed URL.
    sys.stderr.write(f"error: statecheck could not be fetched ({type(unexpected).__name__}): check the source\n")
    sys.exit(3)
