import os

import pytest
from hosts import DESK, Hosts, own_network
from stack import started_stores


@pytest.fixture(scope="module")
def lan():
    """Stores, and a head and a worker with a core each. The test runs on a third host."""
    with own_network(), started_stores(DESK) as stores, Hosts(**stores.aws) as hosts:
        hosts.stores = stores
        hosts.start("head")
        hosts.start("worker")
        yield hosts


@pytest.fixture
def hosts(lan, monkeypatch):
    for name, value in lan.environment.items():
        monkeypatch.setitem(os.environ, name, value)
    return lan
