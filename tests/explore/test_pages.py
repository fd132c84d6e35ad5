"""The pages, in Chromium."""

import os
import shutil
from pathlib import Path

import pytest
from selenium.webdriver import Chrome, ChromeOptions, ChromeService
from selenium.webdriver.support.ui import Select, WebDriverWait

import asmloom

MARKUP = "</script><img src=x onerror=document.title=1>&amp;"
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --window-size=1300,900"""


@pytest.fixture(scope="module")
def browser():
    options = ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with Chrome(options, ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def found(browser, selector):
    return WebDriverWait(browser, 60).until(
        lambda _: browser.find_elements("css selector", selector)
    )


def opened(browser, path):
    """From a folder of its own, where it can lean on no other file."""
    Path("alone").mkdir()
    browser.get(Path(shutil.copy(path, "alone")).resolve().as_uri())


def assert_clean(browser):
    assert not browser.find_elements("css selector", "img")
    assert browser.get_log("browser") == []


def test_a_point_of_the_plot_opens_its_schedule(browser):
    sweep = asmloom.explore("mine", "small", ranges={"scale": [2, MARKUP]}, measure=False)
    opened(browser, Path(sweep.folder, "results.html"))
    assert len(found(browser, "#plot .point")) == 2
    assert len(found(browser, "#plot .front")) == sum(point.pareto for point in sweep.points)
    for number in 0, 1:
        found(browser, f"#point-{number}")[0].click()
        WebDriverWait(browser, 60).until(
            lambda _, n=number: found(browser, "#chosen-note")[0].text.endswith(f"--point {n}")
        )
        assert found(browser, "#schedule .work")

    found(browser, "#row-2")[0].click()
    for selector in "#row-2", "#chosen-title", "#chosen-note":
        assert MARKUP in found(browser, selector)[0].text
    Select(found(browser, "#across")[0]).select_by_value("bound")
    assert "bound" in found(browser, "#plot")[0].text
    for _ in range(2):
        found(browser, "#points th")[0].click()
    assert found(browser, "#points tbody tr")[0].get_attribute("id") == "row-2"
    assert_clean(browser)


def test_a_schedule_is_drawn_before_and_after(browser):
    model = asmloom.init("odd", from_core="zen3").model
    port = "</script><img/src=x>"
    model.write_text(model.read_text().replace("f3", port))
    Path("mine.toml").write_text(Path("mine.toml").read_text().replace("zen3", "odd"))
    picture = asmloom.show("mine", "small", html="page.html")
    opened(browser, "page.html")
    block = picture.blocks[picture.hottest]
    for chart, drawn in zip(found(browser, ".timeline"), (block.before, block.after), strict=True):
        assert port in chart.get_attribute("textContent")
        assert len(chart.find_elements("css selector", ".stall")) == len(drawn.stalls)
        taken = sum(len(issue.ports) for issue in drawn.issues)
        assert len(chart.find_elements("css selector", ".work")) == taken
    found(browser, ".work.critical")[0].click()
    assert found(browser, ".listing tr.chosen.critical")
    found(browser, ".blocks tbody tr")[0].click()
    assert len(found(browser, ".listing tbody tr")) == 2 * len(picture.blocks[0].after.issues)
    assert_clean(browser)
