"""mor1kx's single-precision FPU, against exact rational arithmetic."""

import math
import operator
import random
from fractions import Fraction
from itertools import product

import cocotb

from common.signals import drive, expect, read, reset, start_clock, tick, wait_for

ADD, SUB, MUL, DIV, TO_FLOAT, TO_INTEGER = range(6)
EQUAL = 8
OPERATORS = (operator.add, operator.sub, operator.mul, operator.truediv)
MODES = NEAREST, TO_ZERO, UP, DOWN = range(4)
OVERFLOW, UNDERFLOW, ZERO, INEXACT, INFINITE = (1 << bit for bit in (3, 4, 7, 8, 10))
SIGN, SMALLEST_NORMAL, INFINITY = 1 << 31, 0x0080_0000, 0x7F80_0000
QUIET_NAN = 0x7FC0_0000
HALF, ONE, TWO, THREE = 0x3F00_0000, 0x3F80_0000, 0x4000_0000, 0x4040_0000


def value_of(word):
    exponent, fraction = divmod(word & ~SIGN, SMALLEST_NORMAL)
    magnitude = (fraction + SMALLEST_NORMAL * bool(exponent)) * Fraction(2) ** (max(exponent, 1) - 150)
    return -magnitude if word & SIGN else magnitude


def rounded(exact, mode):
    """The word and the flags for a non-zero value, with tininess detected before rounding."""
    size = abs(exact)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent = max(exponent - (size < Fraction(2) ** exponent), -126)
    scaled = exact / Fraction(2) ** (exponent - 23)
    integer = (round, math.trunc, math.ceil, math.floor)[mode](scaled)
    word = min(abs(integer) + (exponent + 126) * SMALLEST_NORMAL, INFINITY)
    flags = INEXACT * (integer != scaled)
    flags |= UNDERFLOW * (integer != scaled and abs(scaled) < SMALLEST_NORMAL) | ZERO * (word == 0)
    flags |= (OVERFLOW | INFINITE | INEXACT) * (word == INFINITY)
    return word | SIGN * (exact < 0), flags


def model(op, a, b, mode):
    return rounded(OPERATORS[op](value_of(a), value_of(b)), mode)


def number(low, high):
    """A random word whose biased exponent is in the range."""
    return random.getrandbits(1) * SIGN | random.randint(low, high) << 23 | random.randrange(1, 1 << 23)


async def start(dut):
    drive(dut, flush_i=0, padv_decode_i=0, padv_execute_i=0, op_fpu_i=0, round_mode_i=0, rfa_i=0, rfb_i=0)
    start_clock(dut.clk)
    await reset(dut.clk, dut.rst, active=1)


async def issue(dut, op, a, b, mode):
    drive(dut, padv_decode_i=1, padv_execute_i=1)
    await tick(dut.clk)
    drive(dut, padv_decode_i=0, padv_execute_i=0, op_fpu_i=0x80 | op, rfa_i=a, rfb_i=b, round_mode_i=mode)


async def compute(dut, op, a, b, mode):
    await issue(dut, op, a, b, mode)
    await wait_for(dut.clk, lambda: read(dut.fpu_arith_valid_o), 40, "result")
    return read(dut.fpu_result_o), read(dut.fpcsr_o)


async def check(dut, op, a, b, mode, wanted=None):
    seen = await compute(dut, op, a, b, mode)
    wanted = wanted or model(op, a, b, mode)
    assert seen == wanted, (
        f"{a:#010x} {'+-*/'[op]} {b:#010x} in rounding mode {mode} gives {seen[0]:#010x} with flags "
        f"{seen[1]:#x}, expected {wanted[0]:#010x} with flags {wanted[1]:#x}"
    )


def just_below_normal():
    """Factors whose product lies between the largest subnormal number and the smallest normal one."""
    while True:
        a = number(20, 100) & ~SIGN
        b, _ = rounded(value_of(SMALLEST_NORMAL) / value_of(a), TO_ZERO)
        if value_of(SMALLEST_NORMAL - 1) < value_of(a) * value_of(b) < value_of(SMALLEST_NORMAL):
            return a, b


@cocotb.test()
async def product_that_rounds_up_to_normal_underflows(dut):
    await start(dut)
    pairs = [(0x00FF_FFFF, HALF), (SMALLEST_NORMAL, ONE - 1), (SMALLEST_NORMAL - 1, ONE + 1)]
    for (a, b), mode in product(pairs + [just_below_normal() for _ in range(2)], MODES):
        await check(dut, MUL, a | SIGN * (mode == DOWN), b, mode)
    await check(dut, MUL, *pairs[0], NEAREST)
    await tick(dut.clk, 3)
    expect(dut.fpcsr_o, UNDERFLOW | INEXACT, "while the pipeline stalls")


