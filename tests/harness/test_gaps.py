"""What was not checked is said, and what can be checked is."""

from types import SimpleNamespace

import numpy as np
import pytest

import dtype_reference
import dtypeproof

PAIR = "/float16/from-float32"


def casting(takes, shift=0):
    def cast(source, target, codes):
        if (source, target) != ("float32", "float16") or not takes(codes.size):
            raise NotImplementedError("not this size")
        with np.errstate(all="ignore"):
            return codes.view(np.float32).astype(np.float16).view(np.uint16) + np.uint16(shift)

    return SimpleNamespace(cast=cast)


@pytest.mark.parametrize("takes", [lambda n: n >= 5000, lambda n: n and n % 4096 == 0])
def test_a_library_that_declines_tiny_calls_is_asked_the_rest(takes):
    assert dtypeproof.check(casting(takes), pattern=PAIR).ok
    assert not dtypeproof.check(casting(takes, shift=1), pattern=PAIR).ok


def test_a_dtype_that_is_declined_costs_two_calls():
    sizes = []

    def cast(source, target, codes):
        sizes.append(codes.size)
        raise NotImplementedError

    report = dtypeproof.check(SimpleNamespace(cast=cast), pattern="/float8_e4m3fn/from-float64")
    assert len(report.results) > len(sizes) == 2


def test_the_verdict_names_an_operation_that_declined_everything():
    adapter = casting(lambda size: False)
    adapter.element_bits = lambda dtype: 16
    report = dtypeproof.check(adapter, pattern=[PAIR, "size/float16/bits-each"])
    first_line = repr(report).splitlines()[0]
    assert "passes profile standard, and declined every call of `cast`" in first_line
    assert "codes [" in first_line
    assert "not this size" in first_line


@pytest.mark.parametrize(("true", "is_noted"), [(lambda b: b, True), (lambda b: b != 0, False)])
def test_a_stricter_profile_that_would_fail_is_named(true, is_noted):
    def cast(source, target, codes):
        if (source, target) != ("bool", "float32"):
            raise NotImplementedError
        return true(codes).astype(np.float32)

    report = dtypeproof.check(SimpleNamespace(cast=cast), pattern=["bool-byte", "from-bool"])
    assert report.ok
    assert any("profile strict fails" in note for note in report.notes) == is_noted


@pytest.mark.parametrize("leans", [True, False])
def test_an_adapter_that_calls_the_reference_is_noted(leans):
    def nbytes(dtype, count):
        return dtype_reference.nbytes(dtype, count) if leans else (count + 7) // 8

    report = dtypeproof.check(SimpleNamespace(nbytes=nbytes), pattern="size/bool1/n3")
    assert any("calls `nbytes` of dtypeproof's reference" in n for n in report.notes) == leans


@pytest.mark.parametrize("seconds", ["codes.size * 5e-6", "codes.size**2 * 2.2e-11"])
def test_a_slow_library_is_spared_a_layer_and_not_taken_to_hang(write, seconds):
    adapter = f"""
        import time
        import numpy as np
        def cast(source, target, codes):
            time.sleep({seconds})
            return codes.view(np.float32).astype(np.float16)
        """
    report = dtypeproof.check(write("slow.py", adapter), pattern=f"even{PAIR}/layer", timeout=4)
    [result] = report.results
    assert result.verdict == "unsupported"
    assert "--timeout" in result.detail


def test_a_crash_on_empty_arrays_is_one_finding_and_hides_nothing(cli, write):
    adapter = """
        import os, signal, dtype_reference
        def repack(source, target, data, count):
            if not count:
                os.kill(os.getpid(), signal.SIGSEGV)
            return dtype_reference.repack(source, target, data, count)
        """
    check = "check", write("a.py", adapter), "-k", "repack/uint", "--baseline", "b.toml"
    run = cli(*check, "--update-baseline", report=True)
    assert run.status == 0
    assert len(run.report["findings"]) == 1
    grids = [result for result in run.report["results"] if result["id"].endswith("/widths")]
    assert {(result["verdict"], result["inputs"]) for result in grids} == {("crashed", 96)}
    assert cli(*check).status == 0


def test_requiring_a_dtype_does_not_require_its_open_checks():
    assert dtypeproof.check("reference", pattern="/nf4/", require="/nf4/").ok
    assert not dtypeproof.check("reference", pattern="/nf4/", require="same-weights/nf4").ok


def test_the_stated_number_of_dtypes_is_accepted(write):
    keys = 'exponent_bits = 3\nmantissa_bits = 3\nbias = 3\nspecials = "fn"\n'
    tables = [f"[dtype.own{number}x]\n{keys}" for number in range(129)]
    at_the_limit = write("at.toml", "version = 1\n" + "".join(tables[:128]))
    assert dtypeproof.check("reference", pattern="size/bool1/n3", spec=at_the_limit).ok
    with pytest.raises(dtypeproof.NoVerdictError, match=r"over\.toml.*128 dtypes at most"):
        dtypeproof.check("reference", spec=write("over.toml", "version = 1\n" + "".join(tables)))


def test_a_module_may_reuse_the_buffer_that_it_returns():
    out = np.empty(2**21, np.float16)

    def cast(source, target, codes):
        with np.errstate(all="ignore"):
            out[: codes.size] = codes.view(np.float32)
        return out[: codes.size]

    assert dtypeproof.check(SimpleNamespace(cast=cast), pattern=f"even{PAIR}").ok


def test_a_fault_of_the_very_first_call_is_not_spent_on_a_blank_one():
    right, calls = casting(lambda size: True).cast, []

    def cast(source, target, codes):
        calls.append(codes)
        return right(source, target, codes) + np.uint16(len(calls) == 1)

    assert not dtypeproof.check(SimpleNamespace(cast=cast), pattern=f"even{PAIR}").ok


def test_a_layer_that_is_spared_on_a_slow_machine_is_no_lost_support(cli, write):
    adapter = """
        import os, time
        import numpy as np
        def cast(source, target, codes):
            time.sleep(codes.size * 5e-6 * os.path.exists("slow"))
            return codes.view(np.float32).astype(np.float16)
        """
    check = "check", write("a.py", adapter), "-k", f"even{PAIR}/", "--baseline", "b.toml"
    assert cli(*check, "--update-baseline", report=True).report["summary"]["unsupported"] == 0
    write("slow", "")
    run = cli(*check, "--timeout", 4, report=True)
    assert (run.status, run.report["summary"]["unsupported"]) == (0, 1)
