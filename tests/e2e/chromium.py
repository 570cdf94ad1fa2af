"""Starts headless Chromium, and drives the dashboard in it."""

import contextlib
import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import TimeoutException
from selenium.webdriver import Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update", "no-proxy-server",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                 "disable-dev-shm-usage", "window-size=1400,1000",
                 *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument("--" + flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, driver):
        self.driver, self.run = driver, driver.execute_script

    def open(self, daemon, name=""):
        self.driver.get(f"{daemon.url}/#/{name}" if name else daemon.url)

    def until(self, condition):
        try:
            return WebDriverWait(self.driver, 60, 0.03).until(lambda _: condition())
        except TimeoutException:
            pytest.fail(f"gave up on a page that says:\n{self.text('body')}")

    def texts(self, selector):
        """The text of each match that is on show."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter((n) => n.checkVisibility())"
                        ".map((n) => n.innerText || n.textContent)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def shows(self, selector, words):
        self.until(lambda: words in self.text(selector))

    def find(self, selector):
        self.until(lambda: self.texts(selector))
        return self.driver.find_element("css selector", selector)

    def press(self, words, within="body"):
        """Waits for the button, since a page draws its cards only when the daemon has answered."""
        self.until(lambda: self.run(
            "return [...document.querySelectorAll(arguments[0] + ' button')]"
            ".find((n) => n.textContent === arguments[1] && n.checkVisibility())", within, words)
        ).send_keys(Keys.ENTER)

    @contextlib.contextmanager
    def slow_network(self):
        """Makes certain that the page is not ready when a test first looks at it."""
        self.driver.set_network_conditions(latency=30, throughput=10**9)
        try:
            yield
        finally:
            self.driver.delete_network_conditions()

    def type(self, selector, *keys):
        self.find(selector).clear()
        self.find(selector).send_keys(*keys)

    def poll(self):
        """Has the page ask the daemon now, as it does when its tab comes to the front."""
        self.run("document.dispatchEvent(new Event('visibilitychange'))")

    def requests(self, part=""):
        names = self.run("return performance.getEntriesByType('resource').map((e) => e.name)")
        return [name for name in names if part in name]

    def rounds(self, count):
        """Waits until this many rounds of polling have begun and ended."""
        for _ in range(count + 1):
            before = len(self.requests("healthz"))
            self.poll()
            self.until(lambda: len(self.requests("healthz")) > before)

    def answer(self, part, status=None, body=None):
        """Gives this reply, in the daemon's place, to calls whose path holds `part`; or stops."""
        self.run("""const [part, status, body] = arguments;
            window.realFetch ??= fetch.bind(window);
            window.fetch = async (path, options) => status && path.includes(part) ?
              new Response(body, { status }) : realFetch(path, options);""",
                 part, status, json.dumps(body))

    def hold(self, part):
        """Keeps calls whose path holds `part` waiting until `release`, or until given up."""
        self.run("""const part = arguments[0], real = fetch.bind(window);
            const gate = new Promise((resolve) => { window.release = resolve; });
            window.held = 0;
            window.fetch = (path, options) => !path.includes(part) ? real(path, options)
              : new Promise((resolve, reject) => {
                held++;
                options.signal.addEventListener("abort", reject);
                gate.then(() => real(path, options)).then(resolve, reject);
              });""", part)

    def release(self):
        self.run("release()")

    def go(self, name):
        self.run("location.hash = '#/' + arguments[0]", name)
        self.until(lambda: self.text("h1") == name and self.texts(".tile"))

    def keys(self, *keys):
        """Presses keys wherever the focus is."""
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def focus_is(self, selector):
        return self.run("return document.activeElement.matches(arguments[0])", selector)

    def tab_to(self, selector, most=80):
        """Gives the count of presses."""
        for count in range(most):
            if self.focus_is(selector):
                return count
            self.keys(Keys.TAB)
        pytest.fail(f"{most} Tabs did not reach {selector}")

    @contextlib.contextmanager
    def phone(self):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        try:
            yield
        finally:
            self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def save_in(self, folder):
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                    {"behavior": "allow", "downloadPath": str(folder)})

    def read_plot(self, card, *keys):
        self.find(f"{card} .plot").send_keys(*keys)
        return self.text(f"{card} .tip")
