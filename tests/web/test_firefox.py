"""One walk through the app and a report in Firefox, which Playwright cannot drive."""

import shutil
from pathlib import Path

import pytest
from pages import until
from selenium import webdriver
from selenium.webdriver.common.by import By
from support import rows

pytestmark = pytest.mark.xdist_group("web")


@pytest.fixture
def firefox():
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("Firefox and geckodriver are not both installed")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(Path.cwd()))
    # Without a name to resolve, the browser's own services reach no host.
    options.set_preference("network.dns.disabled", True)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.set_window_size(1400, 1000)
        browser.implicitly_wait(120)
        yield browser


def test_from_an_upload_to_a_figure_and_a_report(firefox, site, simulated):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def press(label):
        firefox.find_element(By.XPATH, f"//main//*[self::a or self::button][. = '{label}']").click()

    def assert_an_edge_has_its_weight():
        press("Explore")
        webdriver.ActionChains(firefox).click(find(".canvas [transform] .gene")).perform()
        find("aside td button").click()
        find("aside .bar")
        a, _, b = find("aside h2").text.split()
        weight = rows("explain", "fox", a, b, "--db", site.db).weight.iloc[-1]
        assert float(find("aside dd").text) == pytest.approx(weight, rel=6e-4)

    firefox.get(site.at("upload"))
    find("[type=file]").send_keys(str(Path(shutil.copy(simulated / "my_dataset.tsv", "fox.tsv")).absolute()))
    press("Read the files")
    press("Analyze")
    assert_an_edge_has_its_weight()
    for label, name, start in (("PNG", "fox.png", b"\x89PNG"), ("Offline report", "fox.html", b"<!doctype")):
        press(label)
        until(lambda file=Path(name), start=start: file.exists() and file.read_bytes().startswith(start), 60)
    firefox.get(Path("fox.html").absolute().as_uri())
    assert_an_edge_has_its_weight()
