"""What a trip so far looks like."""

import numpy as np

from wayfix_udfs.destinations.space import DAY_S, directions, lengths, log_km
from wayfix_udfs.packed import Floats

# The same for every option, so they count only through the network, by changing what other features mean.
CONTEXT = [
    "silence",
    "time",
    "speed",
    "pace",
    "straightness",
    "returned",
    "displacement",
    "travelled",
    "day",
    "evening",
]


class Motion:
    """Each attribute runs by trip and stage, as `progress` does."""

    def __init__(self, trips: np.ndarray, progress: np.ndarray) -> None:
        origin = trips["origin"][:, None]
        self.probes = progress["probes"]
        self.here = self.probes[:, :, -1]
        self.elapsed_s = progress["elapsed_s"][..., None]
        self.local_s = (trips["started_s"] + trips["utc_offset_s"])[:, None, None] + self.elapsed_s
        self.displacement_m = lengths(self.here - origin)[..., None]
        self.travelled_m = progress["travelled_m"][..., None]
        self.course = directions(self.here - self.probes[:, :, 1])
        self.heading = directions(self.here - self.probes[:, :, -2])
        self.outward = directions(self.here - origin)
        self.straightness = np.minimum((self.displacement_m + 50) / (self.travelled_m + 50), 1)
        self.returned = np.maximum(1 - (self.displacement_m + 50) / (progress["farthest_m"][..., None] + 50), 0)
        self.log_speed = np.log(progress["recent_mps"][..., None] + 0.5)
        self.log_time = np.log(self.elapsed_s / 600 + 0.1)
        self.silence = np.log1p(progress["silent_s"][..., None] / 300)
        clock = 2 * np.pi * self.local_s / DAY_S
        self.context: Floats = np.dstack(
            [
                self.silence,
                self.log_time,
                self.log_speed,
                np.log(self.travelled_m / (self.elapsed_s + 10) + 0.1),
                self.straightness,
                self.returned,
                log_km(self.displacement_m),
                log_km(self.travelled_m),
                -np.cos(clock),
                -np.sin(clock),
            ]
        )
