"""Using the dashboard as a person does."""

from contextlib import contextmanager, suppress

from playwright.sync_api import TimeoutError, expect

from fissura_stack.processes import choose_port
from support.commands import Running, eventually

_SETTLED = """() => {
    const drawn = document.querySelector('[data-test-script-state="notRunning"] .drawn');
    const parts = (query) => [...new URLSearchParams(query)].sort().join();
    return drawn && parts(drawn.dataset.address) === parts(location.search);
}"""


@contextmanager
def serving(home, *options, port=None):
    port = port or choose_port()
    with Running("dashboard", "--home", home.path, "--port", port, *options) as dashboard:
        yield dashboard.address_of("Dashboard")


def click(scope, name, role="link"):
    scope.get_by_role(role, name=name, exact=True).first.click()


def settled(field):
    """Until the new page is drawn, the old one's fields are still there."""
    field.page.wait_for_function(_SETTLED)
    return field


def choose(scope, label, text):
    """One of a list's options, or a new one."""
    field = settled(scope.get_by_role("combobox", name=label).first)
    option = field.page.get_by_role("option").filter(has_text=text).first

    def chosen():
        """The list closes if the page is still moving."""
        field.click()
        field.fill(text)
        with suppress(TimeoutError):
            option.click(timeout=3000)
            return True

    eventually(chosen, timeout_s=60)


def fill(scope, label, text):
    field = settled(scope.get_by_label(label, exact=True).locator("visible=true").first)
    field.fill(str(text))
    field.blur()


def upload(page, files):
    payloads = [{"name": n, "mimeType": "text/plain", "buffer": b} for n, b in files.items()]
    settled(page.locator("input[type=file]")).set_input_files(payloads)


def download(page, button):
    with page.expect_download() as started:
        settled(button).click()
    return started.value


def says(page, text):
    """The notice that follows a change."""
    expect(page.locator(".notice")).to_contain_text(text)


def title(page):
    return page.get_by_role("heading", level=1)
