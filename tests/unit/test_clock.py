import numpy as np
import pytest

from wayfix_udfs.clock import clock_offset
from wayfix_udfs.packed import pack_track

START = 1.7e9


def drive(seconds, speed_mps=10.0, noise_m=0.0, lon=4.0, seed=0):
    """Along a sine wave on the equator, heading east."""
    noise = np.random.default_rng(seed).normal(0, noise_m, (2, len(seconds)))
    east_m, north_m = speed_mps * seconds + noise[0], 30 * speed_mps * np.sin(seconds / 50) + noise[1]
    wrapped_lon = (lon + east_m / 111_319.5 + 180) % 360 - 180
    return np.column_stack([wrapped_lon, north_m / 110_574, np.full(len(seconds), np.nan), START + seconds])


def estimate(offset_s, noise_m=5.0, **route):
    phone = drive(np.arange(3.0, 1800, 7), noise_m=noise_m, **route)
    phone[:, 3] += offset_s
    return clock_offset(pack_track(phone), [pack_track(drive(np.arange(1800.0), **route))], 15)


@pytest.mark.parametrize("offset_s", [-18, 4, 35.5, -300, 3600, -19_800 + 18])
def test_an_offset_is_found(offset_s):
    found = estimate(offset_s)
    assert found.verdict == "offset"
    assert found.offset_s == pytest.approx(offset_s, abs=0.3)
    assert found.median_corrected_error_m == pytest.approx(5 * 1.1774, rel=0.15)  # Rayleigh's median


def test_an_offset_is_found_across_the_antimeridian():
    assert estimate(20, lon=179.95).offset_s == pytest.approx(20, abs=0.3)


def test_clocks_in_step():
    assert estimate(0).verdict == "in_step"


def test_standing_still_tells_nothing():
    assert estimate(60, speed_mps=0).verdict == "inconclusive"


@pytest.mark.parametrize("noise_m", [100, 300, 1000, 3000])
def test_coarse_fixes_raise_no_false_alarm(noise_m):
    assert all(estimate(0, noise_m, seed=seed).verdict != "offset" for seed in range(5))
