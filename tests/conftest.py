import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With NO_SKIPS set, a missing program or data folder fails. Only licensed tools may skip."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS") and not item.get_closest_marker("licensed"):
        report.outcome = "failed"
        report.longrepr = f"Not allowed to skip: {report.longrepr[-1]}"
    return report
