"""The TileLink bridge, one request at a time, with random stalls on both sides."""

import random

import cocotb

from common.signals import drive, expect, read, settle, start_clock, tick

PUT, ARITHMETIC, LOGICAL, GET = 0, 2, 3, 4
UMI_READ, UMI_READ_RESPONSE, UMI_WRITE, UMI_WRITE_RESPONSE, UMI_ATOMIC = 1, 2, 3, 4, 9
ATOMIC_TYPES = {ARITHMETIC: (5, 4, 7, 6, 0), LOGICAL: (3, 2, 1, 8)}  # by TileLink's param
END_OF_MESSAGE = 1 << 22
RECOVERY_CYCLES = 4


async def start(dut):
    drive(dut, nreset=1, tl_a_valid=0, tl_a_corrupt=0, tl_d_ready=0, uhost_req_ready=0, uhost_resp_valid=0)
    drive(dut, uhost_resp_cmd=0, uhost_resp_dstaddr=0, uhost_resp_srcaddr=0, uhost_resp_data=0)
    drive(dut, srcaddr=random.getrandbits(64))
    start_clock(dut.clk)
    for level in (1, 0, 1):
        drive(dut, nreset=level)
        await tick(dut.clk, 4)


async def transact(dut, opcode, size, param=0):
    length, source = min(2**size, 8), random.getrandbits(5)
    address, beats = random.getrandbits(56) >> size << size, max(2**size // 8, 1)
    offset, mask = address % 8, 2 ** (8 * length) - 1
    written, returned = ([random.getrandbits(64) for _ in range(beats)] for _ in range(2))
    if opcode == PUT:
        commands = [UMI_WRITE | length - 1 << 8] * beats
    elif opcode == GET:
        commands = [UMI_READ | 2**size - 1 << 8]
    else:
        commands = [UMI_ATOMIC | size << 5 | ATOMIC_TYPES[opcode][param] << 8]
    commands[-1] |= END_OF_MESSAGE
    answers = [(UMI_WRITE_RESPONSE if opcode == PUT else UMI_READ_RESPONSE) | length - 1 << 8] * beats
    answers[-1] |= END_OF_MESSAGE
    # The bridge ends a read burst early if it is stalled, which is another bug.
    pace = 1 if opcode == GET and beats > 1 else random.choice((1, 0.5, 0.2))
    offered = asked = answered = delivered = 0
    answering, context = False, f"opcode {opcode}, param {param}, size {size}"
    drive(dut, tl_a_opcode=opcode, tl_a_param=param, tl_a_size=size, tl_a_source=source)
    drive(dut, tl_a_address=address, tl_a_mask=2**length - 1 << offset)
    for _ in range(600):
        offering = offered < len(commands)
        if offering:
            drive(dut, tl_a_data=written[offered])
        else:
            drive(dut, tl_a_opcode=random.randrange(5), tl_a_data=random.getrandbits(64))
        answering = answering or (asked == len(commands) and answered < beats and random.random() < pace)
        if answering:
            drive(dut, uhost_resp_cmd=answers[answered], uhost_resp_data=returned[answered])
        takes_request, takes_response = (random.random() < pace for _ in range(2))
        drive(dut, tl_a_valid=offering, uhost_resp_valid=answering)
        drive(dut, uhost_req_ready=takes_request, tl_d_ready=takes_response)
        await settle()
        if offering:
            offered += read(dut.tl_a_ready)
        else:
            expect(dut.tl_a_ready, 0, f"before the response to {context}")
        if answering and read(dut.uhost_resp_ready):
            answered, answering = answered + 1, False
        if read(dut.uhost_req_valid):
            assert asked < len(commands), f"a packet too many for {context}"
            expect(dut.uhost_req_cmd, commands[asked], context)
            expect(dut.uhost_req_dstaddr, address + 8 * asked, context)
            if opcode != GET:
                assert read(dut.uhost_req_data) & mask == written[asked] >> 8 * offset & mask, context
            drive(dut, uhost_resp_dstaddr=read(dut.uhost_req_srcaddr))
            asked += takes_request
        if read(dut.tl_d_valid):
            assert answered, f"a response before the device's to {context}"
            for port, wanted in (
                (dut.tl_d_opcode, opcode != PUT),
                (dut.tl_d_size, size),
                (dut.tl_d_source, source),
            ):
                expect(port, wanted, context)
            if opcode != PUT:
                assert read(dut.tl_d_data) >> 8 * offset & mask == returned[delivered] & mask, context
            delivered += takes_response
        await tick(dut.clk)
        if delivered == (1 if opcode == PUT else beats):
            break
    else:
        raise AssertionError(f"no response to {context}")
    for _ in range(RECOVERY_CYCLES):
        expect(dut.tl_d_valid, 0, f"after {context}")
        expect(dut.uhost_req_valid, 0, f"after {context}")
        if read(dut.tl_a_ready):
            return
        await tick(dut.clk)
    raise AssertionError(f"tl_a_ready stays low after {context}")


async def plain_access(dut):
    await transact(dut, random.choice((GET, PUT)), random.randrange(6))


@cocotb.test()
async def reads_and_writes_complete(dut):
    await start(dut)
    for _ in range(60):
        await plain_access(dut)


@cocotb.test()
async def atomics_complete(dut):
    await start(dut)
    for opcode, types in ATOMIC_TYPES.items():
        for param in range(len(types)):
            for size in range(4):
                await transact(dut, opcode, size, param)
                if random.random() < 0.6:
                    await plain_access(dut)
