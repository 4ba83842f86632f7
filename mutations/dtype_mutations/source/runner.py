"""Patch a copy of the source for each mutant, build it, and put it to a judge.

An outcome must be the patch's doing, and three things guard that. Tests may share a port, a lock or
a board, so the copies are built side by side but tested one at a time. Tests may leave something
behind, so an unpatched copy must pass after the mutants as well as before them. And the tests may
never read the patched file, so a survivor is tried again with nonsense in that file.
"""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from dtype_conformance.display.words import some
from dtype_mutations.catalogue import Mutant, diff, patched_sources, read_source
from dtype_mutations.report import MutantResult, MutationReport, mutation_report
from dtype_mutations.source.judges import FIRST_RUN_SECONDS, Judge, Standing, limit_after
from dtype_mutations.source.shell import Shell
from dtype_mutations.source.tree import Tree, is_python
from dtype_spec.errors import NoVerdictError

# Puts a built copy, with the variables of its environment, to the judge.
Judging = Callable[[Path, Mapping[str, str]], Standing]
Progress = Callable[[list[Future[MutantResult]]], Iterable[Future[MutantResult]]]

# No compiler or interpreter takes this.
_NONSENSE = ")]} ?? #error\n#error this file was read\n"
# A tool that only parses the copy takes this, and no `except Exception` hides it from an import.
_PYTHON_NONSENSE = 'raise SystemExit("this file was imported")\n'


def confined(mutants: Mapping[str, Mutant], tree: Tree) -> dict[str, Mutant]:
    """The mutants, with each file named by its own path. None may lie outside the tree."""
    renamed = {}
    for name, mutant in mutants.items():
        try:
            patches = [replace(patch, file=tree.inner_name(patch.file)) for patch in mutant.patch]
        except ValueError as error:
            raise NoVerdictError(f"mutant {name}: {error}") from None
        renamed[name] = replace(mutant, patch=patches)
    return renamed


class SourceRunner:
    def __init__(
        self, tree: Tree, shell: Shell, build: str | None, judge: Judge, timeout: float | None
    ) -> None:
        self._tree, self._shell, self._build, self._judge = tree, shell, build, judge
        self._build_limit = timeout
        self._files: list[str] = []
        self._testing = threading.Semaphore()

    def run(
        self, mutants: dict[str, Mutant], jobs: int | None, parallel_tests: bool, progress: Progress
    ) -> MutationReport:
        self._files = [patch.file for mutant in mutants.values() for patch in mutant.patch]
        jobs = min(jobs or os.cpu_count() or 1, len(mutants))
        tested_at_once = jobs if parallel_tests else 1
        self._testing = threading.Semaphore(tested_at_once)
        self._require_pass()
        pool = ThreadPoolExecutor(jobs)
        try:
            futures = [pool.submit(self._result, *entry) for entry in mutants.items()]
            results = [future.result() for future in progress(futures)]
            for index, result in enumerate(results):
                if result.status == "not-built" and self._build and jobs > 1:
                    # Builds may have got in each other's way.
                    results[index] = self._result(result.id, mutants[result.id])
            if any(result.status == "killed" for result in results):
                self._require_pass_again(pool, tested_at_once)
            return mutation_report(results, [])
        finally:
            self._shell.is_cancelled = True
            pool.shutdown(cancel_futures=True)

    def _require_pass(self) -> None:
        with self._tree.copy({}) as copy:
            variables = self._tree.environment(copy, self._files)
            try:
                if self._build:
                    limit = self._build_limit or FIRST_RUN_SECONDS
                    done = self._shell.run(self._build, copy, variables, limit)
                    if done.status != 0:
                        why = "it ran out of time" if done.status is None else done.last_words
                        raise NoVerdictError(f"the unpatched copy does not build: {why}")
                    self._build_limit = self._build_limit or limit_after(done.seconds)
                self._judge.require_pass(copy, variables)
            except NoVerdictError as error:
                if not self._tree.left_out:
                    raise
                lacking = some(self._tree.left_out, 3)
                raise NoVerdictError(f"{error} (the copy lacks {lacking})") from None

    def _require_pass_again(self, pool: ThreadPoolExecutor, at_once: int) -> None:
        controls = [pool.submit(self._try, {}, self._judge.judge_again) for _ in range(at_once)]
        for standing in (control.result() for control in controls):
            if not standing.has_passed:
                what = standing.detail or f"it fails {standing.killed_by[0]}"
                cause = "leave something behind, or fail by chance"
                if at_once > 1:
                    cause = f"get in each other's way under --parallel-tests, {cause}"
                raise NoVerdictError(
                    f"the unpatched copy passed before the mutants and not after them ({what}), "
                    f"so no kill can be trusted. Do the tests {cause}?"
                )

    def _result(self, name: str, mutant: Mutant) -> MutantResult:
        try:
            sources = patched_sources(name, mutant, self._tree.root)
        except NoVerdictError as error:
            sources, detail = {}, str(error).removeprefix(f"mutant {name}: ")
        else:
            detail = "its patch changes nothing"
        changes = diff(sources, self._tree.root)
        standing = (
            self._standing(sources, mutant.killer) if changes else Standing("not-applied", detail)
        )
        return MutantResult(
            id=name,
            status=standing.status,
            killed_by=list(standing.killed_by),
            detail=standing.detail,
            fault=mutant.fault,
            killer=mutant.killer,
            models=mutant.models,
            diff=changes,
        )

    def _standing(self, sources: dict[str, str], killer: str) -> Standing:
        for file, text in sources.items():
            error = _syntax_error(text) if is_python(file) else ""
            # The user's Python may be newer than ours, so we must take the original too.
            if error and not _syntax_error(read_source(self._tree.root / file)):
                return Standing("not-built", f"{file}: {error}")
        judging = partial(self._judge.judge, killer=killer)
        standing = self._try(sources, judging)
        if not standing.has_passed:
            return standing
        for file in sources:
            nonsense = _PYTHON_NONSENSE if is_python(file) else _NONSENSE
            if self._try({file: nonsense}, judging).has_passed:
                return Standing(
                    "not-built",
                    f"nothing changes when {file} is filled with nonsense, so the commands do not "
                    "use it. Does no test need it, or does a stale or installed copy stand in?",
                )
        return standing

    def _try(self, sources: dict[str, str], judging: Judging) -> Standing:
        with self._tree.copy(sources) as copy:
            variables = self._tree.environment(copy, self._files)
            if self._build and self._build_limit:
                done = self._shell.run(self._build, copy, variables, self._build_limit)
                if done.status is None:
                    limit = self._build_limit
                    return Standing("timeout", f"the build did not end in {limit:.0f} s")
                if done.status:
                    return Standing("not-built", done.last_words)
            try:
                with self._testing:
                    return judging(copy, variables)
            except NoVerdictError as error:
                return Standing("not-built", str(error))


def _syntax_error(text: str) -> str:
    try:
        compile(text.encode(errors="surrogateescape"), "", "exec")
    except (SyntaxError, ValueError) as error:
        return f"{type(error).__name__}: {error}"
    return ""
