import numpy as np
import pytest

from tests.tracks import drawn
from wayfix_udfs.mobility.episodes import Episodes, Thresholds
from wayfix_udfs.privacy import defences
from wayfix_udfs.privacy.usefulness import Original

THRESHOLDS = Thresholds(100, 600, 300, 300, 259_200, 350)
COMMUTE = drawn((0, 0), (3000, 0), (3500, 5000), (9000, 5000), (9500, 0), (12_000, 0), every_s=2)
HOME, HALFWAY = COMMUTE[[0], :2], COMMUTE[[1625], :2]


@pytest.mark.parametrize(
    ("protect", "lengths_m", "n_flows", "n_places"),
    [
        (lambda fixes: fixes, [5000, 5000], 2, 2),
        (lambda fixes: defences.cloaked(fixes, HOME, 2000), [3000, 3000], 0, 1),
        (lambda fixes: defences.mixed(fixes, HALFWAY, 500), [2000, 2000], 0, 2),
        (lambda fixes: defences.with_coarser_time(fixes, 86_400), [0, 0], 0, 0),
    ],
)
def test_what_is_left_of_a_commute(protect, lengths_m, n_flows, n_places):
    original = Original(COMMUTE, Episodes(COMMUTE, THRESHOLDS))
    fixes = protect(defences.Protected.of(COMMUTE))
    trips = original.trips_in(fixes)
    assert trips.lengths_m == pytest.approx(np.array(lengths_m), abs=220)
    assert (trips.flows & original.trips.flows).total() == n_flows
    assert (original.n_places, original.n_places_in(Episodes(fixes.track, THRESHOLDS))) == (2, n_places)
