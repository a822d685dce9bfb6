"""The gates that a proof sees compute what the RTL does."""

from itertools import product
from math import fmod

import pytest

from acceptance import FIFO
from simbench import load_suite
from simbench.core.model import Design
from simbench.core.proofs import Proof, Synthesis
from simbench.logic.aig import Graph
from simbench.logic.circuit import Circuit, Frame
from simbench.scoring.proofs import Prover

OPERATORS = {
    "a + b": lambda a, b: a + b,
    "a - b": lambda a, b: a - b,
    "b - a - 1": lambda a, b: b - a - 1,
    "-a": lambda a, b: -a,
    "a * b": lambda a, b: a * b,
    "a * a * b + 3": lambda a, b: a * a * b + 3,
    "b != 0 ? a / b : 0": lambda a, b: b and int(a / b),
    "b != 0 ? a % b : 0": lambda a, b: b and int(fmod(a, b)),
    "a + 1 < b": lambda a, b: a + 1 < b,
    "a <<< b[1:0]": lambda a, b: a << (b & 3),
    "a >>> b[1:0]": lambda a, b: a >> (b & 3),
    "a[b[0] +: 2]": lambda a, b: a >> (b & 1) & 3,
}


@pytest.fixture
def prover(evaluator_for):
    return Prover(evaluator_for().trials(load_suite()[FIFO]))


def netlist_of(prover, ports, body, focus=()):
    design = Design("m", {"m.sv": f"module m ({ports});\n{body}\nendmodule\n"}, ("m.sv",))
    return prover.synthesise(design, Synthesis(focus=focus)).netlist


@pytest.mark.parametrize(("sign", "width"), list(product(("signed", "unsigned"), (1, 3, 9))))
def test_each_operator_on_all_operands(prover, sign, width):
    outputs = "".join(f", output [{width - 1}:0] y{n}" for n in range(len(OPERATORS)))
    body = "".join(f"assign y{n} = {each};\n" for n, each in enumerate(OPERATORS))
    ports = f"input logic {sign} [3:0] a, input logic {sign} [2:0] b{outputs}"
    circuit = Circuit.unpacked(netlist_of(prover, ports, body).circuit)
    for a, b in product(*((range(-8, 8), range(-4, 4)) if sign == "signed" else (range(16), range(8)))):
        inputs = {"a": [a >> n & 1 for n in range(4)], "b": [b >> n & 1 for n in range(3)]}
        settled = Frame(Graph(), circuit, inputs, [])
        for n, (operator, wanted) in enumerate(OPERATORS.items()):
            seen = sum(bit << index for index, bit in enumerate(settled.output(f"y{n}")))
            assert seen == wanted(a, b) % 2**width, f"{operator} with {a=}, {b=}"


@pytest.mark.parametrize(
    ("write", "equivalence"),
    [
        ("if (!(!we)) ram[a] <= ~(~d);", "proved"),
        ("if (we) ram[a ^ 1] <= d;", "unknown"),
        ("if (we && d != 7) ram[a] <= d;", "unknown"),
    ],
)
def test_a_ram_is_kept_whole_and_its_ports_are_compared(prover, write, equivalence):
    def netlist(write):
        ports = "input clk, we, input [19:0] a, input [7:0] d, output logic [7:0] y"
        body = f"logic [7:0] ram [2**20]; always_ff @(posedge clk) begin {write} y <= ram[a]; end"
        return netlist_of(prover, ports, body, focus=("m",))

    proof = Proof(netlist("if (we) ram[a] <= d;"), netlist(write), quick=True)
    assert prover.ask(proof).equivalence == equivalence


def test_a_rom_in_the_changed_module(prover):
    table = " ".join(f"4'd{n}: y = 8'd{n * 37 % 256};" for n in range(16))
    ports, body = "input [3:0] a, output logic [7:0] y", f"always_comb case (a) {table} endcase"
    circuit = Circuit.unpacked(netlist_of(prover, ports, body, focus=("m",)).circuit)
    assert [len(each.outputs) for each in circuit.storage] == [8]
