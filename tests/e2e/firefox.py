"""Starts headless Firefox, and drives it by Marionette, its own protocol. Debian has no driver."""

import contextlib
import json
import os
import socket
import subprocess

from selenium.common.exceptions import WebDriverException

from command_line import wait_until

# Marionette turns off most traffic of Firefox's own. With no names resolved, the rest goes nowhere.
PREFERENCES = {
    "marionette.port": 0, "network.dns.disabled": True, "network.trr.mode": 5,
    "network.proxy.type": 0, "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False, "app.update.disabledForTesting": True,
    "app.normandy.enabled": False, "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False, "toolkit.telemetry.enabled": False,
    "extensions.update.enabled": False, "browser.newtabpage.enabled": False,
    "fission.autostart": False, "dom.ipc.processPrelaunch.enabled": False,
}
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"


class Element:
    def __init__(self, driver, reference):
        self.driver, self.reference = driver, reference

    def clear(self):
        self.driver.command("ElementClear", id=self.reference)

    def send_keys(self, *keys):
        self.driver.command("ElementSendKeys", id=self.reference, text="".join(keys))


class Firefox:
    """As much of Selenium's driver as Page's plainer methods need."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.command("NewSession")

    def receive(self):
        size = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(size)), object_hook=lambda value: (
            Element(self, value[ELEMENT]) if ELEMENT in value else value))

    def command(self, name, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{name}", arguments]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise WebDriverException(error["message"])
        return result and result.get("value")

    def get(self, url):
        self.command("Navigate", url=url)

    def execute_script(self, script, *arguments):
        return self.command("ExecuteScript", script=script, args=arguments)

    def find_element(self, using, value):
        return self.command("FindElement", using=using, value=value)


@contextlib.contextmanager
def start_firefox(profile):
    (profile / "user.js").write_text("".join(
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
        for name, value in PREFERENCES.items()))
    port = profile / "MarionetteActivePort"
    with subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile],
            env={"PATH": os.environ["PATH"], "HOME": str(profile),
                 "MOZ_CRASHREPORTER_DISABLE": "1"}) as process:
        try:
            wait_until(lambda: port.exists() and port.read_text())
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 180) as link, \
                    link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
