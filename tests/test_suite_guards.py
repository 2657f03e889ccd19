"""The suite's own guards: skips that CI must not accept, and deprecation warnings."""

import subprocess
import sys

import pytest

SKIPPING_TESTS = """
import pytest
from support import program, shared

def test_shared_file():
    shared("data/absent.csv")

def test_program():
    program("no-such-program")

@pytest.mark.skip(reason="needs a CUDA GPU")
def test_gpu():
    pass
"""


@pytest.mark.parametrize(
    ("options", "shared_exists", "expected"),
    [
        ([], True, {"skipped": 3}),
        (["--strict-skips"], True, {"skipped": 1, "failed": 2}),
        (["--strict-skips"], False, {"skipped": 2, "failed": 1}),
    ],
)
def test_strict_skips_fail_tests_that_could_run(
    pytester, monkeypatch, tmp_path, options, shared_exists, expected
):
    monkeypatch.setenv("SPECTRAIL_SHARED", str(tmp_path if shared_exists else tmp_path / "absent"))
    pytester.makepyfile(SKIPPING_TESTS)
    pytester.runpytest_inprocess("-p", "strict_skips", *options).assert_outcomes(**expected)


@pytest.mark.parametrize(("module", "exit_status"), [("spectrail.models", 1), ("library", 0)])
def test_deprecated_call_from_spectrail_fails_in_subprocess(module, exit_status):
    call = "import warnings; warnings.warn('old', DeprecationWarning)"
    code = f"exec({call!r}, {{'__name__': {module!r}}})"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == exit_status
    )
