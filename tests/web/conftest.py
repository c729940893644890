import pytest
from support.web_site import stored_term


@pytest.fixture(scope="session")
def term(tmp_path_factory):
    return stored_term(tmp_path_factory)
