"""The server counts the rows that it reads, so a scan shows however it is planned."""

import pytest

from builders import assertion, job, shell
from project import eventually

OTHERS = 3000


def rows_read(fleet):
    """A session reports its counts as it ends."""
    sessions = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
    eventually(lambda: not fleet.query(f"{sessions} AND application_name = 'swamp'"))
    ((read,),) = fleet.query(
        "SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)"
        " + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)"
    )
    return read


@pytest.mark.parametrize("is_analysed", [False, True])
def test_history_and_data_lookups_read_few_rows_of_many(fleet, is_analysed):
    fleet.define(job("main", shell("a", "true")), name="write")
    lookups = (
        "data.latest('a', 'result') != null && size(data.findBySpec('a', 'log')) == 1"
        " && size(data.findByTag('modelName', 'a')) == 2 && size(model.a.resource) == 1"
    )
    fleet.define(job("main", assertion("reads", lookups)))
    run_id = fleet.a.json("run", "write")["id"]
    fleet.query(
        "INSERT INTO runs SELECT 'x' || n, 'other', 'other', status, '2000', summary, record, 0"
        f" FROM runs, generate_series(1, {OTHERS}) n;"
        " INSERT INTO data_names (model_type, model_id, name, last_number)"
        f" SELECT 'command/shell', n, 'log', 1 FROM generate_series(1, {OTHERS}) n;"
        " INSERT INTO data_versions SELECT id, 1, id, ARRAY[id], '', NULL, 0, '' FROM data_names"
        " ON CONFLICT DO NOTHING;" + " ANALYZE" * is_analysed
    )
    before = rows_read(fleet)
    fleet.a.cli("run", "flow")
    fleet.a.cli("approvals")
    for words in (("get", "write"), ("get", run_id[:8]), ("search", "--limit", "20")):
        fleet.a.cli("history", *words)
    fleet.a.cli("history", "search", "--status", "failed")
    assert 0 < rows_read(fleet) - before < OTHERS / 5
