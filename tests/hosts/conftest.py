from contextlib import closing

import pytest
from fleet import Fleet

from database_server import Relay, running_server


@pytest.fixture
def fleet(tmp_path, postgres):
    with closing(Fleet(tmp_path, postgres)) as fleet:
        yield fleet


@pytest.fixture
def fleet_with_its_own_server(tmp_path, postgres):
    with running_server() as server, closing(Fleet(tmp_path, server)) as fleet:
        yield fleet


@pytest.fixture
def cable(fleet):
    """Host a reaches the database through it."""
    with closing(Relay(fleet.server.port)) as relay:
        name = fleet.url.rpartition("/")[2]
        fleet.a.env["SWAMP_DATASTORE"] = fleet.server.url(name, relay.port)
        yield relay
