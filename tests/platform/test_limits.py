import numpy as np
import pytest

from fissura.cracks.limits import limit_for
from fissura.trends.following import Setup, follow
from fissura.trends.series import DAY_S


def since_day(days, widths_mm, known=True):
    readings = {"time_s": np.array(days, float) * DAY_S, "mm": np.array(widths_mm, float)}
    since_s = follow(readings, Setup((), widths_mm[0] if known else None, [0.3])).over_since_s(0.3)
    return None if since_s is None else since_s / DAY_S


def test_a_width_that_hovers_at_its_limit_is_one_spell():
    days = np.arange(0, 60, 0.25)
    widths = 0.3 + 0.01 * np.sin(days)
    assert {since_day(days[:end], widths[:end]) for end in range(3, len(days), 7)} == {0.25}


def test_a_spell_ends_after_thirty_days_under_and_the_next_is_new():
    days = np.arange(60)
    widths = np.where((days < 5) | (days >= 50), 0.4, 0.2)
    assert [since_day(days[:end], widths[:end]) for end in (34, 35, 60)] == [0, None, 50]


def test_silence_does_not_end_a_spell():
    assert since_day([0, 1, 2, 3, 200], [0.2, 0.4, 0.4, 0.4, 0.2]) == 1


def test_a_logger_s_spike_is_passed_over_but_an_inspector_s_reading_is_not():
    assert since_day([0, 0.1, 0.2], [0.2, 0.2, 9]) is None
    assert since_day([0, 180, 360], [0.2, 0.2, 0.35]) == 360


def test_a_logger_s_jump_over_the_limit_counts_from_its_second_reading():
    assert since_day(np.arange(14) / 24, [0.2] * 12 + [2, 2]) == 0.5


def test_no_limit_applies_without_a_width():
    assert since_day([0, 1, 2], [77, 78, 79], known=False) is None


@pytest.mark.parametrize(
    ("crack", "structure", "critical_mm", "warning_mm", "assumed"),
    [
        ({}, {}, 1.27, 0.3048, True),
        ({}, {"material": "Steel girder", "standard": "aashto"}, 1.27, 0.3048, True),
        ({}, {"material": "Prestressed concrete", "standard": "aashto"}, 0.2286, 0.1016, False),
        (
            {"element": "Deck"},
            {"material": "prestressed", "deck_material": "RC"},
            1.27,
            0.3048,
            True,
        ),
        ({"material": "prestressed"}, {"material": "steel"}, 0.2286, 0.1016, True),
        ({"exposure": "XC1"}, {"material": "concrete", "standard": "eurocode"}, 0.4, None, False),
        ({}, {"material": "concrete", "standard": "eurocode"}, 0.3, None, True),
        ({"material": "prestressed", "standard": "eurocode"}, {}, 0.2, None, False),
        ({"standard": "aci"}, {"exposure": "XD3"}, 0.18, None, False),
        ({"standard": "aci", "exposure": "seawater"}, {"exposure": "dry"}, 0.15, None, False),
        ({"limit_mm": 2, "warning_mm": 1, "material": "rock"}, {}, 2, 1, False),
        ({"warning_mm": 0.5}, {}, 1.27, 0.5, True),
    ],
)
def test_the_limit_follows_the_cracked_element(crack, structure, critical_mm, warning_mm, assumed):
    limit = limit_for(crack, structure)
    assert (limit.critical_mm, limit.warning_mm, limit.assumed) == (
        critical_mm,
        warning_mm,
        assumed,
    )


def test_no_concrete_limit_is_assumed_for_a_crack_in_rock():
    assert limit_for({"material": "rock"}, {}) is None
