"""The constants of the matcher. Costs are negative log likelihoods, so 1 is a factor of e."""

from typing import NamedTuple


class Profile(NamedTuple):
    """How fast a kind of traveller goes."""

    slow_mps: float  # on minor roads: bounds how long a route between two fixes may take
    top_mps: float  # no link is faster: bounds how far the router must look
    fastest_track_mps: float  # a track that often goes faster was not made this way


PROFILES = {
    "car": Profile(8.0, 130 / 3.6, float("inf")),
    "bike": Profile(3.0, 18 / 3.6, 10.0),
    "foot": Profile(1.0, 5 / 3.6, 3.0),
}


class Model(NamedTuple):
    # Position noise, per axis. The prior is the 7.6 m of Krumm, Letchner and Horvitz.
    prior_sigma_m: float = 7.6
    min_sigma_m: float = 5.0
    max_sigma_m: float = 150.0
    # Beyond this many sigmas the Gaussian goes on as an exponential: maps and receivers both have heavy tails.
    gaussian_sigmas: float = 2.5
    # Errors of receivers and of maps last for about this long a way.
    correlation_m: float = 120.0

    # Key points and their candidates.
    min_spacing_m: float = 30.0
    spacing_sigmas: float = 4.0
    radius_sigmas: float = 4.0
    min_radius_m: float = 70.0
    min_shortlist_m: float = 40.0
    shortlist_sigmas: float = 4.0
    # A track whose hops are mostly longer than this starts from a narrower shortlist.
    long_hop_m: float = 150.0
    min_narrow_m: float = 15.0
    narrow_sigmas: float = 1.5
    contrary_cosine: float = -0.3
    max_candidates: int = 16

    # Newson and Krumm's distance term: the scale of |route - straight line| grows with the step.
    beta_sigmas: float = 2.5
    beta_per_m: float = 0.03
    beta_per_s: float = 1.0

    # The time term. Being slower than the router costs little, so a jam cannot pay for a detour.
    time_sigma_s: float = 3.0
    time_sigma_per_s: float = 0.2
    max_slow_cost: float = 1.0
    max_fast_cost: float = 4.0
    assumed_speed_weight: float = 0.3
    slow_road_weight: float = 0.5

    turn_cost: float = 0.55
    turn_cost_per_s: float = 0.1
    u_turn_cost: float = 3.0
    cornering_mps: float = 10.0
    skip_cost: float = 12.0
    # Of a key point off the roads: weighted like an emission, up to a most.
    off_road_cost: float = 18.0
    max_off_road_cost: float = 7.0
    break_cost: float = 40.0
    # A step dearer than this is tried again without the key points at its ends.
    doubtful_cost: float = 9.0
    max_skipped: int = 3

    # Steps that no route is drawn over.
    max_speed_mps: float = 90.0
    max_haste: float = 3.0  # times the road's speed, as in Newson and Krumm
    haste_grace_s: float = 10.0
    max_gap_s: float = 600.0
    max_step_m: float = 15_000.0
    limit_slack: float = 1.2  # on the longest routed time that a step seems to allow
    max_limit_s: float = 4000.0


MODEL = Model()
