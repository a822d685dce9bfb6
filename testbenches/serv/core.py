"""Runs programs on a whole SERV core, serving both of its Wishbone buses."""

import random

from cocotb.triggers import First, Timer

from common import riscv as rv
from common.riscv import Csr
from common.rv32_model import EPILOGUE, has_exited, loaded, report
from common.signals import PERIOD_NS, drive, read, settle, start_clock, tick

HANDLER = 0x800
TIMER_CAUSE, EBREAK_CAUSE, ECALL_CAUSE = 0x8000_0007, 3, 11
MISALIGNED_FETCH, MISALIGNED_LOAD, MISALIGNED_STORE = 0, 4, 6
LONGEST_INSTRUCTION = 200  # cycles; the slowest shift takes about half of this
ZERO = 14  # older releases do not tie x0 to zero
SET_HANDLER = [rv.lui(ZERO, 0), *rv.li(1, HANDLER), rv.csrw(Csr.MTVEC, 1)]
ENABLE_TIMER = [rv.addi(2, ZERO, 0x80), rv.csrw(Csr.MIE, 2), rv.csrrwi(0, Csr.MSTATUS, 8)]
REPORT_CAUSE = [rv.csrrs(1, Csr.MCAUSE, ZERO), report(1)]
# Another bug of these releases leaves the top two bits of mepc unwritten on a misalignment trap.
REPORT_PC = [rv.csrrs(1, Csr.MEPC, ZERO), rv.slli(1, 1, 2), rv.srli(1, 1, 2), report(1)]


def with_handler(body, ending=EPILOGUE):
    """A memory whose trap handler reports mcause and mepc. `body` starts at 0x14."""
    memory = loaded(SET_HANDLER + body)
    memory.load(HANDLER, REPORT_CAUSE + REPORT_PC + ending)
    return memory


class Core:
    def __init__(self, dut):
        self.dut = dut
        self.fetches = []
        self.reset_pc = int(dut.RESET_PC.value)
        drive(dut, i_rst=1, i_timer_irq=0, i_ibus_ack=0, i_dbus_ack=0, i_ibus_rdt=0, i_dbus_rdt=0)
        start_clock(dut.clk)

    async def reset(self, cycles=4):
        self.dut.i_rst.value = 1
        await tick(self.dut.clk, cycles)
        self.dut.i_rst.value = 0
        self.fetches = []
        await settle()

    async def request(self):
        """Sleep until the core wants either bus. Polling every cycle would take most of the test's time."""
        dut = self.dut
        for _ in range(4):  # a glitch on a request line wakes us early
            if read(dut.o_ibus_cyc) or read(dut.o_dbus_cyc):
                return
            patience = Timer(LONGEST_INSTRUCTION * PERIOD_NS + 1, "ns")
            await First(dut.o_ibus_cyc.rising_edge, dut.o_dbus_cyc.rising_edge, patience)
            await dut.clk.falling_edge
        raise AssertionError(f"the core hangs after fetching from {[hex(pc) for pc in self.fetches[-3:]]}")

    async def serve(self, memory):
        """Answer the next bus request, after some wait states."""
        dut = self.dut
        if self.reset_pc not in memory.words:
            memory.load(self.reset_pc, [rv.jal(0, -self.reset_pc)])  # programs begin at 0
        await self.request()
        if read(dut.o_ibus_cyc):
            self.fetches.append(read(dut.o_ibus_adr))
            acknowledge, data, answer = dut.i_ibus_ack, dut.i_ibus_rdt, memory.read(self.fetches[-1])
        else:
            if read(dut.o_dbus_we):
                memory.write(read(dut.o_dbus_adr), read(dut.o_dbus_dat), read(dut.o_dbus_sel))
            acknowledge, data, answer = dut.i_dbus_ack, dut.i_dbus_rdt, memory.read(read(dut.o_dbus_adr))
        await tick(dut.clk, random.choice([1, 1, 1, 2, 5]))
        acknowledge.value, data.value = 1, answer
        await tick(dut.clk)
        acknowledge.value, data.value = 0, random.getrandbits(32)

    async def run_to(self, memory, address):
        """Serve requests until the instruction at `address` has been fetched once more."""
        fetched = self.fetches.count(address)
        await self.run(memory, until=lambda: self.fetches.count(address) > fetched)

    async def run(self, memory, until=None):
        """Serve requests until the program exits, or until `until` holds."""
        for _ in range(4 * len(memory.words)):
            await self.serve(memory)
            if until() if until else has_exited(memory):
                return
        raise AssertionError(
            f"the program does not end; last fetches {[hex(pc) for pc in self.fetches[-6:]]}"
        )
