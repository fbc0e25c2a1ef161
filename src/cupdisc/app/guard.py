"""Who may ask: only a page of this server's own, in a browser on this machine that was given the token."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOSTS = ("127.0.0.1", "localhost")  # With any port, as a tunnel's end may have another.
MOST_BYTES = 20_000_000
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # Patients' photos must not linger on the browser's disk.
}
NO_TOKEN = "This needs the review's token. Open the whole address that `cupdisc review` printed."


class Guard:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app, self.token = app, secrets.token_urlsafe(24)
        # For the browser that we start, whose command line the machine's other users can read. It works once.
        self.ticket = secrets.token_urlsafe(24)
        self.cookie = f"cupdisc-{port}"  # A browser shares cookies between the ports of one host.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = self._refusal(request)

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if not refusal and "token" in request.query_params:
                    headers.append("Set-Cookie", f"{self.cookie}={self.token}; HttpOnly; Path=/; SameSite=Strict")
            await send(message)

        await (refusal or self.app)(scope, receive, sending)

    def _refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name, _, port = host.partition(":")
        if name not in HOSTS or not (port or "0").isdecimal():
            return PlainTextResponse("The review answers only at 127.0.0.1 and localhost.", 403)
        reading = request.method in ("GET", "HEAD")
        if origin != f"http://{host}" and not (reading and origin is None):
            return PlainTextResponse("The review answers only its own page.", 403)
        given = request.query_params.get("token") or request.cookies.get(self.cookie, "")
        if _same(given, self.ticket):
            self.ticket = secrets.token_urlsafe(24)
        elif not _same(given, self.token):
            return PlainTextResponse(NO_TOKEN, 403)
        length = request.headers.get("content-length", "")
        if not reading and not (length.isdecimal() and int(length) <= MOST_BYTES):
            return PlainTextResponse(f"A request must give its length, of at most {MOST_BYTES // 10**6} MB.", 413)
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
