"""A host's REST API: paging, waiting, retrying, and keeping the token to its own server."""

import os
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import httpx
import msgspec

from evalgate import __version__
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import plural, quote

Value = TypeVar("Value")
JsonBody = dict[str, str] | None

TIMEOUT_SECONDS = 20.0
ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 90
MOST_PAGES = 100
TOKEN_PATTERN = r"[!-~]+"
ADDRESS_PATTERN = r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w./-]*)?"
_MOST_REDIRECTS = 3
# What GitHub asks for when a limit names no time. It doubles while the limit lasts.
_UNTIMED_WAIT_SECONDS = 60


class RefusedError(SurroundingsError):
    """The host understood the request, and said no."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class UnansweredError(SurroundingsError):
    """The request may or may not have taken effect."""


class _ErrorReply(msgspec.Struct):
    message: object = None
    error: object = None


class ApiClient:
    def __init__(self, http: httpx.Client, host_name: str, api: str, project: str, token: str) -> None:
        self._http = http
        self._host_name = host_name
        self._api = api
        self._token = token
        # The path of the repository's own resources, such as `/repos/OWNER/NAME`.
        self.project = project

    def get(self, path: str, kind: type[Value]) -> Value:
        return self._decode(self._send("GET", self._api + path), kind)

    def pages(self, path: str, kind: type[list[Value]]) -> list[Value]:
        """The whole list or an error, since a later page can overturn an earlier one."""
        items: list[Value] = []
        first = httpx.URL(self._api + path).copy_set_param("per_page", 100)
        url = str(first)
        for _ in range(MOST_PAGES):
            response = self._send("GET", url)
            items += self._decode(response, kind)
            # GitLab's links name its public address, which need not be the one that a runner was given.
            if next_page := response.headers.get("x-next-page"):
                url = str(first.copy_set_param("page", next_page))
            elif "next" in response.links:
                url = self._within_api(response, response.links["next"]["url"])
            else:
                return items
        raise SurroundingsError(f"{self._host_name}'s list runs past {MOST_PAGES} pages.")

    def post(self, path: str, body: JsonBody, kind: type[Value]) -> Value:
        """Never repeated blindly: after an `UnansweredError`, the caller must look before trying again."""
        return self._decode(self._send("POST", self._api + path, body), kind)

    def send(self, method: str, path: str, body: JsonBody = None) -> None:
        """For a request whose reply does not matter."""
        self._send(method, self._api + path, body)

    def _send(self, method: str, url: str, body: JsonBody = None) -> httpx.Response:
        attempt = 0
        while True:
            attempt += 1
            try:
                response = self._exchange(method, url, body)
            except UnansweredError:
                if method == "POST" or attempt == ATTEMPTS:
                    raise
                back_off(attempt)
                continue
            if response.is_success:
                return response
            wait = _limit_wait(response, attempt)
            if wait is None:
                raise RefusedError(response.status_code, self._describe(response))
            if attempt == ATTEMPTS or wait > LONGEST_WAIT_SECONDS:
                raise SurroundingsError(
                    f"{self._describe(response)} That is a rate limit: run the job again in {plural(wait, 'second')}."
                )
            time.sleep(wait)

    def _exchange(self, method: str, url: str, body: JsonBody) -> httpx.Response:
        for _ in range(_MOST_REDIRECTS + 1):
            try:
                response = self._http.request(method, url, json=body)
            except httpx.RequestError as error:
                told = self._quote(f"{type(error).__name__}: {error}")
                raise UnansweredError(f"{self._host_name} did not answer: {told}.") from None
            if response.is_server_error:
                raise UnansweredError(self._describe(response))
            if not response.has_redirect_location:
                return response
            url = self._within_api(response, response.headers["location"])  # a renamed repository
        raise SurroundingsError(f"{self._host_name} redirects without end.")

    def _within_api(self, response: httpx.Response, link: str) -> str:
        home = response.url
        try:
            url = home.join(link)
            if (url.scheme, url.netloc) == (home.scheme, home.netloc):
                return str(url)
        except (httpx.InvalidURL, ValueError):
            pass
        raise SurroundingsError(
            f"{self._host_name}'s answer points to {self._quote(link)}, and the token goes to no other host."
        )

    def _decode(self, response: httpx.Response, kind: type[Value]) -> Value:
        try:
            return msgspec.convert(response.json(), kind)
        except (ValueError, msgspec.ValidationError) as error:
            raise SurroundingsError(f"{self._host_name}'s answer cannot be read: {self._quote(error)}.") from None

    def _describe(self, response: httpx.Response) -> str:
        try:
            reply = self._decode(response, _ErrorReply)
        except SurroundingsError:
            reply = _ErrorReply()
        told = reply.message or reply.error or response.reason_phrase
        return f"{self._host_name} answered {response.status_code}: {self._quote(told)}."

    def _quote(self, value: object) -> str:
        return quote(str(value).replace(self._token, "***"), 200)


def back_off(attempt: int) -> None:
    time.sleep(2 ** (attempt - 1))


def _limit_wait(response: httpx.Response, attempt: int) -> int | None:
    """The seconds that a rate limit asks for. None for any other refusal, though a missing permission is 403 too."""
    if response.status_code not in (403, 429):
        return None
    retry_after = response.headers.get("retry-after", "")
    if retry_after.isdecimal():
        return int(retry_after)
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - int(time.time()), 0) + 1
    if response.status_code == 429 or "rate limit" in response.text.lower():
        return _UNTIMED_WAIT_SECONDS << (attempt - 1)
    return None


def read_setting(name: str, pattern: str, example: str) -> str:
    """An environment variable. Its value may be a secret, so no message shows it."""
    value = os.environ.get(name, "").strip()
    if not re.fullmatch(pattern, value, re.ASCII):
        raise SurroundingsError(f"`{name}` is {'not usable' if value else 'not set'}. Set it to {example}.")
    return value


@contextmanager
def open_client(host_name: str, api: str, project: str, token: str, headers: dict[str, str]) -> Iterator[ApiClient]:
    with _http(headers | {"User-Agent": f"evalgate/{__version__}"}) as http:
        yield ApiClient(http, host_name, api.rstrip("/"), project, token)


def _http(headers: dict[str, str]) -> httpx.Client:
    try:
        trust = httpx.create_ssl_context()
        # httpx knows only public authorities. A company's server or proxy has its own, in the system's store.
        trust.load_default_certs()
        # From Python 3.13, this flag refuses many a company's authority that Git and curl accept.
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS, verify=trust)
    except OSError:
        raise SurroundingsError("`SSL_CERT_FILE` is not usable. Set it to a PEM file, or unset it.") from None
    except (ImportError, ValueError, httpx.InvalidURL):  # their words can hold a part of the proxy's password
        raise SurroundingsError(
            "`HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` or `NO_PROXY` is not usable. "
            "Give proxies as `http://HOST:PORT`, and leave IPv6 ranges out of `NO_PROXY`."
        ) from None
