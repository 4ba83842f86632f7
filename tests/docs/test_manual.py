"""The manual's snippets run, and print what it shows.

A block with a title is a file. In a `console` block, each line under a command must be printed,
where `...` stands for any text. A `pycon` block is a doctest.
"""

import doctest
import re
import shlex
import sys
from pathlib import Path

import pytest
from tools.extras import PYPROJECT, with_bounds
from tools.lists_page import PAGE, lists_page

from manual import ROOT

NAMES = "checking", "spec", "profiles", "reference", "dlpack", "reports", "mutation", "sweep"
NAMES += "blocks", "tensors", "formats", "stochastic", "your-mutants", "files"
NAMES += "audit", "groups", "arithmetic", "integer-matmul", "matmul"
PAGES = [f"docs/{name}.md" for name in NAMES]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_snippets(page, cli, write, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = BLOCK.findall((ROOT / page).read_text("utf-8"))
    assert {"console", "pycon"} & {language for language, _, _ in blocks}
    names = {}  # a page's doctests go on from one another
    for language, title, body in blocks:
        if title:
            write(title, body)
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(body, names, page, page, 0)
            assert doctest.DocTestRunner().run(examples, clear_globs=False).failed == 0
            names = examples.globs
        elif language == "console":
            for command, *lines in map(str.splitlines, body.split("$ dtypeproof ")[1:]):
                run = cli(*shlex.split(command))
                assert run.status in (0, 1), run.output
                for line in lines:
                    pattern = ".*".join(map(re.escape, line.split("...")))
                    assert re.search(f"^{pattern}$", run.output, re.MULTILINE), run.output


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        path = page.parent / name if name else page
        assert path.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_bounds_of_the_extras_are_current():
    text = PYPROJECT.read_text("utf-8")
    forgotten = re.sub(r'^(gguf = ."gguf>=)[\d.]+', r"\g<1>0", text, flags=re.MULTILINE)
    assert forgotten != text
    assert with_bounds(forgotten) == text, "run `python -m tools.extras`"


def test_the_lists_are_current():
    assert PAGE.read_text("utf-8") == lists_page(), "run `python -m tools.lists_page`"
