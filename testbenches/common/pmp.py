"""Physical memory protection for RV32, from the privileged specification and its Smepmp (ePMP) extension."""

import random
from dataclasses import dataclass, field

OFF, TOR, NA4, NAPOT = range(4)
READ, WRITE, EXECUTE = 1, 2, 4

# With machine-mode lockdown, the bits L R W X of an entry name a pair of (machine, user) rights.
_LOCKDOWN_RIGHTS = {
    "0000": ("", ""),
    "0001": ("", "x"),
    "0010": ("rw", "r"),
    "0011": ("rw", "rw"),
    "0100": ("", "r"),
    "0101": ("", "rx"),
    "0110": ("", "rw"),
    "0111": ("", "rwx"),
    "1000": ("", ""),
    "1001": ("x", ""),
    "1010": ("x", "x"),
    "1011": ("rx", "x"),
    "1100": ("r", ""),
    "1101": ("rx", ""),
    "1110": ("rw", ""),
    "1111": ("r", "r"),
}
_LETTERS = {READ: "r", WRITE: "w", EXECUTE: "x"}


def napot(base: int, size: int) -> int:
    """The pmpaddr value of an aligned region of `size` bytes, a power of two from 8 up."""
    return (base | size // 2 - 1) >> 2


@dataclass
class Entry:
    mode: int = OFF
    rights: int = 0  # READ | WRITE | EXECUTE
    locked: bool = False
    address: int = 0  # as in pmpaddr: bits 33 to 2 of a byte address

    @property
    def config(self) -> int:
        """The entry's byte of pmpcfg."""
        return self.locked << 7 | self.mode << 3 | self.rights

    def allows(self, access: int, *, machine: bool, lockdown: bool) -> bool:
        if lockdown:
            key = f"{self.locked:d}" + "".join(f"{bool(self.rights & bit):d}" for bit in _LETTERS)
            return _LETTERS[access] in _LOCKDOWN_RIGHTS[key][0 if machine else 1]
        return (machine and not self.locked) or bool(self.rights & access)


@dataclass
class Pmp:
    entries: list[Entry] = field(default_factory=list)
    mml: bool = False
    mmwp: bool = False
    granularity: int = 0  # G: the smallest region has 2 ** (G + 2) bytes

    def region(self, index: int) -> range:
        """The byte addresses that an entry covers."""
        entry, below_grain = self.entries[index], (1 << self.granularity) - 1
        if entry.mode == TOR:
            bottom = self.entries[index - 1].address if index else 0
            return range((bottom & ~below_grain) << 2, (entry.address & ~below_grain) << 2)
        if entry.mode == NA4:
            return range(entry.address << 2, (entry.address + 1) << 2)
        if entry.mode == NAPOT:
            address = entry.address | below_grain >> 1
            inside = address ^ (address + 1)
            return range((address & ~inside) << 2, ((address | inside) + 1) << 2)
        return range(0)

    def match(self, address: int) -> int | None:
        """The lowest-numbered entry that covers a byte address."""
        return next((index for index in range(len(self.entries)) if address in self.region(index)), None)

    def allows(self, address: int, access: int, *, machine: bool) -> bool:
        """Whether a READ, WRITE or EXECUTE within one aligned word may go ahead."""
        index = self.match(address)
        if index is not None:
            return self.entries[index].allows(access, machine=machine, lockdown=self.mml)
        return machine and not self.mmwp and not (self.mml and access == EXECUTE)

    def interesting_address(self, bits: int = 32) -> int:
        """A random word address, mostly at or next to the edge of a region."""
        region = self.region(random.randrange(len(self.entries)))
        if not region or random.random() < 0.1:
            return random.getrandbits(bits) & ~3
        inside = random.randrange(region.start, region.stop)
        edges = (region.start - 4, region.start, inside, region.stop - 4, region.stop)
        return random.choice(edges) % (1 << bits) & ~3


def random_pmp(count: int, *, mml: bool, mmwp: bool, granularity: int = 0) -> Pmp:
    """Entries that the registers could hold, close enough together to overlap often."""
    base = random.getrandbits(20) << 10
    modes = (OFF, TOR, NAPOT) if granularity else (OFF, TOR, NA4, NAPOT)
    entries = []
    for _ in range(count):
        mode, rights = random.choice(modes), random.getrandbits(3)
        if not mml and not rights & READ:
            rights &= ~WRITE  # write without read is reserved
        address = base | random.getrandbits(10)
        if mode == NAPOT:
            address |= (1 << random.randrange(12)) - 1
        entries.append(Entry(mode, rights, bool(random.getrandbits(1)), address))
    return Pmp(entries, mml, mmwp, granularity)
