"""A tool's REST API, and what the user asks to have installed through it."""

from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import requests

from wayfix.errors import WayfixError

_TIMEOUT_S = (10, 300)


@dataclass(frozen=True)
class Order:
    user: str
    password: str = field(repr=False)
    name: str = "wayfix"
    tiles: str | None = None
    replaces: bool = False


class Api:
    def __init__(self, url: str, allows_http: bool = False) -> None:
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise WayfixError(f"the URL cannot be read: {error}") from error
        if "@" in url:
            raise WayfixError("leave the login out of the URL: give --user, and the password when asked")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise WayfixError(f"give a URL such as http://127.0.0.1:8088, not {url!r}")
        is_local = _is_loopback(parts.hostname)
        if parts.scheme == "http" and not is_local and not allows_http:
            raise WayfixError(f"passwords would reach {parts.hostname} unencrypted: use https, or give --allow-http")
        self.url = url.rstrip("/")
        self.session = requests.Session()
        # A proxy must not see passwords in the clear.
        self.session.trust_env = parts.scheme == "https"
        # Else a login in ~/.netrc would replace the session's token.
        self.session.auth = lambda request: request

    def call(self, method: str, path: str, json: Any = None, **options: Any) -> Any:
        try:
            # A redirect would take the passwords elsewhere.
            response = self.session.request(
                method, self.url + path, json=json, timeout=_TIMEOUT_S, allow_redirects=False, **options
            )
            if response.status_code == 401:
                raise WayfixError(f"{self.url} refused the login: check --user and the password")
            if response.status_code >= 300:
                detail = response.headers.get("Location") or response.text[:500]
                raise WayfixError(f"{method} {self.url}{path} gave {response.status_code} {response.reason}: {detail}")
            return response.json() if response.content else None
        except requests.JSONDecodeError as error:
            raise WayfixError(f"{self.url}{path} gave no JSON: is that the right tool's address?") from error
        except requests.RequestException as error:
            raise WayfixError(f"cannot reach {self.url} ({type(error).__name__}): is it running?") from error


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
