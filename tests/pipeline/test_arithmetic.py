"""The gates that a proof sees compute what the RTL does."""

from itertools import product
from math import fmod

import pytest

from acceptance import FIFO
from simbench import load_suite
from simbench.core.model import Design
from simbench.core.proofs import Synthesis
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


@pytest.mark.parametrize(("sign", "width"), list(product(("signed", "unsigned"), (1, 3, 9))))
def test_each_operator_on_all_operands(evaluator_for, sign, width):
    outputs = "".join(f", output [{width - 1}:0] y{n}" for n in range(len(OPERATORS)))
    body = "".join(f"assign y{n} = {each};\n" for n, each in enumerate(OPERATORS))
    text = f"module m (input logic {sign} [3:0] a, input logic {sign} [2:0] b{outputs});\n{body}endmodule\n"
    prover = Prover(evaluator_for().trials(load_suite()[FIFO]))
    made = prover.synthesise(Design("m", {"m.sv": text}, ("m.sv",)), Synthesis())
    circuit = Circuit.unpacked(made.netlist.circuit)
    for a, b in product(*((range(-8, 8), range(-4, 4)) if sign == "signed" else (range(16), range(8)))):
        inputs = {"a": [a >> n & 1 for n in range(4)], "b": [b >> n & 1 for n in range(3)]}
        settled = Frame(Graph(), circuit, inputs, [])
        for n, (operator, wanted) in enumerate(OPERATORS.items()):
            seen = sum(bit << index for index, bit in enumerate(settled.output(f"y{n}")))
            assert seen == wanted(a, b) % 2**width, f"{operator} with {a=}, {b=}"
