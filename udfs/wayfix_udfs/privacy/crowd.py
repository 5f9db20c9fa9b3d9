"""Protects all of a workspace's tracks under a policy, attacks the result, and sweeps each defence's strength."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from wayfix_udfs.mobility.episodes import Episodes, Thresholds
from wayfix_udfs.packed import TIME, Floats
from wayfix_udfs.privacy import chance, defences, homes, unicity
from wayfix_udfs.privacy.defences import Protected, points_of
from wayfix_udfs.privacy.usefulness import Flows, Original
from wayfix_udfs.surface import apart_m

CLOAK_SPREAD_M = 250.0
MIX_ZONE_RADIUS_M = 250.0
K_WINDOW_S, K_MIN_CELL_M, K_MAX_CELL_M = 3600.0, 250.0, 16_000.0
ADDRESS_REACH_M = 250.0
KNOWN_POINTS = 4

# Each defence's field of a policy, its unit, and the strengths that are tried.
SWEEP = {
    "gaussian_noise": ("gaussian_m", "m", (50, 100, 200, 500, 1000, 2000, 5000)),
    "laplace_noise": ("laplace_m", "m", (50, 100, 200, 500, 1000, 2000, 5000)),
    "grid": ("grid_m", "m", (50, 100, 250, 500, 1000, 2000, 5000)),
    "cloak": ("cloak_m", "m", (100, 250, 500, 1000, 2000)),
    "coarser_time": ("interval_s", "s", (60, 600, 3600, 21_600, 86_400)),
    "k_anonymity": ("k", "subjects", (2, 5, 10, 20)),
    "mix_zones": ("n_mix_zones", "zones", (5, 20, 100)),
}


@dataclass(frozen=True)
class Policy:
    """The defences, in the order in which they act."""

    cloak_m: float | None = None
    n_mix_zones: int | None = None
    gaussian_m: float | None = None
    laplace_m: float | None = None
    grid_m: float | None = None
    interval_s: float | None = None
    k: int | None = None
    pseudonym_s: int | None = None


@dataclass
class Device:
    name: str
    subject_id: int
    track: Floats
    home: Floats  # Known, or else what the unprotected track shows.
    is_home_known: bool
    anchors: Floats  # What its subject's cloaks are drawn around.


class Addresses:
    def __init__(self, lon_lat: Floats) -> None:
        self.lon_lat = np.unique(lon_lat, axis=0)
        self._tree = KDTree(points_of(self.lon_lat))

    def nearest(self, lon_lat: Floats) -> np.ndarray:
        """The number of the nearest address, or -1 where none is within reach or the position is NaN."""
        numbers, is_given = np.full(len(lon_lat), -1), np.isfinite(lon_lat).all(axis=1)
        distances_m, nearest = self._tree.query(points_of(lon_lat[is_given]), distance_upper_bound=ADDRESS_REACH_M)
        numbers[is_given] = np.where(distances_m < np.inf, nearest, -1)
        return numbers


class Crowd:
    def __init__(self, devices: Sequence[Device], secret: bytes) -> None:
        self.devices, self._secret = devices, secret
        self.subjects = np.unique([device.subject_id for device in devices], return_inverse=True)[1]

    @cached_property
    def _seeds(self) -> list[chance.Seeds]:
        return [chance.seeds_of(self._secret, device.track) for device in self.devices]

    def protected(self, policy: Policy) -> list[Protected]:
        crowd = [Protected.of(device.track) for device in self.devices]
        if policy.cloak_m:
            centres = (defences.cloak_centres(self._secret, each.anchors, CLOAK_SPREAD_M) for each in self.devices)
            crowd = [defences.cloaked(*pair, policy.cloak_m) for pair in zip(crowd, centres, strict=True)]
        if policy.n_mix_zones:
            tracks = [fixes.track for fixes in crowd]
            zones = defences.meeting_points(tracks, self.subjects, policy.n_mix_zones, MIX_ZONE_RADIUS_M)
            crowd = [defences.mixed(fixes, zones, MIX_ZONE_RADIUS_M) for fixes in crowd]
        for add, strength_m in [
            (defences.with_gaussian_noise, policy.gaussian_m),
            (defences.with_laplace_noise, policy.laplace_m),
        ]:
            if strength_m:
                crowd = [add(fixes, seeds, strength_m) for fixes, seeds in zip(crowd, self._seeds, strict=True)]
        if policy.grid_m:
            crowd = [defences.on_grid(fixes, policy.grid_m) for fixes in crowd]
        if policy.interval_s:
            crowd = [defences.with_coarser_time(fixes, policy.interval_s) for fixes in crowd]
        if policy.k:
            window_s = max(K_WINDOW_S, policy.interval_s or 0)
            crowd = defences.k_anonymous(crowd, self.subjects, policy.k, window_s, K_MIN_CELL_M, K_MAX_CELL_M)
        if policy.pseudonym_s:
            crowd = [defences.with_changing_pseudonym(fixes, policy.pseudonym_s) for fixes in crowd]
        return crowd


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


class Assessor:
    """Measures what a protected crowd gives away and what it is still good for."""

    def __init__(
        self,
        crowd: Crowd,
        addresses: Addresses,
        thresholds: Thresholds,
        best_hours: Sequence[int],
        known_point: tuple[float, float],
    ) -> None:
        self._crowd, self._addresses, self._thresholds = crowd, addresses, thresholds
        self._best_hours, self._known_point = best_hours, known_point
        self._clocks = [homes.Clock(device.track) for device in crowd.devices]
        self._originals = [Original(device.track, Episodes(device.track, thresholds)) for device in crowd.devices]
        self._homes = np.array([device.home for device in crowd.devices])

    def rows(self, policy: Policy) -> list[dict[str, Any]]:
        """One row for each finder, and one for any of them."""
        crowd = self._crowd.protected(policy)
        guesses = np.full((len(homes.FINDERS), len(crowd), 2), np.nan)
        longest_pieces, n_places = [], 0
        for number, fixes in enumerate(crowd):
            longest = max(fixes.split(), key=lambda piece: np.ptp(piece.track[:, TIME]), default=fixes).track
            longest_pieces.append(longest)
            if len(longest):
                found = Episodes(fixes.track, self._thresholds)
                n_places += self._originals[number].n_places_in(found)
                if len(longest) < len(fixes.track):
                    found = Episodes(longest, self._thresholds)
                guesses[:, number] = homes.find_homes(longest, found, self._clocks[number], self._best_hours)

        devices, n_kept = self._crowd.devices, sum(len(fixes.track) for fixes in crowd)
        n_subjects = int(self._crowd.subjects.max()) + 1
        visits = unicity.known_points(longest_pieces, *self._known_point)
        singled_out = unicity.singled_out_shares(visits, self._crowd.subjects, KNOWN_POINTS)[:, -1].mean()
        shared = {
            "n_subjects": n_subjects,
            "n_devices": len(devices),
            "n_known_homes": sum(device.is_home_known for device in devices),
            "singled_out_share": singled_out if n_subjects > 1 else None,
            "linked_share": _share(sum(map(len, longest_pieces)), n_kept),
            "fixes_kept_share": n_kept / sum(len(device.track) for device in devices),
            "places_kept_share": _share(n_places, sum(original.n_places for original in self._originals)),
            **self._trip_figures(crowd),
        }
        return [scores | shared for scores in self._finder_scores(guesses)]

    def _finder_scores(self, guesses: Floats) -> Iterator[dict[str, Any]]:
        errors_m = np.array([apart_m(points_of(guessed), points_of(self._homes)) for guessed in guesses])
        errors_m[np.isnan(errors_m)] = np.inf
        true_addresses = self._addresses.nearest(self._homes)
        has_address = true_addresses >= 0
        is_right = np.array([has_address & (self._addresses.nearest(each) == true_addresses) for each in guesses])
        for finder, error_m, right in zip(
            [*homes.FINDERS, "any"], [*errors_m, errors_m.min(axis=0)], [*is_right, is_right.any(axis=0)], strict=True
        ):
            yield {
                "finder": finder,
                "median_error_m": np.median(error_m),
                "found_share": np.mean(error_m <= homes.AT_HOME_M),
                "right_address_share": _share(right.sum(), has_address.sum()),
            }

    def _trip_figures(self, crowd: Sequence[Protected]) -> dict[str, float | None]:
        flows: Flows = Counter()
        true_flows: Flows = Counter()
        errors = []
        for original, fixes in zip(self._originals, crowd, strict=True):
            trips, has_length = original.trips_in(fixes), original.trips.lengths_m > 0
            flows.update(trips.flows)
            true_flows.update(original.trips.flows)
            errors.extend(np.abs(trips.lengths_m[has_length] / original.trips.lengths_m[has_length] - 1).tolist())
        return {
            "trip_length_error": float(np.median(errors)) if errors else None,
            "flows_kept_share": _share((flows & true_flows).total(), true_flows.total()),
        }

    def sweep(self) -> list[dict[str, Any]]:
        settings = [("none", 0, None, Policy())] + [
            (defence, strength, unit, Policy(**{field: strength}))
            for defence, (field, unit, strengths) in SWEEP.items()
            for strength in strengths
        ]
        return [
            {"defence": defence, "strength": strength, "unit": unit} | row
            for defence, strength, unit, policy in settings
            for row in self.rows(policy)
        ]
