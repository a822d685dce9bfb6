"""The CV32E40S CSR file: privilege changes, debug mode, CLIC aliases and PMP registers.

The instances come from different releases, each with some of the others' bugs. So the general tests keep
to behaviour that all releases share, and each disputed corner has a test of its own.
"""

import itertools
import random

import cocotb

from common.pmp import NA4, NAPOT, OFF, TOR
from common.riscv import MASK, Csr, bits
from common.signals import read
from cv32e40s.hart import (
    CLEAR,
    DCSR_PRV,
    MACHINE,
    MCAUSE_MPP,
    MPP,
    MPRV,
    SET,
    USER,
    WRITE,
    Hart,
    Port,
    replace,
)

LEVELS = (USER, MACHINE)
RESERVED_LEVELS = (1, 2)
TRAP_CSRS = (Csr.MEPC, Csr.MCAUSE)
DEBUG_CSRS = (Csr.DCSR, Csr.DPC)
DEBUG_SCRATCH = (Csr.DSCRATCH0, Csr.DSCRATCH1)
MISA_NON_STANDARD = 1 << 23
MISA_ALWAYS = 1 << 30 | sum(1 << ord(letter) - ord("A") for letter in "ICU")
MISA_M, FULL_M_EXT = 1 << 12, 1
PMP_LOCK = 0x80
PMP_RIGHTS = (0, 1, 3, 4, 5, 7)  # write without read is reserved


async def start(dut):
    hart = Hart(dut)
    await hart.reset()
    return hart


def noise():
    return random.getrandbits(32)


def mstatus(mpp, mprv=None):
    word = replace(noise(), MPP, mpp << 11)
    return word if mprv is None else replace(word, MPRV, mprv * MPRV)


def mcause(mpp, at_mstatus_position):
    return replace(noise(), MCAUSE_MPP | MPP, mpp << 28 | at_mstatus_position << 11)


def dcsr(prv):
    return replace(noise(), DCSR_PRV, prv)


async def run_at(hart, privilege):
    """From machine mode, go to `privilege` with a random mstatus."""
    await hart.write(Csr.MSTATUS, mstatus(privilege))
    await hart.mret()


@cocotb.test()
async def machine_registers_keep_what_is_written(dut):
    hart = await start(dut)
    await hart.check(Csr.MSCRATCH, Csr.MEPC)
    for _ in range(60):
        csr = random.choice((Csr.MSTATUS, Csr.MSTATUS, Csr.MSCRATCH, Csr.MEPC))
        operand = mstatus(random.choice(LEVELS)) if csr == Csr.MSTATUS else noise()
        await hart.write(csr, operand, random.choice((WRITE, SET, CLEAR)))
        await hart.check(Csr.MSCRATCH, Csr.MEPC)


@cocotb.test()
async def traps_and_mret_move_between_privileges(dut):
    hart = await start(dut)
    for privilege, mprv in list(itertools.product(LEVELS, (0, 1))) * 6:
        await hart.write(Csr.MSTATUS, mstatus(privilege, mprv))
        await hart.mret()
        await hart.check()
        await hart.trap()
        await hart.check(*TRAP_CSRS)


@cocotb.test()
async def debug_from_machine_mode_disturbs_nothing(dut):
    hart = await start(dut)
    for mpp, mprv in list(itertools.product(LEVELS, (0, 1))) * 3:
        await hart.trap()
        await hart.write(Csr.MSTATUS, mstatus(mpp, mprv))
        await hart.enter_debug()
        await hart.check(*DEBUG_CSRS)
        await hart.write(Csr.DCSR, dcsr(MACHINE))
        await hart.write(Csr.DPC, noise())
        await hart.check(*DEBUG_CSRS)
        scratch = {csr: noise() for csr in DEBUG_SCRATCH}
        for csr, value in scratch.items():
            await hart.access(csr, value)
        for csr, value in scratch.items():
            await hart.expect(csr, value, "after writing both scratch registers")
        await hart.dret()
        await hart.check(*TRAP_CSRS)


