"""Lending a cluster to work other than a study."""

from collections.abc import Iterator
from contextlib import contextmanager

from spectrail.spread import Spread, in_turn


@contextmanager
def spreading(address: str | None) -> Iterator[Spread]:
    if not address:
        yield in_turn
        return
    from spectrail.api.provenance import software_versions
    from spectrail.backends.cluster import Cluster

    with Cluster(address, software_versions) as cluster:
        yield cluster.spread
