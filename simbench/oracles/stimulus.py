"""Seeded random cycles that keep a contract's promises, drawn on the reference's netlist."""

import random
from collections.abc import Iterator
from dataclasses import replace

from simbench.core.proofs import Stimulus
from simbench.core.trials import Finding, Trial
from simbench.logic.circuit import Circuit
from simbench.logic.miter import ZEROS, Miter
from simbench.oracles.steps import Steps
from simbench.oracles.yosys_steps import inconclusive, or_unknown

_TRIES = 1024  # drawn side by side for each cycle, one in each bit of an integer
_WORK_PER_CYCLE = 10_000  # gates; a larger design gets fewer cycles
_PHASE_CYCLES, _CYCLES_BETWEEN_RESETS = 50, 400


def examine(steps: Steps, trial: Trial, oracle: Stimulus) -> Finding:
    def draw() -> Finding:
        trace = steps.compute(lambda: tuple(_cycles(oracle, random.Random(trial.seed))))
        return replace(inconclusive(""), stimulus=trace)

    return or_unknown(steps, draw)


def _cycles(oracle: Stimulus, rng: random.Random) -> Iterator[dict[str, int]]:
    model = oracle.model
    assert model.terms
    miter = Miter([Circuit.unpacked(model.circuit)], model.terms, model.clock or "", ZEROS)
    state: dict[int, int] = {}
    graph, last = miter.graph, dict.fromkeys(miter.inputs, 0)
    cycles = oracle.cycles * _WORK_PER_CYCLE // max(len(graph.gates), _WORK_PER_CYCLE)
    for cycle in range(len(oracle.start) + cycles):
        # For a while each input is lively or sluggish, so that FIFOs fill and timers run out.
        if cycle % _PHASE_CYCLES == 0:
            calm = {name: rng.choice((0, 0, 1, 2, 4)) for name in miter.inputs}
        tries: dict[int, int] = {}
        for name, bits in miter.inputs.items():
            if cycle < len(oracle.start):
                tries |= {bit: -(oracle.start[cycle].get(name, 0) >> n & 1) for n, bit in enumerate(bits)}
            else:
                tries.update(zip(bits, _drawn(rng, len(bits), last[name], calm[name]), strict=True))
        values = graph.evaluate(tries | state)
        legal = values[miter.legal] % 2**_TRIES
        is_time_to_reset = rng.randrange(_CYCLES_BETWEEN_RESETS) == 0
        usable = legal & values[miter.reset ^ (not is_time_to_reset)] or legal
        if not usable:
            return
        lane = usable.bit_length() - 1
        state = {latch: -(values[literal] >> lane & 1) for latch, literal in graph.latches.items()}
        last = {
            name: sum((values[bit] >> lane & 1) << n for n, bit in enumerate(bits))
            for name, bits in miter.inputs.items()
        }
        yield last


def _drawn(rng: random.Random, width: int, last: int, calm: int) -> Iterator[int]:
    """Each try keeps the last value, or takes zeros, ones, a small number or any."""

    def some(halvings: int) -> int:
        return -1 if halvings == 0 else rng.getrandbits(_TRIES) & some(halvings - 1)

    changes, special, ones, small = some(calm), some(2), some(1), some(2)
    for index in range(width):
        fresh = special & ones | ~special & some(1) & (~small if index >= 3 else -1)
        yield changes & fresh | ~changes & -(last >> index & 1)
