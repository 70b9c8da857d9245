import os
import shutil

import pytest
from django.urls import reverse

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = int(os.environ.get("UNDERFOOT_TEST_PATIENCE_MS", 120_000))
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) => console.error(
    `${location.pathname} breaks ${event.effectiveDirective}: ${event.blockedURI} ${event.sourceFile}`))"""


@pytest.fixture
def signed_in(client, manager):
    client.force_login(manager)
    return client


@pytest.fixture
def send(signed_in):
    """Sends a form with what the page filled in, changed as given. Returns its faults. An import is accepted."""

    def post(page, record, action, query=None, **typed):
        address = reverse(page, args=[record.pk], query=query)
        form = signed_in.get(address).context["forms"][action]
        filled = {one.name: one.value() for one in form if one.value() is not None and one.value() is not False}
        sent = filled | typed | {"action": action, "confirmed": "yes"}
        answer = signed_in.post(address, sent, headers={"Accept": "application/json"})
        if action != "delete":
            record.refresh_from_db()
        return " ".join(fault["text"] for fault in answer.json().get("faults", ()))

    return post


@pytest.fixture(scope="module")  # While Playwright runs, Django refuses to query a database from this thread.
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        (pytest.fail if os.environ.get("UNDERFOOT_REQUIRE_BROWSER") else pytest.skip)("There is no Chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, LOOPBACK_ONLY])


@pytest.fixture
def console_errors():
    """A script error in any tab fails the test, and so does a breach of the content security policy."""
    errors = []
    yield errors
    assert not errors


@pytest.fixture
def visit(browser, server, console_errors):
    """Signs a new user in, in a window of their own."""
    errors, windows = console_errors, []

    def sign_in(username, width=1280):
        password = server.add_user(username)
        windows.append(browser.new_context(base_url=server.url, viewport={"width": width, "height": 800}))
        windows[-1].add_init_script(REPORT_VIOLATIONS)
        page = windows[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        windows[-1].on("console", lambda message: message.type == "error" and errors.append(message.text))
        windows[-1].on("weberror", lambda thrown: errors.append(thrown.error.stack or thrown.error.message))
        page.goto("/")
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        return page

    yield sign_in
    for window in windows:
        for page in window.pages:
            page.wait_for_timeout(100)  # An error in the last step has not arrived yet.
        window.close()
