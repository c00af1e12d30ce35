"""Every request goes to the test's own server on 127.0.0.1. Only its headers name other sites."""

import asyncio

import pytest
import requests
from starlette.responses import Response

from couple.server.access import Access
from couple.server.options import ServerOptions
from tests.serving import refusal, serving, upload

FIELDS = {"q": "The dog.", "source": "en", "target": "de"}


def ask(server, **headers):
    return requests.post(f"{server.url}/translate", data=FIELDS, headers=headers)


def status_for(host, is_local):
    sent = []

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "headers": [(b"host", host.encode())]}
    asyncio.run(Access(Response(), ServerOptions(), is_local)(scope, None, send))
    return sent[0]["status"]


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1", ""])
def test_another_sites_page_is_refused(server, origin):
    answer = ask(server, Origin=origin)
    status, message = refusal(answer)
    assert status == 403 and "--allow-origin" in message
    assert "Access-Control-Allow-Origin" not in answer.headers


def test_the_own_page_and_programs_are_served_but_no_foreign_name(server):
    assert ask(server).ok and ask(server, Origin=server.url).ok
    status, message = refusal(ask(server, Host="other.example", Origin="http://other.example"))
    assert status == 400 and "--public-url" in message


@pytest.mark.parametrize(
    ("host", "on_loopback", "on_network"),
    [
        *[(host, 200, 200) for host in ("localhost:5000", "LOCALHOST", "127.0.0.1", "[::1]", "[::1]:80")],
        *[(host, 400, 200) for host in ("couple:5000", "my_app-1", "192.0.2.7:80", "laptop.local")],
        ("host.docker.internal:5000", 400, 200),
        *[(host, 400, 400) for host in ("other.example", "localhost.example", "127.0.0.1.example", "")],
        *[(host, 400, 400) for host in ("other.example/a.local", "localhost:1@other.example", "a.example.")],
    ],
)
def test_only_names_that_no_stranger_can_register_are_taken(host, on_loopback, on_network):
    assert (status_for(host, True), status_for(host, False)) == (on_loopback, on_network)


def test_the_options_admit_pages_and_set_the_downloads_address(translator):
    options = {"allow_origin": ("https://Site.example:443/page",), "public_url": "https://mt.example/liv/"}
    with serving(translator, **options) as server:
        asking = {"Origin": "https://site.example", "Access-Control-Request-Method": "POST"}
        preflight = requests.options(f"{server.url}/translate", headers=asking)
        for answer in preflight, ask(server, Origin="https://site.example"):
            assert answer.ok and answer.headers["Access-Control-Allow-Origin"] == "https://site.example"
        assert ask(server, Origin="https://mt.example").ok and ask(server, Host="mt.example").ok
        assert ask(server, Origin="http://site.example").status_code == 403
        [address] = upload(server, "a.txt", "The dog.").json().values()
        assert address.startswith("https://mt.example/liv/download_file/")
    with serving(translator, allow_origin=("*",)) as server:
        assert ask(server, Origin="https://any.example").headers["Access-Control-Allow-Origin"] == "*"
