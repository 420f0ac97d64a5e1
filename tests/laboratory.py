"""A visitor's moves on the laboratory page."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from playwright.sync_api import expect

from .servers import http

HARMONIC = "-3.7 alpha + 0.5 β²"
# What huggingface.co allows a Space's iframe, less the clipboard.
_FRAME = '<link rel="icon" href="data:,"><iframe width="1200" height="850" src="{}" sandbox="{}"></iframe>'
_SANDBOX = "allow-forms allow-modals allow-popups allow-same-origin allow-scripts"


def enter(page, url, query="reference=true", *, plots=False):
    """Open the page. Plotly takes a second to start, so tests that look at no plot go without it."""
    if not plots:
        page.context.route("**/plotly.js", lambda route: route.fulfill(content_type="text/javascript"))
    page.goto(f"{url}/?{query}")


def rows(page):
    return page.locator("#readings tbody tr")


def set_inputs(page, *values):
    for index, value in enumerate(values):
        page.locator(f"#input-{index}").fill(str(value))


def probe(page, *values):
    set_inputs(page, *values)
    before = rows(page).count()
    page.get_by_role("button", name="Run experiment").click()
    expect(rows(page)).to_have_count(before + 1)


def submit(page, equation):
    page.locator("#equation").fill(equation)
    page.get_by_role("button", name="Submit").click()
    return score(page)


def score(page):
    expect(page.locator("#result .statement")).to_have_count(2)
    return float(page.locator("#result .score").inner_text())


def ready(page, url, query="reference=true", **more):
    """Open the page, and wait for its episode."""
    enter(page, url, query, **more)
    expect(page.locator("#input-0")).to_be_visible()


def note(page, text):
    before = page.locator("#flags li").count()
    page.fill("#note", text)
    page.press("#note", "Enter")
    expect(page.locator("#flags li")).to_have_count(before + 1)


def steps_taken(url, name):
    with http(url, name) as client:
        return client.get("/state").json()["step_count"]


def experiments(count):
    """Actions that use up steps in a world with the inputs α and β."""
    return [{"action_type": "run_experiment", "inputs": {"α": index / 5, "β": 1}} for index in range(count)]


def from_elsewhere(page, url, *actions):
    """Step the tab's episode as curl would, and come back to the tab. Returns the last observation."""
    with http(url, session(page)) as client:
        last = [client.post("/step", json=action).json()["observation"] for action in actions][-1]
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#journal > li > span:first-child").last).to_have_text(str(last["steps_used"]))
    return last


def session(page):
    with page.expect_request("**/observation") as asked:
        page.evaluate("dispatchEvent(new Event('focus'))")
    return asked.value.headers["x-session-id"]


@contextmanager
def space(url):
    """A proxy that serves `url` under /a/b/, and at / a page that frames it from another site."""

    class Proxy(BaseHTTPRequestHandler):
        def answer(self):
            if self.path.startswith("/a/b/"):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                target = url + self.path.removeprefix("/a/b")
                headers = dict(self.headers)
                with client.stream(self.command, target, headers=headers, content=body) as reply:
                    status, headers, body = reply.status_code, reply.headers, b"".join(reply.iter_raw())
            else:
                framed = _FRAME.format(f"http://127.0.0.1:{port}/a/b/web/?reference=true", _SANDBOX)
                status = 200 if self.path == "/" else 404
                headers, body = {"Content-Type": "text/html"}, framed.encode()
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer

        def log_message(self, *details):
            pass

    with (
        httpx.Client(trust_env=False, timeout=60) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy,
    ):
        port = proxy.server_port
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://localhost:{port}/"
        finally:
            proxy.shutdown()
