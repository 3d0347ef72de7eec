"""Starting or reaching the workers that the settings name."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from pgraph.errors import InputError, lacking_extra
from pgraph.runtime.runner import Runner
from pgraph.runtime.settings import Settings
from pgraph.runtime.workers.local import local_cluster

_EPISODES_FOR_A_WORKER = 2
"""One is on its way while the other is worked on."""


@contextmanager
def on_workers(runner: Runner, settings: Settings) -> Iterator[Runner]:
    env = runner.env
    if settings.workers and settings.scheduler:
        raise InputError("Give --workers to start workers here, or --scheduler to use a cluster's, and not both.")
    if not find_spec("distributed"):
        raise InputError(lacking_extra("Running on workers", "dask"))
    from pgraph.runtime.workers.cluster import connect
    from pgraph.runtime.workers.remote import RemoteRunner, RemoteWorld
    from pgraph.runtime.workers.shipment import Shipment

    shipment = Shipment.of(env)
    with (
        local_cluster(settings.workers) if settings.workers else nullcontext(settings.scheduler or "") as address,
        connect(address, shipment, threaded=env.thread_safe and settings.concurrency != 1) as cluster,
    ):
        concurrency = settings.concurrency or max(runner.concurrency, _EPISODES_FOR_A_WORKER * cluster.size)
        runner.progress.note(f"Workers: {cluster.size}. Episodes at once: {concurrency}.")
        remote = replace(env, world=partial(RemoteWorld, env, cluster), score=None)
        yield replace(RemoteRunner(**vars(runner)), env=remote, threads=None, concurrency=concurrency)
