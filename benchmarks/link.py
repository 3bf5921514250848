"""Two network namespaces of its own, joined by a link that delays, drops and throttles packets.

Linux only, as root. It relays between two TUN devices, since not every kernel has netem.
"""

import fcntl
import os
import random
import select
import struct
import subprocess
import threading
import time
from collections import deque

ADDRESSES = ("10.77.0.1", "10.77.0.2")
TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001
BUFFER_SECONDS = 0.2  # of a throttled link's queue


class Link:
    def __init__(self, round_trip: float = 0.0, loss: float = 0.0, mbit: float = 0.0) -> None:
        """Each direction loses that share of its packets, and carries that many megabits."""
        self.loss = loss
        self._delay = round_trip / 2
        self._byte_seconds = 8e-6 / mbit if mbit else 0.0
        self._names = [f"scrim{os.getpid()}{end}" for end in "ab"]
        self.inside = [["ip", "netns", "exec", name] for name in self._names]
        self._devices = [self._end(*end) for end in zip(self._names, ADDRESSES, strict=True)]
        self._open = True
        self._relay = threading.Thread(target=self._carry, daemon=True)
        self._relay.start()

    def close(self) -> None:
        self._open = False
        self._relay.join()
        for device, name in zip(self._devices, self._names, strict=True):
            os.close(device)
            subprocess.run(["ip", "netns", "delete", name], check=True)

    def _end(self, name: str, address: str) -> int:
        device = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", name.encode(), TUN_WITHOUT_HEADER))
        for command in (
            f"netns add {name}",
            f"link set {name} netns {name}",
            f"-n {name} address add {address}/24 dev {name}",
            f"-n {name} link set {name} up txqueuelen 10000",
            f"-n {name} link set lo up",
        ):
            subprocess.run(["ip", *command.split()], check=True)
        return device

    def _carry(self) -> None:
        rng, free_at = random.Random(0), [0.0, 0.0]
        flying: list[deque[tuple[float, bytes]]] = [deque(), deque()]
        while self._open:
            due = min((way[0][0] for way in flying if way), default=time.monotonic() + 0.1)
            select.select(self._devices, [], [], max(due - time.monotonic(), 0.001))
            now = time.monotonic()
            for end, way in enumerate(flying):
                try:
                    while packet := os.read(self._devices[end], 2048):
                        if rng.random() >= self.loss and free_at[end] - now < BUFFER_SECONDS:
                            free_at[end] = max(free_at[end], now) + len(packet) * self._byte_seconds
                            way.append((free_at[end] + self._delay, packet))
                except BlockingIOError:
                    pass
                while way and way[0][0] <= now:
                    os.write(self._devices[1 - end], way.popleft()[1])
