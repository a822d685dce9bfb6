"""A little-endian memory of 32-bit words, for any bus to serve from."""

from typing import NamedTuple


class Store(NamedTuple):
    address: int  # of the word
    data: int  # bytes that are not enabled are zero
    enables: int = 0b1111

    def __repr__(self):
        return f"[{self.address:#x}]={self.data:#x}/{self.enables:04b}"


def byte_mask(enables):
    return sum(0xFF << 8 * lane for lane in range(4) if enables >> lane & 1)


class Memory:
    """Accesses ignore the low two address bits. A word that was never written reads as `fill`."""

    def __init__(self, fill=0):
        self.fill = fill
        self.words = {}
        self.stores = []

    def load(self, address, words):
        """Place a program or data at any byte address, without logging it."""
        for offset, byte in enumerate(b"".join(word.to_bytes(4, "little") for word in words)):
            lane = (address + offset) % 4
            self._merge(address + offset, byte << 8 * lane, 0xFF << 8 * lane)

    def read(self, address):
        return self.words.get(address & ~3, self.fill)

    def write(self, address, data, enables=0b1111):
        mask = byte_mask(enables)
        self._merge(address, data, mask)
        self.stores.append(Store(address & ~3, data & mask, enables))

    def _merge(self, address, data, mask):
        self.words[address & ~3] = self.read(address) & ~mask | data & mask