@cocotb.test()
async def quotient_that_rounds_up_to_normal_underflows(dut):
    await start(dut)
    for mode in (NEAREST, UP, DOWN):
        await check(dut, DIV, 0x00FF_FFFF | SIGN * (mode == DOWN), TWO, mode)
    # These are nearer to the largest subnormal number, so only the sticky bit shows that they are inexact.
    for fraction, mode in product((0x40_0000, 0x12_3456), (UP, DOWN)):
        await check(dut, DIV, SMALLEST_NORMAL + fraction - 1 | SIGN * (mode == DOWN), ONE + fraction, mode)


@cocotb.test()
async def exact_and_normal_results_do_not_underflow(dut):
    await start(dut)
    for a, b in ((0x0100_0000, HALF), (SMALLEST_NORMAL, HALF), (2, HALF), (0x0100_0001, HALF + 1)):
        await check(dut, MUL, a, b, NEAREST)
    # Just above the smallest normal number, and rounded down to it.
    await check(dut, MUL, SMALLEST_NORMAL + 1, ONE - 1, TO_ZERO)
    await check(dut, MUL, SMALLEST_NORMAL + 1, ONE - 1, NEAREST)
    await check(dut, DIV, SMALLEST_NORMAL, ONE - 1, TO_ZERO)
    await check(dut, DIV, 6, THREE, UP)
    await check(dut, DIV, THREE, TWO, UP)
    await check(dut, DIV, THREE | SIGN, TWO, DOWN)
    # The product of the fractions carries, which lifts it out of the subnormal range.
    await check(dut, MUL, 0x00C0_0001 | SIGN, 0x3F40_0001, TO_ZERO)
    await check(dut, ADD, SMALLEST_NORMAL - 1, 1, NEAREST)
    await check(dut, SUB, SMALLEST_NORMAL, 1, UP)
    await check(dut, SUB, ONE, ONE, NEAREST, wanted=(0, ZERO))
    await check(dut, MUL, 0, ONE + 1, UP, wanted=(0, ZERO))


@cocotb.test()
async def inexact_subnormal_results_underflow(dut):
    await start(dut)
    for mode in MODES:
        await check(dut, MUL, number(1, 10), number(100, 110), mode)
        await check(dut, MUL, number(1, 10), number(1, 10), mode)
        await check(dut, MUL, 3, HALF, mode)
    await check(dut, DIV, SMALLEST_NORMAL, THREE, NEAREST)
    await check(dut, DIV, 1 | SIGN, number(250, 254), TO_ZERO)


@cocotb.test()
async def underflow_does_not_outlast_its_instruction(dut):
    await start(dut)
    await check(dut, MUL, 3, HALF, NEAREST)
    await issue(dut, EQUAL, 3, HALF, NEAREST)
    await wait_for(dut.clk, lambda: read(dut.fpu_cmp_valid_o), 4, "comparison")
    assert not read(dut.fpcsr_o) & UNDERFLOW, "a comparison underflows"
    for delay in (3, 4, 5):
        await issue(dut, MUL, 0x00FF_FFFF, HALF, NEAREST)
        await tick(dut.clk, delay)
        drive(dut, flush_i=1)
        await tick(dut.clk)
        drive(dut, flush_i=0)
        await check(dut, ADD, ONE, 1, NEAREST)


@cocotb.test()
async def quotients_round_as_before(dut):
    """The divider rounds twice, so it matters in which quarter of the last place the exact value lies."""
    await start(dut)
    for quarter, mode in product(range(4), (NEAREST, UP, DOWN)):
        while True:
            a, b = number(127, 127) & ~SIGN, number(127, 127) & ~SIGN
            if a > b and int(value_of(a) / value_of(b) * 2**27) % 16 in (4 * quarter + 1, 4 * quarter + 2):
                break
        await check(dut, DIV, a | SIGN * (quarter % 2), b, mode)


@cocotb.test()
async def random_arithmetic_matches_the_model(dut):
    await start(dut)
    for op, mode in product((ADD, SUB, MUL) * 3 + (DIV,), MODES):
        await check(dut, op, number(110, 140), number(110, 140), mode)
    await check(dut, MUL, number(200, 254), number(200, 254), NEAREST)
    await check(dut, MUL, number(253, 253), TWO, NEAREST)  # the largest exponent that does not overflow


@cocotb.test()
async def conversions_and_special_values_do_not_underflow(dut):
    await start(dut)
    for op, a, b, wanted in (
        (TO_INTEGER, 0x4030_0000, 0, 2),
        (TO_INTEGER, 1, 0, 0),
        (TO_FLOAT, 0x0100_0001, 0, 0x4B80_0000),
        (MUL, INFINITY, 3, INFINITY),
        (MUL, QUIET_NAN | 1, 3, QUIET_NAN),
        (DIV, 3, 0, INFINITY),
        (DIV, 3, QUIET_NAN | 1, QUIET_NAN),
        (DIV, 3, INFINITY, 0),
    ):
        result, flags = await compute(dut, op, a, b, TO_ZERO)
        context = f"op {op} on {a:#x}: {result:#x}, flags {flags:#x}"
        assert (result, flags & (UNDERFLOW | ZERO)) == (wanted, ZERO * (wanted == 0)), context
