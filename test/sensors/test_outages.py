"""A sensor is blind while all its messages are dropped, and not for an odd one."""

from ricci_planner_ros.sensors.outages import Outages


def blind(outages, now):
    return list(outages.blind(now, patience=2.0, hit_lifetime=30.0))


def dropping(*times):
    outages = Outages()
    for time in times:
        outages.dropped("rear", "scan", time, f"reason {time}")
    return outages


def test_one_drop_or_a_short_run_of_them_is_not_blindness_however_long_the_silence_after():
    assert not blind(dropping(0), 10)
    assert not blind(dropping(0, 1, 1.9), 10)


def test_a_usable_message_starts_the_count_again():
    outages = dropping(0, 1, 2)
    assert outages.blind(2, 2.0, 30.0)["rear"].reason == "reason 2"
    outages.used("rear", "scan", 2.1)
    outages.dropped("rear", "scan", 2.2, "again")
    assert not blind(outages, 2.2)


def test_a_good_sensor_hides_no_other_even_on_its_own_topic():
    outages = Outages()
    for time in range(4):
        outages.dropped("rear", "scan", time, "no transform")
        outages.used("front", "scan", time + 0.9)
    assert blind(outages, 4) == ["rear"]


def test_a_sensor_that_has_stopped_gives_way_only_to_one_on_its_own_topic():
    outages = dropping(0, 2)
    outages.used("camera", "cloud", 5)
    assert blind(outages, 5) == ["rear"]
    outages.used("renamed", "scan", 5)
    assert not outages.by_sensor


def test_silence_ends_blindness_only_when_hits_would_have_lapsed_and_one_drop_renews_it():
    outages = dropping(0, 2)
    assert blind(outages, 32) and not blind(outages, 33)
    outages.dropped("rear", "scan", 40, "still no transform")
    assert blind(outages, 40)
