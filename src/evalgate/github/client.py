"""GitHub's REST API: paging, waiting, retrying, and keeping the token to its own host."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import httpx
import msgspec

from evalgate import __version__
from evalgate.github.event import PullRequest
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import plural, quote

Value = TypeVar("Value")

TIMEOUT_SECONDS = 20.0
ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 90
MOST_PAGES = 100
_MOST_REDIRECTS = 3
# What GitHub asks for when a limit names no time. It doubles while the limit lasts.
_UNTIMED_WAIT_SECONDS = 60


class RefusedError(SurroundingsError):
    """GitHub understood the request, and said no."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class UnansweredError(SurroundingsError):
    """The request may or may not have taken effect."""


class _Failure(msgspec.Struct):
    message: str


class Client:
    def __init__(self, http: httpx.Client, api: str, repository: str, token: str) -> None:
        self._http, self._api, self._token = http, api, token
        self.repository = f"/repos/{repository}"

    def get(self, path: str, kind: type[Value]) -> Value:
        return self._decode(self._send("GET", self._api + path), kind)

    def pull_request(self, number: int) -> PullRequest:
        """As it is now, which an event may no longer tell."""
        return self.get(f"{self.repository}/pulls/{number}", PullRequest)

    def pages(self, path: str, kind: type[list[Value]]) -> list[Value]:
        """The whole list or an error, since a later page can overturn an earlier one."""
        items: list[Value] = []
        url = f"{self._api}{path}?per_page=100"
        for _ in range(MOST_PAGES):
            response = self._send("GET", url)
            items += self._decode(response, kind)
            if "next" not in response.links:
                return items
            url = self._within_api(response, response.links["next"]["url"])
        raise SurroundingsError(f"GitHub's list runs past {MOST_PAGES} pages.")

    def post(self, path: str, body: dict[str, str], kind: type[Value]) -> Value:
        """Never repeated blindly: after an `UnansweredError`, the caller must look before trying again."""
        return self._decode(self._send("POST", self._api + path, body), kind)

    def patch(self, path: str, body: dict[str, str]) -> None:
        self._send("PATCH", self._api + path, body)

    def delete(self, path: str) -> None:
        self._send("DELETE", self._api + path)

    def _send(self, method: str, url: str, body: dict[str, str] | None = None) -> httpx.Response:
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
            if (wait := _limit_wait(response, attempt)) is None:
                raise RefusedError(response.status_code, self._describe(response))
            if attempt == ATTEMPTS or wait > LONGEST_WAIT_SECONDS:
                raise SurroundingsError(
                    f"{self._describe(response)} That is a rate limit: run the job again in {plural(wait, 'second')}."
                )
            time.sleep(wait)

    def _exchange(self, method: str, url: str, body: dict[str, str] | None) -> httpx.Response:
        for _ in range(_MOST_REDIRECTS + 1):
            try:
                response = self._http.request(method, url, json=body)
            except httpx.RequestError as error:
                told = self._quote(f"{type(error).__name__}: {error}")
                raise UnansweredError(f"GitHub did not answer: {told}.") from None
            if response.is_server_error:
                raise UnansweredError(self._describe(response))
            if not response.has_redirect_location:
                return response
            url = self._within_api(response, response.headers["location"])  # a renamed repository
        raise SurroundingsError("GitHub redirects without end.")

    def _within_api(self, response: httpx.Response, link: str) -> str:
        try:
            url, home = response.url.join(link), response.url
            if (url.scheme, url.netloc) == (home.scheme, home.netloc):
                return str(url)
        except (httpx.InvalidURL, ValueError):
            pass
        raise SurroundingsError(f"GitHub's answer points to {self._quote(link)}, and the token goes to no other host.")

    def _decode(self, response: httpx.Response, kind: type[Value]) -> Value:
        try:
            return msgspec.convert(response.json(), kind)
        except (ValueError, msgspec.ValidationError) as error:
            raise SurroundingsError(f"GitHub's answer cannot be read: {self._quote(error)}.") from None

    def _describe(self, response: httpx.Response) -> str:
        try:
            told = self._decode(response, _Failure).message
        except SurroundingsError:
            told = response.reason_phrase
        return f"GitHub answered {response.status_code}: {self._quote(told)}."

    def _quote(self, value: object) -> str:
        return quote(str(value).replace(self._token, "***"), 200)


def back_off(attempt: int) -> None:
    time.sleep(2 ** (attempt - 1))


def _limit_wait(response: httpx.Response, attempt: int) -> int | None:
    """The seconds that a rate limit asks for. None for any other refusal, though a missing permission is 403 too."""
    if response.status_code not in (403, 429):
        return None
    retry_after, reset = (response.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if retry_after.isdecimal():
        return int(retry_after)
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - int(time.time()), 0) + 1
    is_limit = response.status_code == 429 or "rate limit" in response.text.lower()
    return _UNTIMED_WAIT_SECONDS << (attempt - 1) if is_limit else None


def _setting(name: str, pattern: str, example: str) -> str:
    value = os.environ.get(name, "").strip()
    if not re.fullmatch(pattern, value, re.ASCII):
        raise SurroundingsError(f"`{name}` is {'not usable' if value else 'not set'}. Set it to {example}.")
    return value


def _http(headers: dict[str, str]) -> httpx.Client:
    try:
        trust = httpx.create_ssl_context()
        # httpx knows only public authorities. An Enterprise server's or a proxy's own is in the system's store.
        trust.load_default_certs()
        return httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS, verify=trust)
    except OSError:
        raise SurroundingsError("`SSL_CERT_FILE` is not usable. Set it to a PEM file, or unset it.") from None
    except (ImportError, ValueError, httpx.InvalidURL):  # their words can hold a part of the proxy's password
        raise SurroundingsError(
            "`HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` or `NO_PROXY` is not usable. "
            "Give proxies as `http://HOST:PORT`, and leave IPv6 ranges out of `NO_PROXY`."
        ) from None


@contextmanager
def connect() -> Iterator[Client]:
    name = "GH_TOKEN" if os.environ.get("GH_TOKEN") and not os.environ.get("GITHUB_TOKEN") else "GITHUB_TOKEN"
    token = _setting(name, r"[!-~]+", "`${{ github.token }}` in the step's `env`")
    # There is no default address: it would send an Enterprise server's token to another company's host.
    api = _setting(
        "GITHUB_API_URL",
        r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w./-]*)?",
        "the API's address, such as `https://api.github.com`",
    )
    repository = _setting("GITHUB_REPOSITORY", r"[\w.-]+/[\w.-]+", "`OWNER/NAME`")
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
        "User-Agent": f"evalgate/{__version__}",
    }
    with _http(headers) as http:
        yield Client(http, api.rstrip("/"), repository, token)
