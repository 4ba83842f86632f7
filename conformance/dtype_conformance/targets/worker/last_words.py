"""What a process printed as it died: the output of its last call, and the cause that it gives."""

import re

# Our workers write this to stderr before each call. The runner reads replies and output from two
# pipes, so it could not otherwise tell which call printed a line.
CALL_MARK = b"\0\x1e"
# A sanitizer's report of a deep stack is nearly this long.
KEPT_BYTES = 2**16
# Our worker says this of a shared library, and so does a Rust program of itself.
STACK_OVERFLOW = "overflowed its stack"

# The summary of a leak has a number in place of the kind, and a leak is no crash.
_SUMMARY = re.compile(r"^SUMMARY: (\w+Sanitizer): ([A-Za-z][\w-]*) ?(.*)", re.MULTILINE)
_UNDEFINED = re.compile(r"^(.+?:\d+)(?::\d+)?: runtime error: (.+)", re.MULTILINE)
_FRAME = re.compile(r"^ +#\d+ 0x\w+ +(?:in (.+) )?(\S+)$", re.MULTILINE)
_IN_A_SANITIZER = re.compile(r"libsanitizer/|compiler-rt/|lib[amt]san\.|__interceptor_|__asan_")


def of_the_last_call(output: bytes) -> str:
    return output.rpartition(CALL_MARK)[2].decode(errors="replace")


def of_all_calls(output: bytes) -> str:
    return output.replace(CALL_MARK, b"").decode(errors="replace")


def last_line(output: str) -> str:
    """The last that says something."""
    lines = output.strip().split("\n")
    # An uncaught C++ exception gives its cause first, and may add a long stack trace.
    causes = [line.strip() for line in lines if "what():" in line]
    # A Python warning ends with a line of source, which says nothing by itself.
    if len(lines) > 1 and "Warning: " in lines[-2] and lines[-1].startswith("  "):
        lines.pop()
    return (causes or lines)[-1][-300:]


def with_its_cause(ending: str, output: str) -> str:
    """`ending` reads after "it", as "was killed by SIGSEGV" does, and so does the result."""
    if report := sanitizer_report(output):
        return f"{report}; it {ending}"
    if STACK_OVERFLOW in output:
        return f"{ending} when its stack overflowed"
    return with_last_line(ending, output)


def with_last_line(ending: str, output: str) -> str:
    line = last_line(output)
    return f"{ending}; its last output was: {line}" if line else ending


def sanitizer_report(output: str) -> str:
    """The kind of error and its place, in words that read after "it". Empty if there is none."""
    summary = _SUMMARY.search(output)
    if summary and summary[2] != "undefined-behavior":
        sanitizer, kind, place = summary.groups()
        # The summary names the innermost frame, which may be in the sanitizer's own `memcpy`.
        frames = _FRAME.finditer(output, max(output.find(f"ERROR: {sanitizer}"), 0))
        if frame := next((f for f in frames if not _IN_A_SANITIZER.search(f[0])), None):
            function, location = frame.groups()
            place = f"{location} in {function}" if function else location
        return f"was caught by {sanitizer} ({kind}): at {place}"
    if errors := _UNDEFINED.findall(output):
        place, what = errors[-1]
        return f"was caught by UndefinedBehaviorSanitizer: {what}, at {place}"
    return ""
