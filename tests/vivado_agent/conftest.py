from pathlib import Path


def pytest_ignore_collect(collection_path):
    """pytest passes over any folder named `build`, and ours holds the tests of the gate."""
    return False if collection_path == Path(__file__).with_name("build") else None
