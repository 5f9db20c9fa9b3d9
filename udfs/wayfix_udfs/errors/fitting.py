"""Fits the calibrated model to fixes whose error is known, and scores it on groups that it did not see."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.errors.calibration import SMALLEST_ERROR_M, Curve, count_independent, is_enough
from wayfix_udfs.errors.evidence import HAS_RADIUS, HAS_SOURCE, HAS_TOWERS, INPUTS, IS_SPARSE, N_PATTERNS, Evidence
from wayfix_udfs.errors.features import ROW, describe
from wayfix_udfs.errors.fixes import Fixes, Indices
from wayfix_udfs.errors.model import ErrorModel
from wayfix_udfs.errors.network import Networks, train_networks
from wayfix_udfs.errors.support import MAX_SOURCES, Refusal, witness_cells, witnesses_outside
from wayfix_udfs.errors.towers import Towers
from wayfix_udfs.folds import N_FOLDS
from wayfix_udfs.packed import RADIUS, TIME, Floats

# Lab phones log every few seconds and exports every few minutes, so the networks also learn from thinned tracks.
THINNED_TO_S = (60, 300, 3600)
THINNED_SHARE = 0.2
# An experiment keeps to one configuration, while a real phone has a cell fix amid GPS fixes. So the networks also see
# fixes amid the neighbours of others, and learn not to let good neighbours vouch for a poor fix.
TRANSPLANTED_SHARE = 0.1
# How often training hides each optional input.
HIDDEN_SHARE = 0.15
MIN_FIXES_PER_SOURCE = 30
SCORED_LEVELS = (0.1, 0.3, 0.5, 0.68, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Truth:
    """The fixes with a known error, in track order."""

    rows: Indices
    error_m: Floats
    group_names: NDArray
    configurations: NDArray


@dataclass(frozen=True)
class Examples:
    evidence: Evidence
    # Positions in the truth.
    which: Indices

    def take(self, rows: NDArray) -> "Examples":
        return Examples(self.evidence.take(rows), self.which[rows])

    def limited_to(self, patterns: Indices | int) -> "Examples":
        return Examples(self.evidence.limited_to(patterns), self.which)

    @classmethod
    def joining(cls, parts: "list[Examples]") -> "Examples":
        return cls(Evidence.joining([part.evidence for part in parts]), np.concatenate([part.which for part in parts]))


def fit_error_model(fixes: Fixes, truth: Truth, towers: Towers | None = None, seed: int = 0) -> dict[str, Any] | None:
    """The model, its held-out scores and the size of its data. None when the data is too little."""
    lab = _Lab(fixes, truth)
    if not is_enough(lab.groups, lab.times):
        return None
    sources = lab.common_sources()
    recorded = lab.recorded(sources, towers)
    # Fixes of a rare source will be refused, and teach the networks nothing about it.
    patterns = recorded.evidence.patterns & np.where(recorded.evidence.sources > len(sources), ~HAS_SOURCE, -1)
    inputs = sum(bit for bit in INPUTS.values() if lab.is_enough(patterns & bit != 0))
    sources = sources if inputs & HAS_SOURCE else []
    thinned = {seconds: lab.thinned(seconds, recorded).limited_to(inputs) for seconds in THINNED_TO_S}
    recorded = recorded.limited_to(inputs)

    all_thinned = Examples.joining(list(thinned.values()))
    training = _mix(recorded, all_thinned, np.random.default_rng(seed))
    networks = train_networks(
        training.evidence, lab.log_errors[training.which], lab.folds[training.which], len(sources), seed
    )
    calibrations = dict(lab.calibration_scores(networks, recorded, all_thinned, inputs))
    curves = {pattern: lab.curve(*scored) for pattern, scored in calibrations.items()}
    seen = Examples.joining([recorded, all_thinned])
    model = ErrorModel(inputs, sources, networks, witness_cells(seen.evidence, lab.groups[seen.which]), curves)

    trials = {"calibrated": recorded}
    if inputs & HAS_RADIUS:
        trials["calibrated_without_radius"] = recorded.limited_to(~HAS_RADIUS)
    if inputs & HAS_TOWERS:
        trials["calibrated_without_towers"] = recorded.limited_to(~HAS_TOWERS)
    if 2 * len(thinned[300].which) < len(recorded.which):
        trials["calibrated_every_5_minutes"] = thinned[300]
    curves_without = {
        (pattern, fold): lab.curve(scores[is_other], which[is_other])
        for pattern, (scores, which) in calibrations.items()
        for fold in range(N_FOLDS)
        if (is_other := lab.folds[which] != fold).any()
    }
    scores = list(lab.scores("claimed_radius", recorded.which, _gaussian_radii_m(fixes.track[truth.rows, RADIUS])))
    for name, examples in trials.items():
        scores += lab.scores(name, examples.which, lab.held_out_radii_m(model, curves_without, examples))
    size = {
        "n_fixes": len(truth.rows),
        "n_groups": lab.groups.max() + 1,
        "n_independent": count_independent(lab.groups, lab.times),
    }
    return {"parameters": model.as_data(), "scores": scores, "provenance": size}


def _mix(recorded: Examples, thinned: Examples, random: np.random.Generator) -> Examples:
    n_thinned = int(THINNED_SHARE * len(recorded.which))
    mixed = Examples.joining([recorded, thinned.take(random.integers(len(thinned.which), size=n_thinned))])
    moved = recorded.take(random.integers(len(recorded.which), size=int(TRANSPLANTED_SHARE * len(recorded.which))))
    hosts = mixed.take(random.integers(len(mixed.which), size=len(moved.which)))
    mixed = Examples.joining([mixed, Examples(moved.evidence.amid(hosts.evidence), moved.which)])
    return mixed.limited_to(sum(bit * (random.random(len(mixed.which)) > HIDDEN_SHARE) for bit in INPUTS.values()))


def _gaussian_radii_m(claimed_m: Floats) -> Floats:
    """What a claimed 68% radius implies at each level, if errors are Gaussian."""
    return np.sqrt(np.log(1 - np.array(SCORED_LEVELS)) / np.log(1 - 0.68))[:, None] * claimed_m


class _Lab:
    def __init__(self, fixes: Fixes, truth: Truth) -> None:
        self.fixes, self.truth = fixes, truth
        self.groups = np.unique(truth.group_names, return_inverse=True)[1]
        self.folds = self.groups % N_FOLDS
        self.times = fixes.track[truth.rows, TIME]
        self.log_errors = np.log(np.maximum(truth.error_m, SMALLEST_ERROR_M))
        self.configuration_names, self.configurations = np.unique(truth.configurations, return_inverse=True)

    def is_enough(self, rows: NDArray) -> bool:
        return is_enough(self.groups[rows], self.times[rows])

    def common_sources(self) -> list[str]:
        counts = np.bincount(self.fixes.sources[self.truth.rows], minlength=len(self.fixes.source_names))
        named = [
            (-count, name) for count, name in zip(counts, self.fixes.source_names, strict=True) if name is not None
        ]
        return sorted(name for count, name in sorted(named)[:MAX_SOURCES] if -count >= MIN_FIXES_PER_SOURCE)

    def recorded(self, sources: list[str], towers: Towers | None) -> Examples:
        rows = self.truth.rows
        evidence = Evidence(describe(self.fixes, rows, towers), self.fixes.sources_among(sources)[rows])
        return Examples(evidence, np.arange(len(rows)))

    def thinned(self, seconds: int, recorded: Examples) -> Examples:
        """One fix per device and period; where there is a choice, the first with a known error."""
        rows = self.truth.rows
        is_first = np.append(
            True, (np.diff(self.fixes.track[:, TIME] // seconds) != 0) | (np.diff(self.fixes.devices) != 0)
        )
        periods, which = np.unique(np.cumsum(is_first)[rows] - 1, return_index=True)
        kept = np.flatnonzero(is_first)
        kept[periods] = rows[which]
        codes = describe(self.fixes.take(kept), periods, None)
        codes[ROW["tower_1"] :] = recorded.evidence.codes[ROW["tower_1"] :, which]
        return Examples(Evidence(codes, recorded.evidence.sources[which]), which)

    def calibration_scores(
        self, networks: Networks, recorded: Examples, thinned: Examples, inputs: int
    ) -> Iterator[tuple[int, tuple[Floats, Indices]]]:
        """Per pattern, from fixes that have just its inputs, or else from richer ones with the rest hidden."""
        both = Examples.joining([recorded, thinned.take(thinned.evidence.patterns & IS_SPARSE != 0)])
        patterns, is_recorded = both.evidence.patterns, np.arange(len(both.which)) < len(recorded.which)
        for pattern in (each for each in range(N_PATTERNS) if each & ~(inputs | IS_SPARSE) == 0):
            has_inputs = (patterns | IS_SPARSE) & pattern == pattern
            choices = (
                patterns == pattern,
                has_inputs & ((patterns ^ pattern) & IS_SPARSE == 0),
                has_inputs & is_recorded,
            )
            for rows in choices:
                if self.is_enough(which := both.which[rows]):
                    evidence = both.evidence.take(rows).limited_to(pattern)
                    lower, spread = networks.predict_held_out(evidence, self.folds[which])
                    yield pattern, ((self.log_errors[which] - lower) / spread, which)
                    break

    def curve(self, scores: Floats, which: Indices) -> Curve:
        return Curve.fit(scores, self.groups[which], self.times[which])

    def held_out_radii_m(self, model: ErrorModel, curves: dict[tuple[int, int], Curve], examples: Examples) -> Floats:
        """A row per level. Neither the network, the curve nor the support of a fix comes from its own fold."""
        folds, patterns = self.folds[examples.which], examples.evidence.patterns
        lower, spread = model.networks.predict_held_out(examples.evidence, folds)
        is_supported = model.support.refusals(examples.evidence, witnesses_outside(folds)) == Refusal.NONE
        radii_m = np.full((len(SCORED_LEVELS), len(folds)), np.nan)
        for (pattern, fold), curve in curves.items():
            rows = np.flatnonzero((patterns == pattern) & (folds == fold) & is_supported)
            radii_m[:, rows] = [curve.radius_m(lower[rows], spread[rows], level) for level in SCORED_LEVELS]
        return radii_m

    def scores(self, model: str, which: Indices, radii_m: Floats) -> Iterator[dict[str, Any]]:
        """Overall and per configuration. A fix without a radius is a miss."""
        for number, configuration in enumerate([None, *self.configuration_names], -1):
            rows = np.flatnonzero((self.configurations[which] == number) | (configuration is None))
            errors_m, n_groups = self.truth.error_m[which[rows]], len(np.unique(self.groups[which[rows]]))
            for level, radius_m in zip(SCORED_LEVELS, radii_m[:, rows], strict=True) if len(rows) else ():
                answered_m = radius_m[~np.isnan(radius_m)]
                yield {
                    "model": model,
                    "configuration": configuration,
                    "level": level,
                    "n_fixes": len(rows),
                    "n_groups": n_groups,
                    "n_unanswered": len(rows) - len(answered_m),
                    "coverage": np.mean(errors_m < radius_m),
                    "median_radius_m": np.median(answered_m) if len(answered_m) else None,
                }
