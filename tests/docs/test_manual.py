"""The manual's snippets run, and print what it shows.

A block with a title is a file. In a `console` block, each line under a command must be printed,
where `...` stands for any text. A `pycon` block is a doctest.
"""

import doctest
import re
import shlex

import pytest

from manual import ROOT

NAMES = "checking", "spec", "profiles", "reference", "dlpack", "reports", "mutation", "sweep"
NAMES += "diagnosis", "blocks"
PAGES = ["README.md", *(f"docs/{name}.md" for name in NAMES)]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_snippets(page, cli, write, tmp_path):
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
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
