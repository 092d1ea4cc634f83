import numpy as np

from fissura.cracks.limits import over_limit_since_s
from support import samples


def since_day(days, widths_mm, limit_mm=0.3):
    gauge = samples.gauge(days, widths_mm, installed_width_mm=widths_mm[0])
    since_s = over_limit_since_s(gauge, limit_mm)
    return None if since_s is None else since_s / 86_400


def test_a_width_that_hovers_at_its_limit_is_one_spell():
    days = np.arange(0, 60, 0.25)
    widths = 0.3 + 0.01 * np.sin(days)
    assert {since_day(days[:end], widths[:end]) for end in range(3, len(days))} == {0.25}


def test_a_spell_ends_after_thirty_days_under_and_the_next_is_new():
    days = np.arange(60)
    widths = np.where((days < 5) | (days >= 50), 0.4, 0.2)
    assert [since_day(days[:end], widths[:end]) for end in (34, 35, 60)] == [0, None, 50]


def test_silence_does_not_end_a_spell():
    assert since_day([0, 1, 2, 3, 200], [0.2, 0.4, 0.4, 0.4, 0.2]) == 1


def test_a_logger_s_spike_is_passed_over_but_an_inspector_s_reading_is_not():
    assert since_day([0, 0.1, 0.2], [0.2, 0.2, 9]) is None
    assert since_day([0, 180, 360], [0.2, 0.2, 0.35]) == 360


def test_no_limit_applies_without_a_width():
    gauge = samples.gauge([0, 1, 2], [77, 78, 79], installed_width_mm=None)
    assert over_limit_since_s(gauge, 0.3) is None
