"""docs/ci.md, from the starter that `init python` writes."""

import ast

from manual import shell, snippets


def test_the_commands_run(cli, write, tmp_path):
    assert cli("init", "python").status == 0
    write("rules/masks.toml", snippets("ci.md", "toml")[0])
    # The starter is checked in full once, when the baseline is written.
    first, *rest = "".join(snippets("ci.md", "sh")).splitlines()
    narrowed = [line if " -k " in line else f"{line} -k size/bool1" for line in rest]
    done = shell("\n".join([first, *narrowed]), tmp_path)
    assert done.returncode == 0, done.stdout
    assert "with 0 known failures" in done.stdout
    assert done.stdout.endswith("\n1 passed, 0 failed, 0 crashed, 0 unsupported, 0 unspecified\n")
    assert (tmp_path / "dtypes.xml").exists()


def test_the_nox_session_and_the_job_run_the_junit_command():
    [command] = [snippet for snippet in snippets("ci.md", "sh") if "--junit" in snippet]
    session = ast.parse(snippets("ci.md", "python")[0]).body[-1]
    assert [word.value for word in session.body[-1].value.args] == command.split()
    assert f"- run: {command}" in snippets("ci.md", "yaml")[0]


def test_a_users_own_case_can_fail(cli, write):
    write("rules/deep/masks.toml", "\ufeff" + snippets("ci.md", "toml")[0].replace("= 13", "= 14"))
    run = cli("check", "--spec", "rules", "--profile", "ours", "-k", "ours/", report=True)
    assert (run.status, run.verdicts()) == (1, {"ours/frame/size": "failed"})
    assert "--spec rules -k ours/frame/size" in run.output


def test_a_users_own_mistake_names_its_file(cli, write):
    write("rules/masks.toml", snippets("ci.md", "toml")[0].replace("nbytes", "nbyte"))
    run = cli("check", "--spec", "rules")
    assert run.status == 2
    assert "masks.toml" in run.output
    assert "Did you mean 'nbytes'?" in run.output


def test_init_writes_nothing_if_one_file_exists(cli, write, tmp_path):
    mine = write("dtypeproof.h", "mine")
    run = cli("init", "c")
    assert run.status == 2
    assert "dtypeproof.h exists" in run.output
    assert list(tmp_path.iterdir()) == [mine]
    assert mine.read_text() == "mine"
