import http.client
import re
from urllib.parse import urlsplit

import oidc_provider_mock
import pytest
from playwright.sync_api import expect
from starlette.datastructures import Headers

import fissura
from fissura_dashboard import Site
from fissura_dashboard.access import Access, Proxy, read_access
from fissura_dashboard.gate import refusal
from fissura_stack.processes import choose_port
from support import commands, samples
from support.pages import click, fill, says, serving, title
from support.proxies import proxy

LISTS = 'editors = ["Ana@example.org"]\nviewers = ["*@example.org"]\n'
PROXY = '[proxy]\nheader = "X-Email"\naddresses = ["127.0.0.2"]\n'


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1"])
def test_any_other_address_needs_sign_in(address):
    with pytest.raises(fissura.FissuraError, match="--access"):
        Site(address).check()


@pytest.mark.parametrize("command", ["dashboard", "up"])
def test_the_commands_refuse_it(command, home):
    # No machine has this address, so not even a fault could listen on it.
    options = ["--address", "192.0.2.1", "--home", home.path]
    options += ["--metrics-port", choose_port()] * (command == "up")
    assert "--access" in commands.fissura(command, *options, exits=2)["error"]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (LISTS, "either an .oidc. or a .proxy."),
        (PROXY, "no viewers and no editors"),
        (LISTS + PROXY.replace("127.0.0.2", "0.0.0.0/0"), "proxy's own addresses"),
        (LISTS.replace("viewers", "viewer") + PROXY, "unknown field `viewer`"),
        (LISTS + '[oidc]\ncookie_secret = "short"', "length >= 32"),
    ],
)
def test_an_access_file_that_protects_nothing_is_refused(tmp_path, text, why):
    (tmp_path / "access.toml").write_text(text)
    with pytest.raises(fissura.FissuraError, match=why):
        Site("0.0.0.0", str(tmp_path / "access.toml")).check()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_name_must_be_on_a_list(tmp_path, encoding):
    (tmp_path / "access.toml").write_text(LISTS.replace("Ana", "Kim") + PROXY, encoding)
    roles = {
        "kim@EXAMPLE.org": "editor",
        "\N{KELVIN SIGN}im@example.org": "viewer",
        "bo@example.org": "viewer",
        "bo@example.org.evil.test": None,
        "bo@notexample.org": None,
        "example.org": None,
        "": None,
    }
    assert {name: read_access(str(tmp_path / "access.toml")).role(name) for name in roles} == roles


def test_without_sign_in_only_this_machine_s_own_pages_get_through():
    def refused(peer, access=None, **headers):
        return bool(refusal(access, peer, Headers({"host": "localhost:8501"} | headers)))

    assert not refused("127.0.0.1", origin="http://localhost:8501")
    assert not refused("::1", host="[::1]:8501")
    assert refused("192.0.2.7")
    assert refused("127.0.0.1", host="rebound.example:8501")
    assert refused("127.0.0.1", origin="http://localhost:3000")
    behind = Access(["a"], proxy=Proxy("X-Email", ["192.0.2.0/30"]))
    assert not refused("192.0.2.1", behind, host="cracks.example")
    assert refused("192.0.2.7", behind, host="cracks.example")


def test_signing_in_with_a_provider(bridges_home, page, tmp_path):
    home, port, file = bridges_home, choose_port(), tmp_path / "access.toml"
    # The provider's form asks for a style sheet from elsewhere, which the usual page would fail on.
    page = page.context.browser.new_page()
    page.route(re.compile("^https:"), lambda route: route.abort())

    def sign_in(who):
        click(page, "Sign in", "button")
        page.locator("input[name=sub]").first.fill(who)
        page.keyboard.press("Enter")

    unproven = oidc_provider_mock.User(
        sub="x", claims={"email": "ana@example.org", "email_verified": False}
    )
    with oidc_provider_mock.run_server_in_thread(user_claims=[unproven]) as provider:
        oidc = f"""[oidc]
            server_metadata_url = "http://127.0.0.1:{provider.server_port}/.well-known/openid-configuration"
            client_id = "fissura"
            client_secret = "secret"
            redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
            cookie_secret = "{"x" * 32}"
        """
        file.write_text(LISTS + oidc)
        with serving(home, "--access", file, port=port) as address:
            for stranger in ("eve@elsewhere.test", "x"):
                page.context.clear_cookies()
                page.goto(address)
                sign_in(stranger)
                expect(page.get_by_text("has no access")).to_be_visible()
                expect(page.locator("body")).not_to_contain_text("SIM-1")

            page.context.clear_cookies()
            page.goto(f"{address}/?structure=SIM-2")
            sign_in("bo@example.org")
            expect(title(page)).to_contain_text("SIM-2")
            expect(page.locator(".drawn")).to_be_attached()
            expect(page.get_by_role("button", name="Acknowledge")).to_have_count(0)
            click(page, "Sign out")
            page.wait_for_url(lambda url: "sign-out" not in url)
            page.goto(f"{address}/?structure=SIM-2")

            sign_in("ana@example.org")
            fill(page, "Note", "seen")
            click(page, "Acknowledge", "button")
            says(page, "Acknowledged")
            assert fissura.alert_history(home=home)[0]["by"] == "ana@example.org"

            click(page, "Review")
            confirm = page.get_by_role("button", name=re.compile("Confirm")).first
            expect(confirm).to_be_visible()
            file.write_text('viewers = ["*@example.org"]\n' + oidc)
            confirm.click()
            says(page, "you are not on the list of editors")
            assert samples.rows(home, "reviews") == []


def test_a_proxy_s_header_counts_only_from_the_proxy(bridges_home, page, tmp_path):
    file = tmp_path / "access.toml"
    file.write_text(LISTS + PROXY)
    with serving(bridges_home, "--access", file) as address:
        port = urlsplit(address).port
        direct = http.client.HTTPConnection("127.0.0.1", port)
        direct.request(
            "GET", "/", headers={"X-Email": "ana@example.org", "X-Forwarded-For": "127.0.0.2"}
        )
        assert direct.getresponse().status == 403

        with proxy(port, "127.0.0.2", b"X-Email: ana@example.org\r\n") as through:
            page.goto(f"{through}/?page=review")
            click(page, "Confirm cracked", "button")
            says(page, "cracked")
        assert [r["recorded_by"] for r in samples.rows(bridges_home, "reviews")] == [
            "ana@example.org"
        ]
        with proxy(port, "127.0.0.2", b"") as through:
            page.goto(through)
            expect(page.get_by_text("You are not signed in.")).to_be_visible()
