import pytest

from tests.vhdl_rag.team import User


@pytest.fixture
def user(tmp_path):
    return User(tmp_path / "home")
