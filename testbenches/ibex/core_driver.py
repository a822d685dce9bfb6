"""Runs programs on ibex_top, serving both of its buses from one memory."""

import random
from collections import deque

from common import riscv as rv
from common.riscv import Csr
from common.rv32_model import has_exited, loaded, report
from common.signals import drive, expect, read, reset, settle, start_clock, tick
from ibex.integrity import with_check_bits

BOOT = 0x8000  # also the trap vector
FETCH_ON, FETCH_OFF = 0b0101, 0b1010

# Reports mcause, mepc and mtval, then goes on after the instruction at mepc.
_HANDLER = [
    *(rv.csrr(12, Csr.MCAUSE), rv.csrr(13, Csr.MEPC), rv.csrr(14, Csr.MTVAL)),
    *(report(12), report(13), report(14), rv.jalr(0, 13, 4)),
]
_QUIET = """
    test_en_i ram_cfg_i hart_id_i instr_gnt_i instr_rvalid_i instr_rdata_i instr_rdata_intg_i instr_err_i
    data_gnt_i data_rvalid_i data_rdata_i data_rdata_intg_i data_err_i irq_software_i irq_timer_i
    irq_external_i irq_fast_i irq_nm_i scramble_key_i scramble_nonce_i debug_req_i
"""


class Bus:
    """Grants and answers in order, putting off each with probability `stalls`. Words in `faulty` fail."""

    def __init__(self, dut, prefix, stalls, faulty):
        self.request, self.address = getattr(dut, f"{prefix}_req_o"), getattr(dut, f"{prefix}_addr_o")
        self.grant, self.valid, self.data, self.check_bits = (
            getattr(dut, f"{prefix}_{n}_i") for n in ("gnt", "rvalid", "rdata", "rdata_intg")
        )
        self.stalls, self.protected = stalls, read(dut.SecureIbex)
        self.error, self.faulty = getattr(dut, f"{prefix}_err_i"), faulty
        self.responses = deque()
        self.requests = 0  # counted in their first cycle
        self.answering = self.granting = self.waiting = False

    def respond(self):
        answering = bool(self.responses) and random.random() >= self.stalls
        if answering:
            word, failed = self.responses.popleft()
            self.data.value = word
            if self.faulty:
                self.error.value = failed
            if self.protected:
                self.check_bits.value = with_check_bits(word) >> 32
        if answering != self.answering:
            self.valid.value = self.answering = answering

    def accept(self, memory):
        """The address of the request that is granted in this cycle, if any."""
        requested = bool(read(self.request))
        granting = requested and random.random() >= self.stalls
        self.requests += requested and not self.waiting
        self.waiting = requested and not granting
        if granting != self.granting:
            self.grant.value = self.granting = granting
        if not granting:
            return None
        address = read(self.address)
        self.responses.append((memory.read(address), address in self.faulty))
        return address


class Core:
    def __init__(self, dut):
        self.dut, self.secure = dut, read(dut.SecureIbex)
        self.halt = read(dut.DmHaltAddr)  # DmExceptionAddr is 8 further
        start_clock(dut.clk_i)

    async def boot(
        self, body, fetch_stalls=0.0, data_stalls=0.0, fetch_enable=FETCH_ON, pauses=0.0, faulty=()
    ):
        """`pauses` is the probability that fetch is disabled in a cycle."""
        dut, self.pauses = self.dut, pauses
        self.memory = loaded(body)
        self.memory.load(BOOT, [rv.jal(0, 0x100 - 4 * vector) for vector in range(32)])
        self.memory.load(BOOT + 0x80, [rv.jalr(0, 0, 0)])
        self.memory.load(BOOT + 0x100, _HANDLER)
        self.instructions = Bus(dut, "instr", fetch_stalls, faulty)
        self.data = Bus(dut, "data", data_stalls, faulty)
        self.fetched = []
        drive(dut, boot_addr_i=BOOT, fetch_enable_i=fetch_enable, scan_rst_ni=1, scramble_key_valid_i=1)
        drive(dut, **dict.fromkeys(_QUIET.split(), 0))
        await reset(dut.clk_i, dut.rst_ni, active=0)

    async def cycle(self):
        dut = self.dut
        if self.pauses:
            dut.fetch_enable_i.value = FETCH_OFF if random.random() < self.pauses else FETCH_ON
        self.instructions.respond()
        self.data.respond()
        await settle()
        if (address := self.instructions.accept(self.memory)) is not None:
            self.fetched.append(address)
        if (address := self.data.accept(self.memory)) is not None and read(dut.data_we_o):
            self.memory.write(address, read(dut.data_wdata_o), read(dut.data_be_o))
        if self.secure:
            expect(dut.alert_major_internal_o, 0, "no fault was injected")
        await tick(dut.clk_i)

    def fetch_codes(self, enabled):
        """The values of fetch_enable_i that mean on, or those that mean off."""
        return [code for code in range(16) if (code == FETCH_ON if self.secure else code & 1) == enabled]

    async def run(self, cycles):
        for _ in range(cycles):
            await self.cycle()

    async def run_until(self, condition, cycles, what):
        """Returns how many cycles that took."""
        __tracebackhide__ = True
        for waited in range(cycles):
            if condition():
                return waited
            await self.cycle()
        raise AssertionError(f"no {what} within {cycles} cycles; last stores: {self.memory.stores[-6:]}")

    async def finish(self, cycles=3000):
        return await self.run_until(lambda: has_exited(self.memory), cycles, "end of the program")
