"""Patch a copy of the source for each mutant, build it, and put it to a judge."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from dtype_mutations.catalogue import Mutant, diff, patched_sources, read_source
from dtype_mutations.report import MutantResult, MutationReport, mutation_report
from dtype_mutations.source.judges import FIRST_RUN_SECONDS, Judge, Standing, limit_after
from dtype_mutations.source.shell import Shell
from dtype_mutations.source.tree import Tree, environment_for
from dtype_spec.errors import NoVerdictError

Progress = Callable[[list[Future[MutantResult]]], Iterable[Future[MutantResult]]]

# No compiler or interpreter takes this.
_NONSENSE = ")]} ?? #error\n#error this file was read\n"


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

    def run(
        self, mutants: dict[str, Mutant], jobs: int | None, progress: Progress
    ) -> MutationReport:
        self._files = [patch.file for mutant in mutants.values() for patch in mutant.patch]
        self._require_pass()
        pool = ThreadPoolExecutor(jobs or os.cpu_count())
        try:
            futures = [pool.submit(self._result, *entry) for entry in mutants.items()]
            return mutation_report([future.result() for future in progress(futures)], [])
        finally:
            self._shell.cancel()
            pool.shutdown(cancel_futures=True)

    def _require_pass(self) -> None:
        with self._tree.copy({}) as copy:
            variables = environment_for(copy, self._files)
            if self._build:
                limit = self._build_limit or FIRST_RUN_SECONDS
                done = self._shell.run(self._build, copy, variables, limit)
                if done.status != 0:
                    why = "it ran out of time" if done.status is None else done.last_words
                    raise NoVerdictError(f"the unpatched copy does not build: {why}")
                self._build_limit = self._build_limit or limit_after(done.seconds)
            self._judge.require_pass(copy, variables)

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
            error = _syntax_error(text) if _is_python(file) else ""
            # The user's Python may be newer than ours, so we must take the original too.
            if error and not _syntax_error(read_source(self._tree.root / file)):
                return Standing("not-built", f"{file}: {error}")
        standing = self._try(sources, killer)
        # Python is made to import the copy. Other code may come from an old or an installed build.
        unread = dict.fromkeys((file for file in sources if not _is_python(file)), _NONSENSE)
        if standing.status == "survived" and unread and self._try(unread, killer) == standing:
            return Standing(
                "not-built",
                f"nothing changes when {', '.join(unread)} is filled with nonsense, so the "
                "commands do not use it. Does a stale or an installed build stand in for it?",
            )
        return standing

    def _try(self, sources: dict[str, str], killer: str) -> Standing:
        with self._tree.copy(sources) as copy:
            variables = environment_for(copy, self._files)
            if self._build and self._build_limit:
                done = self._shell.run(self._build, copy, variables, self._build_limit)
                if done.status is None:
                    return Standing(
                        "timeout", f"the build did not end in {self._build_limit:.0f} s"
                    )
                if done.status:
                    return Standing("not-built", done.last_words)
            try:
                return self._judge.judge(copy, variables, killer)
            except NoVerdictError as error:
                return Standing("not-built", str(error))


def _is_python(file: str) -> bool:
    return Path(file).suffix.lower() == ".py"


def _syntax_error(text: str) -> str:
    try:
        compile(text.encode(errors="surrogateescape"), "", "exec")
    except (SyntaxError, ValueError) as error:
        return f"{type(error).__name__}: {error}"
    return ""
