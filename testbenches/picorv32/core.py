"""Runs programs on a whole PicoRV32 core, through its native memory interface."""

import random

from cocotb.simtime import get_sim_time
from cocotb.triggers import First, Timer

from common import riscv as rv
from common.riscv import Opcode
from common.rv32_model import BASE, DATA, expect_stores, has_exited, loaded
from common.signals import PERIOD_NS, drive, read, reset, start_clock, tick

C_NOP = 0x0001
CUSTOM_0 = 0x0B
GETQ, SETQ, RETIRQ, MASKIRQ, WAITIRQ, TIMER = range(6)  # values of its funct7
IRQ_LINE = 1 << 5
IRQ_LOG = DATA + 0x200  # where the handler stores the pending lines
UNMASK = rv.r_type(CUSTOM_0, 6, MASKIRQ, 0, 0, 0)


def has(dut, parameter):
    return bool(int(getattr(dut, parameter).value))


def usable_registers(dut):
    """Without x3 and x4, which interrupts may take."""
    return [1, 17, 8, 16, 24, 31] if has(dut, "ENABLE_REGS_16_31") else [1, 2, 7, 8, 14]


def set_at_random(registers):
    return [word for register in registers for word in rv.li(register, random.getrandbits(32))]


def packed(instructions):
    """Instructions of either length, laid end to end in words."""
    code = b"".join(each.to_bytes(4 if each & 3 == 3 else 2, "little") for each in instructions)
    code += C_NOP.to_bytes(2, "little")
    return [int.from_bytes(code[at : at + 4], "little") for at in range(0, len(code) - 2, 4)]


def start(dut):
    drive(dut, irq=0, pcpi_wr=0, pcpi_rd=0, pcpi_wait=0, pcpi_ready=0)
    start_clock(dut.clk)


async def serve(dut, memory, cycles, readiness=0.7, interrupts=False, accesses=None):
    """Reset the core and answer it, with random wait states. Returns whether it exits or halts in time."""
    drive(dut, mem_ready=0, mem_rdata=0, irq=0)
    await reset(dut.clk, dut.resetn, active=0)
    holds_data, has_coprocessor = has(dut, "LATCHED_MEM_RDATA"), has(dut, "ENABLE_PCPI")
    for _ in range(cycles):
        await tick(dut.clk)
        if has_exited(memory) or read(dut.trap):
            return True
        if has_coprocessor and read(dut.pcpi_valid):
            assert read(dut.pcpi_insn) & 0x707F != Opcode.MISC_MEM, "a fence is offered to the coprocessor"
        if interrupts:
            dut.irq.value = IRQ_LINE * (random.random() < 0.02)
        ready = read(dut.mem_valid) and random.random() < readiness
        dut.mem_ready.value = int(ready)
        if not holds_data:
            dut.mem_rdata.value = random.getrandbits(32)
        if not ready:
            continue
        address = read(dut.mem_addr)
        assert read(dut.mem_instr) == (address < DATA), f"a stray access to {address:#x}"
        if accesses is not None:
            accesses.append(address)
        if read(dut.mem_wstrb):
            memory.write(address, read(dut.mem_wdata), read(dut.mem_wstrb))
        else:
            dut.mem_rdata.value = memory.read(address)
    return False


async def first_to_rise(dut, word, ports):
    """Reset the core into a memory full of `word`. Much cheaper than a program, as nothing is polled."""
    drive(dut, mem_ready=1, mem_rdata=word, irq=0)
    await reset(dut.clk, dut.resetn, active=0)
    deadline = get_sim_time("ns") + 60 * PERIOD_NS
    while (left := round(deadline - get_sim_time("ns"))) > 0:  # a glitch on a port wakes us early
        await First(*(port.rising_edge for port in ports), Timer(left + 1, "ns"))
        await dut.clk.falling_edge
        for port in filter(read, ports):
            return port
    return None


async def run(dut, body, in_handler=(), **conditions):
    """Run `body` until it exits or halts. Returns its memory."""
    memory = loaded(body)
    if conditions.get("interrupts"):
        handler = [rv.r_type(CUSTOM_0, 4, GETQ, 4, 1, 0)] * has(dut, "ENABLE_IRQ_QREGS")
        handler += [*in_handler, rv.sw(4, BASE, IRQ_LOG - DATA), rv.r_type(CUSTOM_0, 0, RETIRQ, 0, 0, 0)]
        memory.load(int(dut.PROGADDR_IRQ.value), handler)
    ended = await serve(dut, memory, 60 * len(memory.words), **conditions)
    assert ended, f"the program neither exits nor halts; it made {len(memory.stores)} stores"
    return memory


async def run_against_model(dut, body, equivalent=None, interrupts=False, **conditions):
    """The core must store what the model does for `body`, or for its plain RV32I `equivalent`."""
    memory = await run(dut, [UNMASK] * interrupts + body, interrupts=interrupts, **conditions)
    assert has_exited(memory), f"the core halted with trap high after {len(memory.stores)} stores"
    if interrupts:
        causes = {store.data for store in memory.stores if store.address == IRQ_LOG}
        assert causes == {IRQ_LINE}, f"the handler saw {causes}, expected only {IRQ_LINE}"
        memory.stores = [store for store in memory.stores if store.address != IRQ_LOG]
    expect_stores(memory, [rv.NOP] * interrupts + (equivalent or body))
