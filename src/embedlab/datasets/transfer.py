"""HTTP requests that outlast passing faults, and say what a lasting one is."""

import math
import os
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from embedlab.errors import EmbedlabError
from embedlab.system import progress

if TYPE_CHECKING:
    from requests import RequestException, Response

_PAUSES = (1.0, 3.0, 9.0)  # seconds between the tries at one URL
_LONGEST_WAIT = 300  # seconds, of those that a Retry-After asks for
_TIMEOUT = 30  # seconds without a byte
_WORTH_A_RETRY = (408, 416, 429)  # and the server's own faults, from 500 on
_TUNNEL_REFUSED = "Tunnel connection failed: "
_BLOCK = 1 << 14  # bytes; one that breaks off is lost


class DownloadError(EmbedlabError):
    """A request that failed.

    `cause` can follow "since" in a sentence. `passing` says that another try may succeed, and `wait` is the
    seconds that the server asked to be left alone for.
    """

    def __init__(self, cause: str, message: str = "", *, passing: bool = False, wait: float = 0) -> None:
        super().__init__(message or cause)
        self.cause, self.passing, self.wait = cause, passing, wait


def save(url: str, path: Path, on_progress: Callable[[float], None]) -> None:
    """Download the URL to the path, carrying on from the bytes of an earlier try.

    A try that gets further than any other resets the count of tries.
    """
    partial = path.with_suffix(".partial")

    def size() -> int:
        return partial.stat().st_size if partial.exists() else 0

    pauses, furthest = iter(_PAUSES), size()
    while True:
        try:
            with _reply(url, size()) as reply:
                if reply.status_code == 416:  # what we have is no start of its file
                    partial.unlink(missing_ok=True)
                _check(reply)
                done = size() if reply.status_code == 206 else 0
                length = reply.headers.get("Content-Length", "")
                total = done + int(length) if length.isdecimal() else None
                with partial.open("ab" if done else "wb") as file:
                    for block in reply.iter_content(_BLOCK):
                        done += file.write(block)
                        on_progress(done / total if total else 0)
                if done < (total or 0):
                    raise _broke_off(reply)
            partial.replace(path)
            return
        except DownloadError as error:
            if size() > furthest:
                pauses, furthest = iter(_PAUSES), size()
            _pause(error, pauses)


def stream(url: str, read: Callable[[Iterator[bytes]], None]) -> None:
    """Pass the body of the URL to `read`.

    It cannot be resumed, so a failed request is tried again, but a reply that breaks off is not.
    """
    pauses = iter(_PAUSES)
    while True:
        try:
            with _reply(url) as reply:
                _check(reply)
                pauses = iter(())
                return read(reply.iter_content(_BLOCK))
        except DownloadError as error:
            _pause(error, pauses)


def _pause(error: DownloadError, pauses: Iterator[float]) -> None:
    """Wait for the next try, or raise the error if there is to be none."""
    pause = next(pauses, None)
    if pause is None or not error.passing or error.wait > _LONGEST_WAIT:
        raise error
    if error.wait:
        progress.note(f"Waiting, since {error.cause}.")
    time.sleep(max(pause, error.wait))


@contextmanager
def _reply(url: str, start: int = 0) -> Iterator["Response"]:
    import requests

    if mirror := os.environ.get("EMBEDLAB_MIRROR"):
        url = f"{mirror.rstrip('/')}/{url.partition('://')[2]}"
    headers = {"Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    try:
        reply = requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT)
    except requests.RequestException as error:
        raise _explained(error, url) from None
    with reply:
        try:
            yield reply
        except requests.RequestException:
            raise _broke_off(reply) from None


def _check(reply: "Response") -> None:
    """Raise a DownloadError if the reply's status is one of failure."""
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    if reply.ok:
        return
    status, wait = reply.status_code, 0
    if status == 407:
        raise DownloadError(f"the proxy for {_host(reply.url)} wants a login (see HTTP_PROXY)")
    with suppress(InvalidHeader, ValueError, OverflowError):
        wait = math.ceil(Retry().get_retry_after(reply.raw) or 0)
    cause = f"{_host(reply.url)} answered {status} {reply.reason}"
    if wait > _LONGEST_WAIT:
        cause += f" and asks for a wait of {wait // 60:,} minutes or more"
    elif wait:
        cause += f" and asks for a wait of {wait} s"
    raise DownloadError(cause, passing=bool(wait) or status >= 500 or status in _WORTH_A_RETRY, wait=wait)


def _explained(error: "RequestException", url: str) -> DownloadError:
    """The failure of a request in plain words.

    The library's own are left out, since they may hold a proxy's password.
    """
    from requests import exceptions

    if isinstance(error, ValueError):
        return DownloadError(
            "an address is not one that can be used (see EMBEDLAB_MIRROR, and the proxy in HTTPS_PROXY)"
        )
    host = _host((error.request and error.request.url) or url)  # a redirect may have led elsewhere
    by_proxy = isinstance(error, exceptions.ProxyError)
    peer = f"the proxy for {host}" if by_proxy else host
    root: BaseException | None = error
    while root:
        if isinstance(root, ssl.SSLCertVerificationError):
            reason = getattr(root, "verify_message", "it is for another host").rstrip(".")
            return DownloadError(
                f"the certificate of {peer} is not trusted ({reason}; REQUESTS_CA_BUNDLE can name a file of "
                "the certificates to trust)"
            )
        if str(root).startswith(_TUNNEL_REFUSED):
            answer = str(root).removeprefix(_TUNNEL_REFUSED)
            return DownloadError(f"{peer} answered {answer} (see HTTPS_PROXY)", passing=answer[:1] == "5")
        root = root.__cause__ or root.__context__
    if isinstance(error, exceptions.SSLError):
        return DownloadError(f"the TLS handshake with {host} failed", passing=True)
    advice = " (see HTTPS_PROXY and NO_PROXY)" if by_proxy else ""
    return DownloadError(f"{peer} cannot be reached{advice}", passing=True)


def _broke_off(reply: "Response") -> DownloadError:
    return DownloadError(f"the reply from {_host(reply.url)} broke off", passing=True)


def _host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]
