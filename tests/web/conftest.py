import pytest
from support.web_site import serving, stored_term

from arena.results.store.database import open_database
from arena.results.store.search import find_games


@pytest.fixture(scope="session")
def term(tmp_path_factory):
    return stored_term(tmp_path_factory)


@pytest.fixture(scope="module")
def static(school, tmp_path_factory):
    out = tmp_path_factory.mktemp("a folder #1")
    return school.run("report", "--out", out, "--include", "all").stdout.rpartition("/")[0] + "/"


@pytest.fixture(scope="module")
def live(school):
    with serving(school, "--include", "all") as address:
        yield address


@pytest.fixture(params=["static", "live"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def games(school):
    with open_database(school.db) as db:
        return list(find_games(db))


@pytest.fixture(scope="module")
def term_live(term):
    with serving(term, "--include", "all") as address:
        yield address


@pytest.fixture(scope="module")
def term_games(term):
    with open_database(term.db) as db:
        return list(find_games(db))
