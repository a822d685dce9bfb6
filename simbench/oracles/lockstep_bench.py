"""The generic testbench: it drives a trace and notes what it sees. It is never told what to expect."""

import json
from pathlib import Path
from typing import Any

import cocotb
from cocotb.handle import ArrayObject
from cocotb.triggers import Timer

ORDERS, NOTES = "trace.json", "notes.jsonl"


def _parts(handle: Any) -> list[Any]:
    """An unpacked array's elements, the most significant first."""
    return [part for each in handle for part in _parts(each)] if isinstance(handle, ArrayObject) else [handle]


def _drive(inputs: dict[str, list[Any]], values: dict[str, int], before: dict[str, int]) -> None:
    for name, parts in inputs.items():
        if (value := values[name]) != before.get(name):
            for part in reversed(parts):
                value, part.value = divmod(value, 2 ** len(part))


@cocotb.test()
async def lockstep(dut: Any) -> None:
    folder = Path(__file__).parent
    clock, trace, signals = json.loads((folder / ORDERS).read_text())
    # The reference may have inputs that this design has not.
    inputs = {name: _parts(dut[name]) for name in trace[0] if dut._get(name) is not None}
    # Past cocotb's value types, which take longer than the simulation.
    watched = {name: [each._handle.get_signal_val_binstr for each in _parts(dut[name])] for name in signals}
    edge, (settle, sample, rest) = dut[clock] if clock else None, (Timer(each, "ns") for each in (1, 4, 5))

    # So that every asynchronous reset sees an edge.
    before = {name: trace[0][name] ^ (len(parts[0]) == 1) for name, parts in inputs.items()}
    _drive(inputs, before, {})
    with (folder / NOTES).open("w", buffering=1) as notes:
        for values in trace:
            if edge is not None:
                edge.value = 0
            await settle
            _drive(inputs, values, before)
            await sample
            seen = {name: "".join(read() for read in parts).lower() for name, parts in watched.items()}
            notes.write(json.dumps(seen) + "\n")
            if edge is not None:
                edge.value = 1
            await rest
            before = values