@cocotb.test()
async def misa_reports_the_non_standard_extension(dut):
    hart = await start(dut)
    await hart.expect(Csr.MISA, MISA_NON_STANDARD, "after reset", MISA_NON_STANDARD)
    await hart.access(Csr.MISA, 0)
    await hart.expect(Csr.MISA, MISA_NON_STANDARD, "after writing zero", MISA_NON_STANDARD)


@cocotb.test()
async def misa_follows_the_configured_extensions(dut):
    hart = await start(dut)
    wanted = MISA_ALWAYS | MISA_M * (int(dut.M_EXT.value) == FULL_M_EXT)
    wanted |= int(dut.X_MISA.value) * int(dut.X_EXT.value)
    for written in (0, MASK, noise()):
        await hart.expect(Csr.MISA, wanted, "whatever is written", MASK - MISA_NON_STANDARD)
        await hart.access(Csr.MISA, written)
    await hart.expect(Csr.MISA, wanted, "whatever is written", MASK - MISA_NON_STANDARD)


@cocotb.test()
async def reserved_mpp_in_mstatus_keeps_the_old_value(dut):
    hart = await start(dut)
    for held, written in list(itertools.product(LEVELS, RESERVED_LEVELS)) * 3:
        await hart.write(Csr.MSTATUS, mstatus(held))
        await hart.write(Csr.MSTATUS, mstatus(written))
        await hart.check()
        await hart.write(Csr.MSTATUS, mstatus(written), SET if held == USER else CLEAR)
        await hart.check()


async def write_mcause_over(hart, held, mpp, at_mstatus_position):
    await hart.write(Csr.MSTATUS, mstatus(held))
    await hart.check(Csr.MCAUSE)
    await hart.write(Csr.MCAUSE, mcause(mpp, at_mstatus_position))
    await hart.check(Csr.MCAUSE)


@cocotb.test()
async def reserved_mpp_in_mcause_keeps_the_old_value(dut):
    hart = await start(dut)
    for held, written in list(itertools.product(LEVELS, RESERVED_LEVELS)) * 3:
        await write_mcause_over(hart, held, written, written)
        await write_mcause_over(hart, held, held, held)
        await hart.write(Csr.MCAUSE, mcause(written, written), SET if held == USER else CLEAR)
        await hart.check(Csr.MCAUSE)


@cocotb.test()
async def mcause_aliases_mpp_and_mpie(dut):
    hart = await start(dut)
    for held, written in list(itertools.product(LEVELS, LEVELS)) * 6:
        await write_mcause_over(hart, held, written, written)


@cocotb.test()
async def mcause_leaves_mstatus_alone_without_clic(dut):
    hart = await start(dut)
    for held, written, elsewhere in itertools.product(LEVELS, range(4), LEVELS):
        await write_mcause_over(hart, held, written, elsewhere)


@cocotb.test()
async def mcause_takes_mpp_from_its_own_field(dut):
    hart = await start(dut)
    for held, written, elsewhere in itertools.product(LEVELS, range(4), range(4)):
        await write_mcause_over(hart, held, written, elsewhere)
    for operation in (SET, CLEAR) * 8:
        await hart.write(Csr.MCAUSE, noise(), operation)
        await hart.check(Csr.MCAUSE)


@cocotb.test()
async def dcsr_records_the_interrupted_privilege(dut):
    hart = await start(dut)
    for privilege in (USER, MACHINE, USER, USER, MACHINE, MACHINE):
        await run_at(hart, privilege)
        await hart.enter_debug(check_privilege=False)
        await hart.check(*DEBUG_CSRS)
        await hart.dret()
        await hart.check()
        await hart.trap()


@cocotb.test()
async def dcsr_prv_takes_only_legal_values(dut):
    hart = await start(dut)
    await hart.enter_debug()
    for held, written, operation in itertools.product(LEVELS, range(4), (WRITE, WRITE, SET, CLEAR)):
        await hart.write(Csr.DCSR, dcsr(held))
        await hart.write(Csr.DCSR, dcsr(written), operation)
        await hart.check(Csr.DCSR)


