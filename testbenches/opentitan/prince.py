"""prim_prince against a model of the cipher.

The constants and test vectors are those of Borghoff et al., "PRINCE" (IACR ePrint 2012/529).
"""

import random

import cocotb

from common.signals import expect, read, tick
from opentitan.bench import apply, start

ONES = 2**64 - 1
SBOX = [0xB, 0xF, 0x3, 0x2, 0xA, 0xC, 0x9, 0x1, 0x6, 0x7, 0x8, 0x0, 0xE, 0x5, 0xD, 0x4]
SBOX_INVERSE = [SBOX.index(nibble) for nibble in range(16)]
ALPHA = 0xC0AC29B7C97C50DD
# Round 11 - n uses round n's constant, XORed with ALPHA.
CONSTANTS = [0, 0x13198A2E03707344, 0xA4093822299F31D0, 0x082EFA98EC4E6C89, 0x452821E638D01377]
CONSTANTS += [0xBE5466CF34E90C6C]
# Plaintext, k0, k1, ciphertext.
PUBLISHED = [
    (0, 0, 0, 0x818665AA0D02DFDA),
    (ONES, 0, 0, 0x604AE6CA03C20ADA),
    (0, ONES, 0, 0x9FB51935FC3DF524),
    (0, 0, ONES, 0x78A54CBE737BB7EF),
    (0x0123456789ABCDEF, 0, 0xFEDCBA9876543210, 0xAE25AD3CA8FA9CCF),
]
IDLE = {"valid_i": 0, "dec_i": 0, "data_i": 0, "key_i": 0}


def split(word):
    return [word >> shift & 0xF for shift in range(60, -4, -4)]


def join(nibbles):
    return sum(nibble << 60 - 4 * n for n, nibble in enumerate(nibbles))


def substitute(word, box):
    return join(box[nibble] for nibble in split(word))


def shift_rows(word, stride):
    nibbles = split(word)
    return join(nibbles[n * stride % 16] for n in range(16))


def mix(word):
    nibbles, mixed = split(word), [0] * 16
    for block, offset in enumerate((0, 1, 1, 0)):
        for row in range(4):
            for column in range(4):
                mixed[4 * block + row] ^= nibbles[4 * block + column] & ~(8 >> (row + column + offset) % 4)
    return join(mixed)


def encrypt(word, k0, k1, alternating=False):
    def round_key(n):
        return CONSTANTS[n] ^ (k0 if alternating and n % 2 else k1)

    word ^= k0 ^ round_key(0)
    for n in range(1, 6):
        word = shift_rows(mix(substitute(word, SBOX)), 5) ^ round_key(n)
    word = substitute(mix(substitute(word, SBOX)), SBOX_INVERSE)
    for n in range(5, 0, -1):
        word = substitute(mix(shift_rows(word ^ round_key(n) ^ ALPHA, 13)), SBOX_INVERSE)
    whitening = (k0 >> 1 | (k0 & 1) << 63) ^ k0 >> 63
    return word ^ round_key(0) ^ ALPHA ^ whitening


async def run(dut, alternating, word, k0, k1, decrypt):
    await apply(dut, valid_i=1, dec_i=decrypt, data_i=word, key_i=k0 << 64 | k1)
    expect(dut.original_valid_o, 1)
    expect(dut.alternating_valid_o, 0)
    original = read(dut.original_o)
    await tick(dut.clk_i)
    await apply(dut, **IDLE)
    expect(dut.original_valid_o, 0)
    expect(dut.alternating_valid_o, 1)
    result = read(dut.alternating_o) if alternating else original
    await tick(dut.clk_i)
    return result


async def check(dut, alternating, plain, k0, k1, cipher):
    for decrypt, given, wanted in ((0, plain, cipher), (1, cipher, plain)):
        seen = await run(dut, alternating, given, k0, k1, decrypt)
        context = f"dec_i={decrypt}, data_i={given:#x}, k0={k0:#x}, k1={k1:#x}, alternating={alternating}"
        assert seen == wanted, f"data_o is {seen:#x}, expected {wanted:#x} ({context})"


async def check_random(dut, alternating, equal_halves=False):
    for _ in range(8):
        plain, k0, k1 = (random.getrandbits(64) for _ in range(3))
        k1 = k0 if equal_halves else k1
        await check(dut, alternating, plain, k0, k1, encrypt(plain, k0, k1, alternating))


@cocotb.test()
async def original_schedule_matches_paper(dut):
    await start(dut, **IDLE)
    for vector in PUBLISHED:
        await check(dut, False, *vector)
    await check_random(dut, alternating=False)


@cocotb.test()
async def alternating_schedule_uses_same_halves(dut):
    await start(dut, **IDLE)
    await check_random(dut, alternating=True)


@cocotb.test()
async def keys_with_equal_halves(dut):
    await start(dut, **IDLE)
    for alternating in (False, True):
        await check_random(dut, alternating, equal_halves=True)


@cocotb.test()
async def decryption_undoes_encryption(dut):
    await start(dut, **IDLE)
    for alternating in (False, True) * 4:
        plain, k0, k1 = (random.getrandbits(64) for _ in range(3))
        await check(dut, alternating, plain, k0, k1, await run(dut, alternating, plain, k0, k1, decrypt=0))
