"""Drives the CV32E40S CSR file as its pipeline would, beside a model of the architectural state."""

import random

from common.riscv import MASK, Csr, bits
from common.signals import drive, expect, read, reset, settle, start_clock, tick

USER, MACHINE = 0, 3
WRITE, SET, CLEAR = 1, 2, 3
MIE, MPIE, MPP, MPRV, TW = 1 << 3, 1 << 7, 3 << 11, 1 << 17, 1 << 21
DCSR_CONTROLS = 1 << 15 | 1 << 11 | 1 << 2  # ebreakm, stepie, step
DCSR_CAUSE, DCSR_PRV = 7 << 6, 3
MCAUSE_MPP, MCAUSE_MPIE = 3 << 28, 1 << 27
MCAUSE_BASIC = 1 << 31 | 0x1F
MCAUSE_CLIC = 3 << 30 | MCAUSE_MPP | MCAUSE_MPIE | 0xFF << 16 | 0x7FF

LOW_AT_REST = """
    csr_mtvec_init_i mhartid_i mtvec_addr_i mip_i pc_if_i mimpid_patch_i sys_en_id_i
    sys_mret_id_i ptr_in_if_i lfsr_shift_if_i lfsr_shift_id_i mnxti_irq_pending_i mnxti_irq_id_i
    mnxti_irq_level_i execute_mret execute_operation read_address execute_operand writeback_valid
    writeback_csr writeback_mret operation write_address operand old_value trap debug_entry mret dret
    pointer_done mret_jump pending_nmi retired kill_id kill_ex kill_wb halt_wb pc cause irq_level
    stale_mret stale_dret
"""


def replace(word, mask, value):
    """`word` with the bits under `mask` taken from `value`."""
    return word & ~mask | value & mask


def legal_privilege(written, held):
    return written if written in (USER, MACHINE) else held


class Port:
    """CSR instructions, one at a time."""

    def __init__(self, dut):
        self.dut = dut
        start_clock(dut.clk)

    async def reset(self):
        drive(self.dut, **dict.fromkeys(LOW_AT_REST.split(), 0))
        drive(self.dut, execute_valid=1, execute_csr=1, execute_privilege=MACHINE)
        await reset(self.dut.clk, self.dut.rst_n, active=0)

    async def read(self, csr):
        self.dut.read_address.value = csr
        await self.dut.clk.falling_edge
        expect(self.dut.csr_illegal_o, 0, f"reading CSR {csr:#x}")
        return read(self.dut.csr_rdata_o)

    async def expect(self, csr, wanted, context, mask=MASK):
        seen = await self.read(csr) & mask
        name = getattr(csr, "name", hex(csr)).lower()
        assert seen == wanted & mask, f"{name} is {seen:#x}, expected {wanted & mask:#x}, {context}"

    async def access(self, csr, operand, operation=WRITE, old_value=0):
        drive(self.dut, operation=operation, write_address=csr, operand=operand, old_value=old_value)
        drive(self.dut, writeback_valid=1, writeback_csr=1)
        await tick(self.dut.clk)
        drive(self.dut, writeback_valid=0, writeback_csr=0, operand=random.getrandbits(32))


