"""Yosys and ABC: scripts and commands. Budgets count the solver's work, never time."""

from collections.abc import Iterator
from pathlib import Path

from simbench.core.model import Design
from simbench.core.proofs import CONTRACT_WIRE
from simbench.core.trials import Toolchain
from simbench.logic.circuit import STORAGE_PREFIX
from simbench.verilog.keywords import is_plain_verilog

MODULE, GATES, PORTS, CHECK = "module.json", "gates.aig", "ports.txt", "check.txt"

_FRONT_END = (
    "-j 1 --single-unit --ignore-timing --ignore-assertions --allow-use-before-declare "
    "--relax-enum-conversions --relax-string-conversions --allow-hierarchical-const --unroll-limit 100000 "
    "-Wno-index-oob -Wno-range-oob -Wno-range-width-oob"  # legal, and a refusal would spare a patch its proof
)
# What write_aiger2 takes as it is, and far sooner than as gates.
_KEPT = (
    "not and or xor xnor pos buf fa mux pmux bmux bwmux eq ne lt le ge gt logic_not logic_and logic_or "
    "reduce_and reduce_or reduce_xor reduce_xnor reduce_bool"
)
# Yosys's own adders are fast hardware, which takes it longer to make than all the rest.
_ADDERS = """
(* techmap_celltype = "$add $sub" *)
module _0_adder (A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1, _TECHMAP_CELLTYPE_ = "";
  localparam [0:0] MINUS = _TECHMAP_CELLTYPE_ == "$sub";
  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;
  wire _TECHMAP_FAIL_ = !(A_WIDTH && B_WIDTH && Y_WIDTH);
  wire [Y_WIDTH-1:0] a = {{Y_WIDTH{A_SIGNED ? A[A_WIDTH-1] : 1'b0}}, A};
  wire [Y_WIDTH-1:0] b = {{Y_WIDTH{B_SIGNED ? B[B_WIDTH-1] : 1'b0}}, B};
  wire [Y_WIDTH-1:0] half = MINUS ? a ~^ b : a ^ b;
  wire [Y_WIDTH:0] carry = {half & carry[Y_WIDTH-1:0] | ~half & a, MINUS};
  assign Y = half ^ carry[Y_WIDTH-1:0];
endmodule

(* techmap_celltype = "$lcu" *)
module _0_carries (P, G, CI, CO);
  parameter WIDTH = 1;
  input [WIDTH-1:0] P, G;
  input CI;
  output [WIDTH-1:0] CO;
  wire [WIDTH:0] carry = {CO, CI};
  assign CO = G | P & carry[WIDTH-1:0];
endmodule
"""


def synthesis_command(
    design: Design, toolchain: Toolchain, folder: Path, *, instance: str | None, gates: bool, contract: bool
) -> list[str]:
    """Run in the design's folder, it writes to `folder`, which must be its sibling."""
    old = (f"{design.language}+{path}" for path in design.sources if is_plain_verilog(design, path))
    words = ["--top", design.top, *(word for each in old for word in ("--map-keyword-version", each))]
    words += design.sources
    words += [word for each in design.search_path for word in ("-I", each)]
    for flag, values in (("-D", design.defines), ("-G", design.parameters)):
        words += [word for name, value in values.items() for word in (flag, f"{name}={value}")]
    quoted = (word.replace("\\", "\\\\").replace('"', '\\"').replace("$", "\\$") for word in words)
    (folder / "design.f").write_text("".join(f'"{word}"\n' for word in quoted), errors="surrogateescape")
    (folder / "adders.v").write_text(_ADDERS)
    script = _script(f"../{folder.name}", instance, gates=gates, contract=contract)
    return [f"{toolchain.bin}/yosys", "-Q", "-T", "-p", "; ".join(script)]


def _script(out: str, instance: str | None, *, gates: bool, contract: bool) -> Iterator[str]:
    yield f"read_slang {_FRONT_END} {'--best-effort-hierarchy' if instance else ''} -f {out}/design.f"
    if instance:
        yield from (f"hierarchy -top {instance}", "flatten")
    if contract:
        yield f"expose w:{CONTRACT_WIRE}"
    yield from ("delete t:$print t:$check", "opt_expr -keepdc", "opt_clean", f"tee -q -o {out}/{CHECK} check")
    if gates:
        yield from ("memory_map" if instance is None else "memory_collect", "dffunmap")
        yield "rename -hide t:$mem_v2"  # only cells with no name of their own are enumerated
        yield f"rename -enumerate -pattern {STORAGE_PREFIX}% t:$*dff* t:$*latch* t:$mem_v2"
    yield f"write_json {out}/{MODULE}"
    if gates:
        yield from (f"expose -evert c:{STORAGE_PREFIX}*", "wreduce t:$mul t:$div t:$mod t:$add t:$sub")
        kept = " ".join(f"-dont_map ${cell}" for cell in _KEPT.split())
        yield f"techmap -map {out}/adders.v -map +/techmap.v {kept}"
        yield f"tee -q -o {out}/{PORTS} portlist"
        # Only ports of one bit are named in the file.
        yield "splitnets -ports x:*"
        # Each X becomes an input.
        yield from ("setundef -undriven -anyseq", "rename -enumerate -pattern simbench_x_% t:$anyseq")
        yield from ("expose -evert t:$anyseq", f"write_aiger2 -strash {out}/{GATES}")


def abc_command(toolchain: Toolchain, script: str) -> list[str]:
    return [f"{toolchain.bin}/yosys-abc", "-s", "-q", script]


COMBINATIONAL = "iprove -N 2 -C 2000"
# Most differences show within a few cycles of reset.
SHORTEST = "bmc2 -F 8 -C 2000"
SHALLOW = (SHORTEST, "sim3 -F 20 -W 4 -R 1")
FEW_GATES, MOST_GATES = 5000, 150_000  # for a search through time
REDUCTION = "&get; &scl; &lcorr; &scorr -C 200; &put"


def _depth(gates: int) -> int:
    return min(max(2_000_000 // max(gates, 1), 8), 400)


def induction(gates: int) -> str:
    """The one engine that can prove."""
    return f"pdr -q -F {min(_depth(gates) // 8, 20) + 2} -C 2000 -D 200"


def sequential_engines(gates: int) -> list[str]:
    """The first gives a shortest trace."""
    depth = _depth(gates)
    shortest, deepest = f"bmc2 -F {min(depth, 12)} -C 10000", f"bmc3 -F {depth} -C 500"
    return [shortest, "sim3 -F 50 -W 4 -R 4", induction(gates), deepest]
