"""SERV's register-file RAM, at every width, with and without CSR slots (support/rf_ram_widths.v)."""

import random

import cocotb

from common.signals import drive, settle, start_clock

WIDTHS = (2, 4, 8, 16, 32)
REGISTERS = 36
X0 = range(32)
OTHERS = range(32, 32 * REGISTERS)


class Rams:
    def __init__(self, dut):
        self.dut = dut
        self.words = {}
        start_clock(dut.clk)

    async def cycle(self, read_bit, write_bit, data, write=1):
        dut = self.dut
        drive(dut, read_bit=read_bit, write_bit=write_bit, write_data=data, write=write)
        await dut.clk.rising_edge
        await settle()
        # The answer belongs to the address at the edge, so the next address must not disturb it.
        dut.read_bit.value = random.choice(OTHERS if read_bit in X0 else X0)
        await dut.clk.falling_edge
        await settle()
        builds = {4: dut.read_data} | ({0: dut.read_data_without_csrs} if read_bit < 32 * 32 else {})
        answers = {csr_regs: str(port.value)[::-1] for csr_regs, port in builds.items()}
        for width in WIDTHS:
            wanted = 0 if read_bit in X0 else self.words.get((width, read_bit // width))
            for csr_regs, answer in answers.items():
                seen = answer[width - 2 : 2 * width - 2][::-1]
                assert wanted is None or seen == f"{wanted:0{width}b}", (
                    f"width {width}, {csr_regs} CSR slots: address {read_bit // width} "
                    f"(register {read_bit // 32}) reads {seen}, expected {wanted:0{width}b}"
                )
            if write:
                self.words[width, write_bit // width] = data % (1 << width)


@cocotb.test()
async def x0_reads_zero_from_power_up(dut):
    rams = Rams(dut)
    for bit in X0[::2]:
        await rams.cycle(bit, 0, 0, write=0)


@cocotb.test()
async def x0_reads_zero_after_writes(dut):
    rams = Rams(dut)
    for bit in X0[::2]:
        await rams.cycle(bit, bit, 0xFFFF_FFFF)
    await rams.cycle(0, 32, 0xFFFF_FFFF)
    for bit in X0[::2]:
        await rams.cycle(bit, 0, 0, write=0)
        await rams.cycle(32, 0, 0, write=0)


@cocotb.test()
async def other_registers_hold_their_data(dut):
    rams = Rams(dut)
    bits = [32 * register + bit for register in range(1, REGISTERS) for bit in (0, 30)]
    for data in (0xFFFF_FFFF, 0):
        for bit in bits:
            await rams.cycle(bit, bit, data)
    for bit in bits:
        await rams.cycle(bit, bit, 0xFFFF_FFFF, write=0)


@cocotb.test()
async def random_reads_and_writes(dut):
    rams = Rams(dut)
    bits = random.sample(OTHERS, 12)
    for _ in range(250):
        target = random.choice([*bits, random.choice(X0)])
        await rams.cycle(random.choice(bits), target, random.getrandbits(32), write=random.getrandbits(1))