class Hart(Port):
    """Each step updates the model. `check` compares it with the design."""

    def __init__(self, dut):
        super().__init__(dut)
        self.clic = bool(int(dut.SMCLIC.value))

    async def reset(self):
        await super().reset()
        self.privilege, self.debug_mode, self.last = MACHINE, False, "reset"
        self.csrs = {Csr.MSTATUS: MPP, Csr.DCSR: 4 << 28 | MACHINE}
        self.csrs |= dict.fromkeys((Csr.MEPC, Csr.MSCRATCH, Csr.MCAUSE, Csr.DPC), 0)

    @property
    def mpp(self):
        return bits(self.csrs[Csr.MSTATUS], 12, 11)

    def update(self, csr, mask, value):
        self.csrs[csr] = replace(self.csrs[csr], mask, value)

    def value(self, csr):
        if csr == Csr.MCAUSE and self.clic:
            aliases = self.mpp << 28 | bits(self.csrs[Csr.MSTATUS], 7, 7) << 27
            return replace(self.csrs[csr], MCAUSE_MPP | MCAUSE_MPIE, aliases)
        return self.csrs[csr]

    async def write(self, csr, operand, operation=WRITE):
        old = self.value(csr)
        await self.access(csr, operand, operation, old)
        value = {WRITE: operand, SET: old | operand, CLEAR: old & ~operand}[operation]
        self.last = f"writing {value:#x} to {csr.name.lower()}, which held {old:#x}"
        if csr == Csr.MSTATUS:
            self.update(csr, MIE | MPIE | MPRV | TW, value)
            self.update(csr, MPP, legal_privilege(bits(value, 12, 11), self.mpp) << 11)
        elif csr == Csr.DCSR:
            self.update(csr, DCSR_CONTROLS, value)
            self.update(csr, DCSR_PRV, legal_privilege(value & DCSR_PRV, old & DCSR_PRV))
        elif csr == Csr.MCAUSE and self.clic:
            self.update(csr, MASK, value)
            mpp = legal_privilege(bits(value, 29, 28), self.mpp)
            self.update(Csr.MSTATUS, MPP | MPIE, mpp << 11 | bits(value, 27, 27) << 7)
        else:
            self.update(csr, MASK if csr in (Csr.MSCRATCH, Csr.MCAUSE) else MASK - 1, value)

    async def _signal(self, event, privilege, **inputs):
        """One cycle of a controller event. The fetch stage must hear of a new privilege in that cycle."""
        drive(self.dut, **{event: 1}, **inputs)
        await settle()
        if privilege is not None:
            if read(self.dut.priv_lvl_o) != privilege:
                expect(self.dut.fetch_privilege_set, 1, f"{event} changes the privilege")
            if read(self.dut.fetch_privilege_set):
                expect(self.dut.fetch_privilege, privilege, f"during {event}")
        await tick(self.dut.clk)
        drive(self.dut, **{event: 0})
        self.privilege, self.last = privilege, f"{event} with mstatus {self.csrs[Csr.MSTATUS]:#x}"

    async def trap(self):
        pc, cause, before = (
            random.getrandbits(31) << 1,
            random.choice((1, 2, 5, 1 << 31 | 11)),
            self.privilege,
        )
        await self._signal("trap", MACHINE, pc=pc, cause=cause)
        self.update(Csr.MSTATUS, MIE | MPIE | MPP, before << 11 | (self.csrs[Csr.MSTATUS] & MIE) << 4)
        self.csrs |= {Csr.MEPC: pc, Csr.MCAUSE: cause}

    async def mret(self):
        await self._signal("mret", self.mpp)
        self.update(Csr.MSTATUS, MIE | MPIE | MPP, MPIE | (self.csrs[Csr.MSTATUS] & MPIE) >> 4)
        self._drop_mprv()

    async def enter_debug(self, check_privilege=True):
        pc, cause, before = random.getrandbits(31) << 1, random.randint(1, 4), self.privilege
        self.debug_mode = True
        await self._signal("debug_entry", MACHINE if check_privilege else None, pc=pc, cause=cause)
        self.update(Csr.DCSR, DCSR_CAUSE | DCSR_PRV, cause << 6 | before)
        self.csrs[Csr.DPC] = pc

    async def dret(self):
        self.debug_mode = False
        await self._signal("dret", self.csrs[Csr.DCSR] & DCSR_PRV)
        self._drop_mprv()

    def _drop_mprv(self):
        if self.privilege == USER:
            self.update(Csr.MSTATUS, MPRV, 0)

    async def check(self, *csrs):
        """Compare mstatus, the privilege and the named registers."""
        masks = {Csr.MCAUSE: MCAUSE_CLIC if self.clic else MCAUSE_BASIC}
        masks[Csr.DCSR] = 0xF << 28 | DCSR_CONTROLS | DCSR_CAUSE | DCSR_PRV
        for csr in (Csr.MSTATUS, *csrs):
            await self.expect(csr, self.value(csr), f"after {self.last}", masks.get(csr, MASK))
        expect(self.dut.csr_err_o, 0)
        if self.privilege is not None:
            expect(self.dut.priv_lvl_o, self.privilege, f"after {self.last}")
        if not self.debug_mode:
            modified = self.csrs[Csr.MSTATUS] & MPRV
            expect(self.dut.priv_lvl_lsu_o, self.mpp if modified else MACHINE, f"after {self.last}")
