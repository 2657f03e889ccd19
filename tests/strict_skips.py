"""A pytest plugin: with --strict-skips, a test that could have run here fails if it is skipped."""

import pytest
import support

GPU_SKIP_REASON = "needs a CUDA GPU"


def pytest_addoption(parser):
    parser.addoption(
        "--strict-skips",
        action="store_true",
        help="fail skipped tests, except for want of a GPU or of the whole shared directory",
    )


def fail_if_skipped(report, config):
    if not config.getoption("--strict-skips") or not report.skipped or hasattr(report, "wasxfail"):
        return report
    *_, reason = report.longrepr
    lacks_shared = support.SHARED_SKIP_REASON in reason and not support.get_shared_root().exists()
    if not lacks_shared and GPU_SKIP_REASON not in reason:
        report.outcome = "failed"
        report.longrepr = f"{reason} (a failure under --strict-skips)"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return fail_if_skipped((yield), collector.config)
