"""What a report needs from the designs themselves, which results do not hold. No wheel is downloaded."""

from collections.abc import Iterable, Iterator

from simbench.core.model import SimbenchError
from simbench.report.tokens import count_tokens
from simbench.suite import Instance, Suite
from simbench.suite.shown import shown_files
from simbench.verilog.parsed import Parsed


class Designs:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._ports: dict[str, dict[str, str] | None] = {}
        self._missing: dict[str, str] = {}  # why, by instance id

    def lengths(self, instance_ids: Iterable[str]) -> dict[str, int]:
        """The tokens of the files that a prompt shows by default."""
        lengths = {}
        for name in instance_ids:
            try:
                lengths[name] = sum(map(count_tokens, shown_files(self._at_hand(name)).values()))
            except (SimbenchError, OSError) as error:
                self._missing[name] = str(error)
        return lengths

    def ports(self, instance_id: str) -> dict[str, str] | None:
        """The direction of each of the top's ports, in declared order. A VCD does not say which they are."""
        if instance_id not in self._ports:
            try:
                self._ports[instance_id] = _ports(self._at_hand(instance_id))
            except (SimbenchError, OSError) as error:
                self._ports[instance_id], self._missing[instance_id] = None, str(error)
        return self._ports[instance_id]

    def remarks(self) -> Iterator[str]:
        if self._missing:
            name, why = min(self._missing.items())
            count = len(self._missing)
            yield f"Designs whose length and ports are unknown: {count}. The first is {name}: {why}"

    def _at_hand(self, instance_id: str) -> Instance:
        if instance_id not in self._suite:
            raise SimbenchError("it is not in this suite; name the run's with --suite.")
        if not self._suite[instance_id].is_downloaded:
            raise SimbenchError("it is not downloaded; `simbench fetch` downloads every design.")
        return self._suite[instance_id]


def _ports(instance: Instance) -> dict[str, str] | None:
    ports = Parsed.under(instance.design, instance.manifest.simulators[0]).ports()
    return {each.name: each.direction.removesuffix("put") for each in ports if each.width} or None
