import pytest


@pytest.fixture(scope="session")
def cluster():
    """Two Dask workers on loopback. They are started before any test makes its own modules importable."""
    distributed = pytest.importorskip("distributed")
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=40, **loopback) as made:
        yield made
