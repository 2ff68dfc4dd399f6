"""Who may use the app, and how much they may send."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message as Words

# Home Assistant's Supervisor always calls an add-on from this address.
SUPERVISOR = "172.30.32.2"
MOST_UPLOAD_BYTES = 1_000_000_000
MOST_FORM_BYTES = 1_000_000
SHORTEST_PASSWORD = 8
COOKIE = "wattsieve_session"
_HEADERS = {
    # The report's modules are data URLs in an inline import map. Ingress shows the app in a frame of its own origin.
    "Content-Security-Policy": "default-src 'none'; script-src 'self' 'unsafe-inline' data:; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    """Whether only this computer can reach an address."""
    return host == "localhost" or bool((address := _address(host)) and address.is_loopback)


def relative_root(request: Request) -> str:
    """The way from a page to the app's top. All URLs are relative, so they hold under ingress's prefix too."""
    return "../" * (request.scope["path"].count("/") - 1) or "./"


@dataclass(frozen=True)
class Access:
    """Where the app listens, and whom it serves. `names` are more host names that it may be reached by.

    With `ingress_from` it serves only that address, which has checked the user itself.
    """

    host: str = "127.0.0.1"
    password: str | None = field(default=None, repr=False)
    ingress_from: str | None = None
    names: tuple[str, ...] = ()
    session: str = field(default_factory=secrets.token_urlsafe, repr=False)

    def __post_init__(self) -> None:
        if self.password is not None and len(self.password) < SHORTEST_PASSWORD:
            raise InputError("app_password_short", least=SHORTEST_PASSWORD)
        if (self.names or not is_loopback(self.host)) and not (self.password or self.ingress_from):
            raise InputError("app_needs_password", host=self.names[0] if self.names else self.host)

    def is_own_host(self, header: str) -> bool:
        """Whether a `Host` header names this app. Another site can point its own name here, but not an address."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        if is_loopback(name) or name in map(str.lower, self.names):
            return True
        machine = socket.gethostname().lower()
        own = (self.host.lower(), machine, f"{machine}.local")
        return not is_loopback(self.host) and (name in own or _address(name) is not None)

    def refusal(self, request: Request) -> str | None:
        """The code of the reason why a request is not served."""
        headers = request.headers
        if self.ingress_from:
            # `Host` and `Origin` are Home Assistant's here, under whatever name its owner reaches it by.
            if not request.client or request.client.host != self.ingress_from:
                return "app_not_supervisor"
        elif not self.is_own_host(host := headers.get("host", "")):
            return "app_foreign_host"
        elif headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return "app_foreign_origin"
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_link = request.method == "GET" and headers.get("sec-fetch-mode") == "navigate"
        return "app_foreign_origin" if is_foreign and not is_link else None

    def is_signed_in(self, request: Request) -> bool:
        """Whether the browser has given the password since the app started, if there is one."""
        given = request.cookies.get(COOKIE, "")
        return not self.password or secrets.compare_digest(given.encode(), self.session.encode())


class Guard:
    """Middleware that applies `Access` and the limits of size before any of a request's body is read."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, received = Request(scope), 0
        is_upload = request.headers.get("content-type", "").startswith("multipart/")
        most = MOST_UPLOAD_BYTES if is_upload and self.access.is_signed_in(request) else MOST_FORM_BYTES

        async def counted() -> Message:
            # A body that is sent in chunks states no length.
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise HTTPException(413, Words("app_upload_too_large", megabytes=most // 10**6))
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        return await (self._instead(request, most) or self.app)(scope, counted, with_headers)

    def _instead(self, request: Request, most: int) -> Response | None:
        if code := self.access.refusal(request):
            return PlainTextResponse(Words(code), 403)
        if not self.access.is_signed_in(request) and request.scope["path"] != "/sign-in":
            return RedirectResponse(f"{relative_root(request)}sign-in", 303)
        if int(request.headers.get("content-length", 0)) > most:
            words = Words("app_upload_too_large", megabytes=most // 10**6)
            return PlainTextResponse(words, 413, {"Connection": "close"})
        return None
