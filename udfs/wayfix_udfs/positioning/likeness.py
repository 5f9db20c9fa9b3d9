"""How well one scan fits the entries of a radio map that share a transmitter with it."""

import numpy as np

from wayfix_udfs.packed import Floats
from wayfix_udfs.positioning.radio_map import RadioMap, Scan, loudness

OWN_SHARE = 0.35  # Tversky's weight for what only the scan heard; the rest is for what only the entry heard
SIGNAL_NOISE_DB = 4.0  # between phones and days, which one survey does not show
STRAY_DENSITY = 0.005 / 70  # per dB, of hearing a transmitter that the survey did not, or at quite another strength
INDEPENDENT_SIGNALS = 6.0  # a scan's signals err together, so they count as no more than this many
OFFSET_PRIOR_SIGNALS = 1.0  # a phone is taken to read like the survey's, with the weight of this many signals


class Comparison:
    """The scan must hold only transmitters of the map, and at least one."""

    def __init__(self, radio_map: RadioMap, scan: Scan):
        self._map, self._scan = radio_map, scan
        links = [radio_map.links_of[name] for name in scan]
        self._links, self._counts = np.concatenate(links), [len(each) for each in links]
        self._dbm = np.array(list(scan.values()), float)
        self.entries, self._owners = np.unique(radio_map.entry[self._links], return_inverse=True)

    def distances(self) -> Floats:
        """Tversky's distance. Dividing by the root of the total evens out half of a phone's own sensitivity."""
        own = loudness(self._dbm)
        own_root, roots = np.sqrt(own.sum()), np.sqrt(self._map.total_loudness[self.entries])
        shared = np.minimum(
            np.repeat(own / own_root, self._counts), self._map.loudness[self._links] / roots[self._owners]
        )
        return np.maximum(1 - self._summed(shared) / (OWN_SHARE * own_root + (1 - OWN_SHARE) * roots), 0)

    def surprises(self, uses_histograms: bool) -> Floats:
        """The negative log likelihood, after taking off what the phone reads high or low throughout."""
        radio_map, links = self._map, self._links
        heard, dbm = radio_map.heard_probability[links], np.repeat(self._dbm, self._counts)
        offsets = self._summed(heard * (dbm - radio_map.mean_dbm[links])) / (self._summed(heard) + OFFSET_PRIOR_SIGNALS)
        dbm -= offsets[self._owners]
        if uses_histograms:
            bars = np.concatenate([radio_map.bars_of[name] for name in self._scan])
            order = np.argsort(links)
            places = order[np.searchsorted(links, radio_map.bar_link[bars], sorter=order)]
            blurred = _gaussian(dbm[places] - radio_map.bar_dbm[bars], np.array(SIGNAL_NOISE_DB**2))
            density = np.asarray(np.bincount(places, radio_map.bar_share[bars] * blurred), float)
        else:
            density = _gaussian(dbm - radio_map.mean_dbm[links], radio_map.variance[links] + SIGNAL_NOISE_DB**2)
        gains = np.log((1 + heard * density / STRAY_DENSITY) / (1 - heard))
        return -(radio_map.log_silence[self.entries] + self._summed(gains)) * min(
            1, INDEPENDENT_SIGNALS / len(self._dbm)
        )

    def _summed(self, link_values: Floats) -> Floats:
        return np.asarray(np.bincount(self._owners, link_values), float)


def _gaussian(offset: Floats, variance: Floats) -> Floats:
    return np.exp(-(offset**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
