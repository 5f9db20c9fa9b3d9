"""Simulated people: where they live and work, and where they are at each instant."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray
from pyproj import Proj

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Town:
    lon: float = 16.37
    lat: float = 48.21
    zone: str = "Europe/Vienna"
    radius_m: float = 7000
    shortest_commute_m: float = 1500
    cell_spacing_m: float = 500

    @property
    def projection(self) -> Proj:
        return Proj(proj="aeqd", lon_0=self.lon, lat_0=self.lat, ellps="WGS84")

    def lon_lat(self, positions_m: Floats) -> tuple[Any, Any]:
        return self.projection(positions_m[..., 0], positions_m[..., 1], inverse=True)


CITY = Town()
COUNTRYSIDE = Town(15.3, 48.6, radius_m=20_000, shortest_commute_m=6000, cell_spacing_m=4000)

# Cruising speed, mean metres between halts, and mean seconds of a halt.
PACES = {
    "walk": (1.4, 500, 15),
    "bike": (4.6, 900, 20),
    "bus": (9.0, 450, 25),
    "car": (15.0, 1800, 30),
    "rail": (27.0, 2500, 40),
}
WALK_TO_STOP_M = 350.0


class Span(NamedTuple):
    what: str  # The name of a place, or a mode.
    started_s: float
    ended_s: float


@dataclass
class Life:
    """Positions are metres east and north of the town's centre; times are Unix seconds."""

    town: Town
    places: dict[str, Floats] = field(default_factory=dict)
    visits: list[Span] = field(default_factory=list)
    legs: list[Span] = field(default_factory=list)
    knots: list[tuple[float, float, float]] = field(default_factory=list)

    def position_m(self, times_s: Floats) -> Floats:
        clock, east, north = np.array(self.knots).T
        return np.column_stack([np.interp(times_s, clock, east), np.interp(times_s, clock, north)])

    def is_travelling(self, times_s: Floats) -> NDArray[np.bool_]:
        return np.searchsorted([edge for visit in self.visits for edge in visit[1:]][1:-1], times_s) % 2 == 1

    def lon_lat(self, place: str) -> tuple[float, float]:
        return self.town.lon_lat(self.places[place])


class _Person:
    def __init__(self, town: Town, random: np.random.Generator, start_s: float, mode: str | None) -> None:
        self.life, self.random = Life(town), random
        self.mode = mode or str(random.choice(["bike", "bus", "car", "car", "rail"]))
        self.add_place("home")
        self.add_place("work", town.shortest_commute_m)
        self.place, self.arrived_s = "home", start_s
        self.life.knots.append((start_s, *self.life.places["home"]))

    def add_place(self, name: str, clearance_m: float = 600) -> str:
        for _ in range(100):
            bearing, reach = self.random.uniform(0, 2 * np.pi), np.sqrt(self.random.uniform())
            spot = self.life.town.radius_m * reach * np.array([np.sin(bearing), np.cos(bearing)])
            if all(np.linalg.norm(spot - other) > clearance_m for other in list(self.life.places.values())[:40]):
                break
        self.life.places[name] = spot
        return name

    def haunt(self, curiosity: float) -> str:
        """A new place, or one of the old ones with the earlier ones likelier."""
        known = [name for name in self.life.places if name.startswith("haunt") and name != self.place]
        if not known or self.random.uniform() < curiosity:
            return self.add_place(f"haunt {len(self.life.places)}")
        return known[int(len(known) * self.random.uniform() ** 2)]

    def go(self, place: str, leave_s: float) -> None:
        leave_s = max(leave_s, self.arrived_s + 1800)
        start, end = self.life.places[self.place], self.life.places[place]
        self.life.visits.append(Span(self.place, self.arrived_s, leave_s))
        self.life.knots.append((leave_s, *start))
        distance_m = np.linalg.norm(end - start)
        if distance_m < 1500:
            self._travel("walk", end)
        elif self.mode in ("bus", "rail"):
            step = (end - start) / distance_m * WALK_TO_STOP_M
            for mode, stop in ("walk", start + step), (self.mode, end - step), ("walk", end):
                self._travel(mode, stop)
        else:
            self._travel(self.mode, end)
        self.place, self.arrived_s = place, self.life.knots[-1][0]

    def _travel(self, mode: str, end: Floats) -> None:
        speed_mps, hop_m, halt_s = PACES[mode]
        started_s, *here = self.life.knots[-1]
        now_s, position = started_s, np.array(here)
        for corner in [end] if mode in ("walk", "rail") else [np.array([end[0], position[1]]), end]:
            while (left_m := float(np.linalg.norm(corner - position))) > 1e-6:
                if now_s > started_s:
                    now_s += halt_s * self.random.uniform(0.5, 1.5)
                    self.life.knots.append((now_s, *position))
                length_m = min(left_m, hop_m * self.random.uniform(0.6, 1.4))
                position = position + (corner - position) * length_m / left_m
                now_s += length_m / (speed_mps * self.random.uniform(0.85, 1.15))
                self.life.knots.append((now_s, *position))
        self.life.legs.append(Span(mode, started_s, now_s))


def simulate_life(
    seed: int,
    days: int,
    town: Town = CITY,
    first_day: date = date(2024, 3, 4),
    moves_after_days: int | None = None,
    mode: str | None = None,
    curiosity_decay_per_day: float = 0.15,
) -> Life:
    """An employee, sometimes part-time, with days off, evenings out, nights away and weekend outings."""
    random = np.random.default_rng([seed, 0])

    def instant(day: date, hour: float) -> float:
        return (datetime.combine(day, time(), ZoneInfo(town.zone)) + timedelta(hours=hour)).timestamp()

    person = _Person(town, random, instant(first_day, 0), mode)
    usual_hour, work_h = random.uniform(6.5, 9), random.choice([8.5, 8.5, 8.5, 5])
    home = "home"
    for number in range(days):
        day = first_day + timedelta(number)
        curiosity = 0.1 + 0.9 * np.exp(-curiosity_decay_per_day * number)
        if number == moves_after_days:
            home = person.add_place("new home", town.shortest_commute_m)
        hour = random.uniform(9.5, 14)
        if day.weekday() < 5 and random.uniform() > 0.1:
            hour = usual_hour + random.normal(0, 0.3)
            person.go("work", instant(day, hour))
            hour += work_h + random.normal(0.5, 0.5)
        else:
            for _ in range(random.integers(3)):
                person.go(person.haunt(curiosity), instant(day, hour))
                hour += random.uniform(1.5, 3)
        if random.uniform() < 0.35:
            person.go(person.haunt(curiosity), instant(day, hour))
            hour += random.uniform(2, 5)
            if random.uniform() < 0.1:
                continue
        if person.place != home:
            person.go(home, instant(day, hour))
    end_s = max(instant(first_day + timedelta(days), 0), person.arrived_s + 1800)
    person.life.visits.append(Span(person.place, person.arrived_s, end_s))
    person.life.knots.append((end_s, *person.life.places[person.place]))
    return person.life
