"""Transactions in the results database."""

import pytest

from arena.results.store.database import open_database, writing


def test_an_error_caught_in_a_nested_block_undoes_only_that_block(tmp_path):
    path = tmp_path / "arena.db"
    with open_database(path, "edit") as db, writing(db):
        db.execute("INSERT INTO contents VALUES ('before', x'')")
        with pytest.raises(ValueError), writing(db):
            db.execute("INSERT INTO contents VALUES ('inside', x'')")
            raise ValueError
        assert db.conn.in_transaction
        db.execute("INSERT INTO contents VALUES ('after', x'')")
    with open_database(path) as db:
        assert {key for (key,) in db.execute("SELECT sha256 FROM contents")} == {"before", "after"}
