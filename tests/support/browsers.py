"""Chromium and Firefox behind the same few methods. Neither is downloaded, and both open only files."""

import base64
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
HEIGHT = 844
PATIENCE_S = 60
READY = "document.documentElement.dataset.ready"
# With no names resolved, Firefox reaches no host whatever a later version adds to its errands.
OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
}


class Chromium:
    def __init__(self, page):
        self.page = page
        page.set_default_timeout(1000 * PATIENCE_S)

    def open(self, address, width=1280):
        self.page.goto("about:blank")
        self.page.set_viewport_size({"width": width, "height": HEIGHT})
        self.page.goto(address)
        self.wait(READY)

    def value(self, expression):
        return self.page.evaluate(expression)

    def wait(self, expression):
        self.page.wait_for_function(expression)

    def click(self, selector):
        self.page.locator(selector).first.click()

    def back(self):
        self.page.go_back()

    def reload(self):
        self.page.reload()
        self.wait(READY)

    def print(self, path):
        """On A4 and without backgrounds, as the print dialogue has it."""
        self.page.pdf(path=path, format="A4", print_background=False)


class Firefox:
    def __init__(self, driver):
        self.driver = driver
        driver.set_script_timeout(PATIENCE_S)

    def open(self, address, width=1280):
        driver = self.driver
        driver.get("about:blank")
        # A window cannot be as narrow as a phone, but its viewport can.
        driver.browsing_context.set_viewport(
            context=driver.current_window_handle, viewport={"width": width, "height": HEIGHT}
        )
        driver.get(address)
        self.wait(READY)

    def value(self, expression):
        return self.driver.execute_script("return (0, eval)(arguments[0])", expression)

    def wait(self, expression):
        WebDriverWait(self.driver, PATIENCE_S, 0.05).until(lambda _: self.value(expression), expression)

    def click(self, selector):
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def back(self):
        self.driver.back()

    def reload(self):
        self.driver.refresh()
        self.wait(READY)

    def print(self, path):
        options = PrintOptions()
        options.set_page_size(PrintOptions.A4)
        options.background = options.shrink_to_fit = False
        path.write_bytes(base64.b64decode(self.driver.print_page(options)))


@contextmanager
def chromium():
    if CHROMIUM is None:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield Chromium(playwright.chromium.launch(executable_path=CHROMIUM).new_page())


@contextmanager
def firefox():
    """Given the driver's path, Selenium does not start its manager, which downloads and reports."""
    if not (shutil.which("firefox") and shutil.which("geckodriver")):
        pytest.skip("needs firefox and geckodriver on the PATH")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.enable_bidi = True
    for name, value in OFFLINE.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as driver:
        yield Firefox(driver)
