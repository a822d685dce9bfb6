"""The CV32E40X hazard unit: CSR stalls exhaustively, and register hazards at random."""

import itertools
import random

import cocotb

from common.riscv import Csr
from common.signals import drive, expect, settle

DECODE_KINDS = ("plain", "csr", "mret", "table_jump", "jalr", "pointer")
LATER_KINDS = {
    "plain": (),
    "csr": ("csr",),
    "mret": ("system", "mret"),
    "pointer": ("pointer",),
    "pointer with a bus error": ("pointer", "bus_error"),
    "pointer that the MPU refused": ("pointer", "mpu_fault"),
    "table jump": ("table_jump",),
    "other system instruction": ("system",),
    "suppressed mret": ("mret",),
}
LATER_FLAGS = ("csr", "system", "mret", "pointer", "table_jump", "load", "bus_error", "mpu_fault")
WRITERS = {"csr": "csr", "mret": "mret"} | {kind: "pointer" for kind in LATER_KINDS if "pointer" in kind}
READS_CSRS = ("csr", "mret", "table_jump")
STALL_CAUSES = ("ex_wfi", "ex_wfe", "ex_reads_counter", "ex_reads_mnxti", "wb_enables_interrupts")
RARE = ("id_bus_error", "id_mpu_status", "id_trigger", "ex_offloaded", "wb_offloaded", "wb_offload_exception")
FROM_FILE, FROM_EXECUTE, FROM_WRITEBACK = range(3)
CSR_READ, CSR_WRITE = 0, 1


def clear(dut):
    drive(dut, id_valid=0, id_reads=0, id_rs1=0, id_rs2=0, wb_ready=1, **dict.fromkeys(STALL_CAUSES, 0))
    drive(dut, **dict.fromkeys(RARE, 0), wb_mnxti=0, id_csr_op=CSR_READ, id_csr_address=Csr.MCAUSE)
    drive(dut, id_rest=0, ex_rest=0, wb_rest=0)
    set_decode(dut, "plain", 0)
    for stage in ("ex", "wb"):
        set_later(dut, stage, "plain", 0)
        drive(dut, **{f"{stage}_rd": 0, f"{stage}_writes": 0})
        drive(dut, **{f"{stage}_csr_op": CSR_WRITE, f"{stage}_csr_address": Csr.MCAUSE})


def set_decode(dut, kind, valid):
    drive(dut, id_valid=valid, **{f"id_{flag}": flag == kind for flag in DECODE_KINDS[1:]})


def set_later(dut, stage, kind, valid):
    flags = {f"{stage}_{flag}": flag in LATER_KINDS[kind] for flag in LATER_FLAGS}
    drive(dut, **flags, **{f"{stage}_valid": valid})


async def check_csr_stalls(dut, behind_pointer):
    """Every filling of the pipeline in which a pointer is, or is not, the only writer of a CSR."""
    clear(dut)
    fillings = list(itertools.product(LATER_KINDS, (0, 1)))
    for decode, valid in (*itertools.product(DECODE_KINDS, [1]), ("csr", 0), ("mret", 0)):
        set_decode(dut, decode, valid)
        for execute in fillings:
            set_later(dut, "ex", *execute)
            for writeback in fillings:
                writers = {WRITERS[kind] for kind, live in (execute, writeback) if live and kind in WRITERS}
                wanted = bool(valid and decode in READS_CSRS and writers)
                if (wanted and writers == {"pointer"}) != behind_pointer:
                    continue
                if behind_pointer and decode == "table_jump":
                    continue  # a pointer leaves jvt alone, so either answer is safe
                set_later(dut, "wb", *writeback)
                await settle()
                context = f"(kind, valid) in ID {decode, valid}, EX {execute}, WB {writeback}"
                expect(dut.csr_stall, int(wanted), context)


@cocotb.test()
async def csr_readers_wait_for_a_clic_pointer(dut):
    await check_csr_stalls(dut, behind_pointer=True)


@cocotb.test()
async def other_csr_stalls_are_exact(dut):
    await check_csr_stalls(dut, behind_pointer=False)


@cocotb.test()
async def remaining_stalls_match_the_model(dut):
    clear(dut)
    for kind, ex_valid, wb_valid, ex_load, wb_load, cause in itertools.product(
        ("plain", "pointer", "other system instruction"), *[(0, 1)] * 4, (None, *STALL_CAUSES)
    ):
        set_later(dut, "ex", kind, ex_valid)
        set_later(dut, "wb", kind, wb_valid)
        drive(dut, ex_load=ex_load, wb_load=wb_load, **{name: name == cause for name in STALL_CAUSES})
        await settle()
        context = f"{kind} in EX and WB, {cause=}, {ex_valid=}, {wb_valid=}, {ex_load=}, {wb_load=}"
        sleeping = "system" in LATER_KINDS[kind] and cause in ("ex_wfi", "ex_wfe")
        expect(dut.sleep_stall, sleeping & ex_valid, context)
        expect(dut.counter_stall, (cause == "ex_reads_counter") & wb_valid, context)
        expect(dut.mnxti_id_stall, int(cause == "ex_reads_mnxti"), context)
        expect(dut.mnxti_ex_stall, (cause == "ex_reads_mnxti") & wb_valid & wb_load, context)
        expect(dut.interrupt_stall, (cause == "wb_enables_interrupts") & ex_valid & ex_load, context)


@cocotb.test()
async def register_hazards_match_the_model(dut):
    clear(dut)
    flags = ("id_jalr", "id_pointer", "ex_load", "wb_load", "wb_ready")
    mostly_set = ("id_valid", "ex_valid", "wb_valid", "ex_writes", "wb_writes")
    for _ in range(250):
        inputs = {name: random.getrandbits(1) for name in flags}
        inputs |= {name: int(random.random() < 0.8) for name in mostly_set}
        pool = (0, *random.sample(range(1, 32), 2))
        inputs |= {name: random.choice(pool) for name in ("id_rs1", "id_rs2", "ex_rd", "wb_rd")}
        inputs["id_reads"] = reads = random.getrandbits(2)
        drive(dut, **inputs)
        await settle()
        ex, wb = (
            {inputs[f"{stage}_rd"]} - {0} if inputs[f"{stage}_valid"] and inputs[f"{stage}_writes"] else set()
            for stage in ("ex", "wb")
        )
        sources = [inputs["id_rs1"] * (reads & 1), inputs["id_rs2"] * (reads >> 1)]
        for port, source in zip((dut.forward_a, dut.forward_b), sources, strict=True):
            wanted = FROM_EXECUTE if source in ex else FROM_WRITEBACK if source in wb else FROM_FILE
            expect(port, wanted, str(inputs))
        late = (ex if inputs["ex_load"] else set()) | (set() if inputs["wb_ready"] else wb)
        expect(dut.load_stall, int(not late.isdisjoint(sources)), str(inputs))
        late_for_jalr = ex | (wb if inputs["wb_load"] else set())
        jumping = inputs["id_valid"] and inputs["id_jalr"]
        expect(dut.jalr_stall, int(jumping and inputs["id_rs1"] in late_for_jalr), str(inputs))
        expect(dut.suppress_writes, inputs["id_pointer"], str(inputs))
