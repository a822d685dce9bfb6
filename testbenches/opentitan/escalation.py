"""The escalation channel's protocol, for the testbenches of both its ends."""


class Responder:
    """A receiver: it answers a one-cycle pulse with 1, 0, 1, 0, and toggles during a longer one."""

    def __init__(self):
        self.response = 0
        self.line = [0, 0, 0]

    @property
    def finishing_ping(self):
        return self.line[-3:] == [0, 1, 0]

    def clock(self, level):
        self.response = int(not self.response and bool(level or self.finishing_ping))
        self.line.append(level)
