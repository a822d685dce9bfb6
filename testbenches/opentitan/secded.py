"""The inverted Hamming encoders, against a code built from the textbook's bit positions."""

import random

import cocotb

from common.signals import read
from opentitan.bench import apply

CODE_BITS = {32: 39, 64: 72, 68: 76}
POSITIONS = [position for position in range(1, 128) if position.bit_count() > 1]


def inverted_code_word(data, width):
    checks = 0
    for bit in range(width):
        if data >> bit & 1:
            checks ^= POSITIONS[bit]
    count = CODE_BITS[width] - width
    parity = (data.bit_count() + checks.bit_count()) % 2
    checks |= parity << count - 1
    return (checks ^ 0xAA & (1 << count) - 1) << width | data


async def check(dut, width, compared):
    port = getattr(dut, f"code_{CODE_BITS[width]}_{width}_o")
    corners = [0, (1 << width) - 1, *(1 << bit for bit in range(width))]
    for data in corners + [random.getrandbits(width) for _ in range(60)]:
        await apply(dut, data_i=data)
        seen, wanted = read(port), inverted_code_word(data, width)
        assert not (seen ^ wanted) & compared, f"{data:#x} is encoded as {seen:#x}, expected {wanted:#x}"


@cocotb.test()
async def overall_parity_of_39_32(dut):
    await check(dut, 32, compared=1 << 38)


@cocotb.test()
async def overall_parity_of_72_64(dut):
    await check(dut, 64, compared=1 << 71)


@cocotb.test()
async def overall_parity_of_76_68(dut):
    await check(dut, 68, compared=1 << 75)


@cocotb.test()
async def data_and_hamming_bits(dut):
    for width, code_bits in CODE_BITS.items():
        await check(dut, width, compared=(1 << code_bits - 1) - 1)
