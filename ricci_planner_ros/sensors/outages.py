"""Tell a sensor whose every message is dropped from one that loses a message now and then."""

from dataclasses import dataclass

SILENCE = 2.0  # s without a message, after which a sensor counts as having stopped


@dataclass(frozen=True)
class Outage:
    """A run of one sensor's messages that were all dropped."""

    topic: str
    first: float  # s, when the first was dropped
    last: float  # s
    reason: str  # for the last


class Outages:
    """Tell it what became of each message, in order. Times are in seconds on a steady clock."""

    def __init__(self) -> None:
        self.by_sensor: dict[str, Outage] = {}

    def dropped(self, sensor: str, topic: str, time: float, reason: str) -> None:
        earlier = self.by_sensor.get(sensor)
        self.by_sensor[sensor] = Outage(topic, earlier.first if earlier else time, time, reason)

    def used(self, sensor: str, topic: str, time: float) -> None:
        """Ends this sensor's outage, and that of any sensor on its topic that has stopped.

        A driver whose frame is put right comes back on its topic as a new sensor.
        """
        self.by_sensor = {
            name: outage
            for name, outage in self.by_sensor.items()
            if name != sensor and not (outage.topic == topic and time - outage.last > SILENCE)
        }

    def blind(self, now: float, patience: float, hit_lifetime: float) -> dict[str, Outage]:
        """The sensors whose messages have all been dropped for `patience` or longer.

        One that falls silent stays blind for `hit_lifetime`, since whatever its last message
        showed would have blocked the way for that long.
        """
        return {
            sensor: outage
            for sensor, outage in self.by_sensor.items()
            if outage.last - outage.first >= patience
            and now - outage.last <= max(hit_lifetime, SILENCE)
        }
