"""The HTML pages in headless Chromium."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from in_process_cli import invoke

FIXTURES = Path(__file__).parents[2] / "fixtures"
HOSTILE = "</pre></title></svg>\"'><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}"
PAGES = ["check", "compare", "mutate", "hostile-check", "hostile-compare", "hostile-mutate"]

HOSTILE_ADAPTER = f"""
LIBRARY = {HOSTILE!r} + "\\u202e" + "w" * 300

def nbytes(dtype, count):
    print({HOSTILE!r})
    raise RuntimeError({HOSTILE!r})
"""
HOSTILE_SPEC = f"""
version = 1
[rule."mine/rule"]
text = {json.dumps(HOSTILE)}
source = {json.dumps(HOSTILE)}
[case."mine/case"]
rule = "mine/rule"
why = {json.dumps(HOSTILE)}
calls = [{{ op = "nbytes", dtype = "bool1", count = 7, expect = 1 }}]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds each of the pages."""
    folder = tmp_path_factory.mktemp("pages")

    def make(name, *words):
        with contextlib.chdir(folder):
            assert invoke(*words, "--html", f"{name}.html").exit_code in (0, 1)

    for name in "careful.py", "careless.py":
        shutil.copy(FIXTURES / name, folder)
    (folder / "<img src=x>.py").write_text(HOSTILE_ADAPTER)
    (folder / "mine.toml").write_text(HOSTILE_SPEC)
    mine = "--spec", "mine.toml"
    make("check", "check", "careless.py", "--json", "careless.json")
    make("compare", "compare", "careful.py", "careless.json")
    make("mutate", "mutate", "-k", "size/", "--matrix")
    make("hostile-check", "check", "<img src=x>.py", "-k", "mine/", *mine)
    make("hostile-compare", "compare", "<img src=x>.py", "reference", "-k", "mine/", *mine)
    make("hostile-mutate", "mutate", "-k", "size/", "--matrix", "--no-builtin-spec", *mine)
    return folder


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, folder):
    """Open a page offline. It may fetch nothing, and Chromium may have no complaint."""
    context, events = browser.new_context(offline=True), []

    def open_page(name, width=1200, unfolded=False):
        page, address = context.new_page(), (folder / f"{name}.html").as_uri()
        page.on("request", lambda request: request.url == address or events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address)
        if unfolded:
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        return page

    yield open_page
    context.close()
    assert events == []


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize("width", [340, 1400])
def test_a_page_fits_its_window_and_its_links_lead_somewhere(visit, name, width):
    page = visit(name, width, unfolded=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    ids = page.eval_on_selector_all("[id]", "all => all.map(e => e.id)")
    links = page.eval_on_selector_all("[href^='#']", "all => all.map(a => a.getAttribute('href'))")
    assert len(ids) == len(set(ids))
    assert links
    assert {link[1:] for link in links} <= set(ids)


@pytest.mark.parametrize("name", PAGES[3:])
def test_hostile_text_stays_text(visit, name):
    page = visit(name, unfolded=True)
    assert page.locator("img, script").count() == 0
    text = page.inner_text("main")
    assert text.count(HOSTILE) >= 2
    assert "\u202e" not in text


def test_the_keyboard_opens_a_cell_and_comes_back(visit):
    page = visit("compare")
    failures = page.locator("#failures-1-casts-bfloat16")
    expect(failures).to_be_hidden()
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("td a:focus-visible").count():
            break
    page.keyboard.press("Enter")
    expect(failures.locator("th").first).to_be_in_viewport()
    expect(failures).to_contain_text("truncates")
    failures.get_by_text("Back to the matrix").press("Enter")
    expect(page.locator("#matrix")).to_be_in_viewport()


@pytest.mark.parametrize("name", ["check", "compare", "hostile-mutate"])
def test_colour_never_speaks_alone(visit, name):
    page = visit(name, unfolded=True)
    marks = {".good": "✓", ".bad:not(.bit, .severity)": "✗", "del": "-", "ins": "+"}
    texts = {selector: page.locator(selector).all_text_contents() for selector in marks}
    assert texts[".bad:not(.bit, .severity)"]
    for selector, mark in marks.items():
        assert all(text.startswith(mark) for text in texts[selector])
    assert page.locator(".bit.bad").count() == page.get_by_text("▲").count()


def test_the_drawings_show_the_fault(visit):
    page = visit("check", unfolded=True)
    line = page.locator("details", has_text="truncates").locator("svg").first
    got, given, wanted = (
        line.locator(part).bounding_box()["x"] for part in (".got path", ".input", ".expected path")
    )
    assert got < (got + wanted) / 2 < given < wanted
    bits = page.locator("details", has_text="fills the padding").locator(".bits").first
    expect(bits).to_contain_text("padding")
    assert bits.locator(".bad").count() == bits.locator(".bad.padding").count() > 0


def test_a_comparison_names_conventions_disagreements_and_the_machine(visit, folder):
    page = visit("compare")
    differing = page.locator("tr", has_text="they differ")
    expect(differing.locator("td")).to_have_text(["does not saturate", "saturates"])
    open_input = page.locator("tr", has_text="float32 to uint8: 0xBF800000 (-1.0)")
    expect(open_input.locator("td")).to_have_text(["255", "0"])
    cpu = json.loads((folder / "careless.json").read_text())["environment"]["cpu"]
    expect(page.locator("#versions + div")).to_contain_text(cpu)
    expect(page.locator("#versions + div")).to_contain_text("careless 1.0")


def test_survivors_come_first_and_the_matrix_marks_each_kill(visit):
    page = visit("hostile-mutate")
    expect(page.locator("h2").first).to_have_text("Not killed")
    expect(page.locator("summary").first).to_contain_text("survived")
    killed = int(page.inner_text("h1").split()[0])
    assert page.locator("#matrix .kill").count() == page.locator("#one-killer a").count() == killed
    page.locator("#matrix a", has_text="size/bool-floors").first.click()
    expect(page.locator("[id='size/bool-floors'] ins").first).to_be_in_viewport()
