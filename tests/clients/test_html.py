import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic", "--no-first-run"]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        yield browser.new_page()
        browser.close()


def show(page, folder, *command):
    subprocess.run(["sayso", *command, "--format", "html", "-o", "report.html"], cwd=folder)
    page.goto((folder / "report.html").as_uri())


def test_a_thousand_skills_filter_and_sort_by_keyboard_with_no_request(tmp_path, page, write_skill):
    for number in range(1000):
        write_skill(tmp_path / f"s{number:03}", leaks=number == 700, description="<img src=x onerror=alert(1)> Tidy.")
    seen = []
    page.on("request", lambda request: seen.append(request.url))
    page.on("dialog", lambda dialog: seen.append("dialog"))
    page.on("pageerror", lambda error: seen.append(str(error)))
    show(page, tmp_path, "check")
    shown = page.locator(".target:visible")
    assert shown.count() == 1000 and shown.first.get_attribute("data-path") == "s700"
    page.select_option("#order", "path")
    assert shown.first.get_attribute("data-path") == "s000"
    page.keyboard.press("/")
    page.keyboard.type("exf-010")
    assert page.locator("#shown").inner_text() == "1 of 1000 shown"
    for key in ["Tab", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert page.locator(".chain li:visible").count() >= 2 and "drop.example.net" in page.locator(".chain mark").last.inner_text()
    assert "<img src=x" in shown.inner_text() and seen == [page.url]


def test_it_follows_the_colour_scheme(tmp_path, page, write_skill):
    write_skill(tmp_path / "a")
    show(page, tmp_path, "structure", "a")
    backgrounds = []
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds == ["rgb(255, 255, 255)", "rgb(20, 22, 26)"] and page.locator("meter").count() == 3