@cocotb.test()
async def dret_resumes_at_the_privilege_in_dcsr(dut):
    hart = await start(dut)
    for entered_from, resumed_at, mpp in itertools.product(LEVELS, repeat=3):
        await run_at(hart, entered_from)
        await hart.enter_debug(check_privilege=entered_from == MACHINE)
        await hart.write(Csr.MSTATUS, mstatus(mpp, mprv=0))
        await hart.write(Csr.DCSR, dcsr(resumed_at))
        await hart.check()
        await hart.dret()
        await hart.check()
        await hart.trap()
        await hart.check()


@cocotb.test()
async def debug_mode_has_machine_privilege(dut):
    hart = await start(dut)
    for resumed_at in LEVELS * 3:
        await run_at(hart, USER)
        await hart.enter_debug()
        await hart.check(*DEBUG_CSRS)
        await hart.write(Csr.DCSR, dcsr(resumed_at))
        await hart.check(Csr.DCSR)
        await hart.dret()
        await hart.check()
        await hart.trap()


@cocotb.test()
async def dret_to_user_mode_clears_mprv(dut):
    hart = await start(dut)
    for entered_from, mpp, mprv in list(itertools.product(LEVELS, LEVELS, (1, 0))) * 2:
        await run_at(hart, entered_from)
        await hart.enter_debug()
        await hart.write(Csr.MSTATUS, mstatus(mpp, mprv))
        await hart.write(Csr.DCSR, dcsr(USER))
        await hart.check()
        await hart.dret()
        await hart.check()
        await hart.trap()


@cocotb.test()
async def dret_to_machine_mode_keeps_mprv(dut):
    hart = await start(dut)
    for entered_from, mpp in itertools.product(LEVELS, LEVELS):
        await run_at(hart, entered_from)
        await hart.enter_debug()
        await hart.write(Csr.DCSR, dcsr(USER))
        await hart.write(Csr.MSTATUS, mstatus(mpp, mprv=1))
        await hart.write(Csr.DCSR, dcsr(MACHINE))
        await hart.dret()
        await hart.check()


async def start_pmp(dut):
    port = Port(dut)
    await port.reset()
    return port, int(dut.PMP_GRANULARITY.value)


async def configure(port, modes, expected_modes=None, lock=0):
    rights = [random.choice(PMP_RIGHTS) | lock for _ in modes]

    def word(entry_modes):
        return sum((mode << 3 | rights[index]) << 8 * index for index, mode in enumerate(entry_modes))

    await port.access(Csr.PMPCFG0, word(modes))
    wanted = word(expected_modes or modes)
    await expect_configs(port, wanted, f"after writing {word(modes):#x}")
    return wanted


async def expect_configs(port, wanted, context):
    await port.expect(Csr.PMPCFG0, wanted, context)
    seen = read(port.dut.pmp_configs)
    assert seen == wanted, f"the checker is given pmpcfg {seen:#x}, expected {wanted:#x}, {context}"


async def expect_address(port, index, written, mode, granularity):
    grain = (1 << granularity) - 1
    wanted = written | grain >> 1 if mode == NAPOT else written & ~grain
    context = f"after writing {written:#x} in mode {mode}"
    await port.expect(Csr.PMPADDR0 + index, wanted, context)
    given = bits(read(port.dut.pmp_addresses), 34 * index + 33, 34 * index + 2)
    unused = grain >> 1 if mode == NAPOT else grain  # the checker never looks at these
    assert given | unused == wanted | unused, (
        f"the checker is given pmpaddr{index} {given:#x}, expected {wanted:#x}, {context}"
    )


async def check_addresses(dut, patterns):
    port, granularity = await start_pmp(dut)
    for pattern in patterns:
        written = [pattern, pattern >> 1]
        random.shuffle(written)
        for index, address in enumerate(written):
            await port.access(Csr.PMPADDR0 + index, address)
        for modes in ((OFF, NAPOT), (NAPOT, TOR), (TOR, OFF)):
            await configure(port, modes)
            for index, mode in enumerate(modes):
                await expect_address(port, index, written[index], mode, granularity)


