"""The socket between the plugin and this process.

A frame is four 32-bit counts (kind, id, numbers, bytes), then that many doubles and bytes, all in
the machine's own order.
"""

import contextlib
import socket
import struct
import threading
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

HEAD = struct.Struct("=4I")
KNOWN, LETHAL = 1, 2  # the bits of a costmap's cell


class Kind(IntEnum):
    # Both ways. We send one each second: the seconds to wait for an answer, and bytes that the
    # plugin gives back to our successor if we die.
    HANDOVER = 0
    # Whether the costmap hides the map's floor, then x and y of each corner of the footprint. The
    # bytes are a ParameterEvent: its `node` is the plugin's name, the new parameters are the
    # user's, and the changed ones are the server's and the costmap's.
    SETUP = 1
    ACTIVE = 2  # 0 or 1
    COSTMAP = 3  # origin x and y, resolution, columns and rows; a byte for each cell
    # Whether the start is the robot's own pose, then x, y, z and a quaternion for each stop.
    # Each request withdraws the last, and an empty one does only that.
    REQUEST = 4
    ANSWER = 5  # Nav2's error code, then x, y and yaw of each pose; the reason for a refusal


class Frame(NamedTuple):
    kind: Kind
    id: int
    numbers: np.ndarray
    data: bytes


class Link:
    """Any thread may send, and one may receive."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket, self._incoming = connection, connection.makefile("rb")
        self._sending = threading.Lock()

    def receive(self) -> Frame | None:
        """The next frame, or None once the other end has gone."""
        try:
            kind, identity, count, size = HEAD.unpack(self._read(HEAD.size))
            return Frame(
                Kind(kind), identity, np.frombuffer(self._read(8 * count)), self._read(size)
            )
        except (EOFError, ConnectionError):
            return None

    def send(self, kind: Kind, numbers: ArrayLike, data: bytes = b"", identity: int = 0) -> None:
        values = np.asarray(numbers, float)
        frame = HEAD.pack(kind, identity, values.size, len(data)) + values.tobytes() + data
        with self._sending, contextlib.suppress(ConnectionError):  # `receive` reports that.
            self._socket.sendall(frame)

    def _read(self, size: int) -> bytes:
        if len(data := self._incoming.read(size)) < size:
            raise EOFError
        return data
