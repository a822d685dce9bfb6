"""Fetching the sources of many instances at once."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from simbench.suite.instance import Instance
from simbench.suite.manifest import WheelOrigin
from simbench.suite.wheels import unpacked_wheel, wheels_of

_AT_ONCE = 4


def download(instances: Iterable[Instance]) -> Iterator[Instance]:
    """Yields each when it has its design and its reference, in order. The first that cannot, raises."""
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        yield from pool.map(_downloaded, instances)
    finally:
        pool.shutdown(cancel_futures=True)


def _downloaded(instance: Instance) -> Instance:
    if isinstance(origin := instance.manifest.origin, WheelOrigin):
        for wheel in wheels_of(origin):
            unpacked_wheel(*wheel)
    else:
        _ = instance.design, instance.reference
    return instance