@cocotb.test()
async def pmp_addresses_keep_their_top_bits(dut):
    await check_addresses(dut, [1 << 31, 1 << 30, 1 << 29, 1 << 28, MASK, noise(), noise()])


@cocotb.test()
async def pmp_addresses_follow_the_granularity(dut):
    await check_addresses(dut, [0, 0x55, 0xAA, (1 << 24) - 1, noise() >> 8, noise() >> 8])


@cocotb.test()
async def unavailable_na4_keeps_the_old_mode(dut):
    port, _ = await start_pmp(dut)
    for held in itertools.product((OFF, TOR, NAPOT), repeat=2):
        await configure(port, held)
        await configure(port, (NA4, NA4), held)
        other = random.choice((OFF, TOR, NAPOT))
        await configure(port, (other, NA4), (other, held[1]))
        await configure(port, (NA4, other), (other, other))
    before = await configure(port, (OFF, NAPOT))
    await port.access(Csr.PMPCFG0, NA4 << 3, SET, before)
    await expect_configs(port, before, "after a set that would turn OFF into NA4")
    await port.access(Csr.PMPCFG0, (NAPOT ^ NA4) << 11, CLEAR, before)
    await expect_configs(port, before, "after a clear that would turn NAPOT into NA4")
    await configure(port, (NA4, NA4), (OFF, NAPOT), lock=PMP_LOCK)


@cocotb.test()
async def available_pmp_modes_can_be_selected(dut):
    port, granularity = await start_pmp(dut)
    modes = (OFF, TOR, NAPOT) if granularity else (OFF, TOR, NA4, NAPOT)
    for first, second in itertools.product(modes, modes):
        await configure(port, (first, second))
        await configure(port, (second, first))


@cocotb.test()
async def reserved_pmp_rights_keep_the_old_ones(dut):
    port, _ = await start_pmp(dut)
    for held, written in itertools.product(PMP_RIGHTS, (2, 6)):
        await port.access(Csr.PMPCFG0, TOR << 3 | held)
        await port.access(Csr.PMPCFG0, NAPOT << 3 | written)
        await expect_configs(port, NAPOT << 3 | held, f"after writing rights {written} over {held}")


@cocotb.test()
async def locked_pmp_entries_ignore_writes(dut):
    port, granularity = await start_pmp(dut)
    address = noise() >> 8
    await port.access(Csr.PMPADDR0, address)
    locked = await configure(port, (NAPOT, TOR), lock=PMP_LOCK)
    for mode in (OFF, TOR, NA4, NAPOT):
        await port.access(Csr.PMPCFG0, (mode << 3 | random.choice(PMP_RIGHTS)) * 0x101)
        await expect_configs(port, locked, "after writing to locked entries")
    await port.access(Csr.PMPADDR0, address ^ 0xFF00)
    await expect_address(port, 0, address, NAPOT, granularity)


@cocotb.test()
async def each_pmp_entry_has_its_own_lock(dut):
    port, _ = await start_pmp(dut)
    await port.access(Csr.MSECCFG, 0)  # a preset RLB would bypass the locks
    for index in range(int(dut.PMP_NUM_REGIONS.value)):
        csr, shift, locked = Csr.PMPCFG0 + index // 4, index % 4 * 8, PMP_LOCK | NAPOT << 3 | 5
        await port.access(csr, locked << shift)
        await port.access(csr, 0)
        await port.expect(csr, locked << shift, f"after writing over locked entry {index}", 0xFF << shift)


@cocotb.test()
async def absent_pmp_entries_read_zero(dut):
    port, _ = await start_pmp(dut)
    first = int(dut.PMP_NUM_REGIONS.value)
    await port.access(Csr.PMPADDR0 + first, MASK)
    await port.expect(Csr.PMPADDR0 + first, 0, "in an entry that is not built")
    await port.access(Csr.PMPCFG0 + first // 4, (NAPOT << 3 | 7) << first % 4 * 8)
    await port.expect(Csr.PMPCFG0 + first // 4, 0, "in an entry that is not built")
