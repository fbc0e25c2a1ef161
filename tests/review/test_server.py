"""The server that a test starts, asked as a browser would and as others might."""

import json
import shlex
import socket
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from helpers import rows, run, write


def ask(server, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", urlsplit(server.address).port)
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    response.content = response.read()
    connection.close()
    return response


def test_only_its_own_page_with_the_token_is_answered(study, serve):
    server = serve(study / "run", "--rater", "Ann")
    address = urlsplit(server.address)
    sockets = psutil.Process(server.pid).net_connections()
    assert [(one.laddr.ip, one.laddr.port) for one in sockets] == [("127.0.0.1", address.port)]
    for path in ("/", "/?token=guess", "/api/desk", "/api/picture?key=1", "/static/main.js", "/nowhere"):
        assert ask(server, path).status == 403
    page = ask(server, f"/?{address.query}")
    cookie, *flags = page.getheader("Set-Cookie").split("; ")
    assert page.status == 200 and {"HttpOnly", "SameSite=Strict"} <= set(flags)
    assert "default-src 'self'" in page.getheader("Content-Security-Policy")

    own = {"Cookie": cookie, "Origin": f"http://{address.netloc}"}
    accept = json.dumps({"proposals": [{"key": "1", "verdict": "accepted"}]})
    assert ask(server, "/api/picture?key=1", Cookie=cookie).content.startswith(b"\xff\xd8")
    assert ask(server, "/api/desk", Cookie=cookie, Host="localhost:9000").status == 200  # As through a tunnel.
    assert ask(server, "/api/desk", Cookie=cookie, Host=f"other.example:{address.port}").status == 403
    assert ask(server, "/api/decide", accept, Cookie=cookie).status == 403
    assert ask(server, "/api/decide", accept, Cookie=cookie, Origin="http://127.0.0.1:9").status == 403
    assert ask(server, "/static/../routes.py", **own).status == 404
    assert b"no such photo" in ask(server, f"/api/picture?key={study / 'photos/left.jpg'}", **own).content
    for body in ("{", "[]", '{"proposals": [{"key": "1", "verdict": "outlined", "outline": {"rings": 3}}]}'):
        assert ask(server, "/api/decide", body, **own).status == 400
    assert b"another folder" in ask(server, "/api/decide", accept[:-1] + ', "desk": "other"}', **own).content
    assert json.loads(ask(server, "/api/progress", **own).content)["done"] == 0

    assert json.loads(ask(server, "/api/decide", accept, **own).content)["saved"][0]["rater"] == "Ann"
    server.terminate()
    if server.wait() and psutil.WINDOWS:
        pytest.skip("Windows ends a process without telling it")
    assert server.returncode == 0 and rows(study / "run/measurements.csv")[0]["decision"] == "accepted"


def test_the_browser_is_started_with_a_token_that_works_once(study, serve, tmp_path, monkeypatch):
    script = write(tmp_path / "browser.py", "import sys\nprint(sys.argv[1], flush=True)")
    monkeypatch.setenv("BROWSER", shlex.join([sys.executable, str(script), "%s"]))
    server = serve(study / "run", "--rater", "Ann", browser=True)
    told = server.stdout.readline().strip()
    assert told != server.address
    assert [ask(server, f"/?{urlsplit(told).query}").status for _ in range(2)] == [200, 403]


def test_a_port_that_is_taken_is_named(study):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("review", study / "run", "--rater", "Ann", "--port", taken.getsockname()[1], "--no-browser")
    assert done.returncode == 1 and "Choose another --port" in done.stderr
