"""The searches that weigh the matcher's moves, against pgRouting, which gives the routes that are stored."""

import numpy as np
import pytest
import shapely
from pyproj import Geod
from pytest import approx

from wayfix_udfs.matching import reach
from wayfix_udfs.matching.model import MODEL
from wayfix_udfs.matching.network import LINK_RECORD, unpack_network

N_VERTICES, N_LINKS = 60, 150
PAIRS = f"""
    select source, target from generate_series(0, {N_VERTICES - 1}) as source,
        generate_series(0, {N_VERTICES - 1}) as target
"""


@pytest.mark.parametrize("seed", range(5))
def test_costs_and_lengths_are_those_of_pgrouting(db, monkeypatch, seed):
    """One-way links, some parallel and some loops, with whole seconds so that many routes tie but for the nudge."""
    rng = np.random.default_rng(seed)
    corners = rng.uniform((5, 52), (5.02, 52.02), (N_VERTICES, 2))
    tails, heads = np.arange(N_LINKS) % N_VERTICES, rng.integers(0, N_VERTICES, N_LINKS)
    lines = shapely.linestrings(np.stack([corners[tails], corners[tails] + 1e-4, corners[heads]], axis=1))
    db.connection.execute(
        """
        create temporary table links as
        select id - 1 as id, source, target, wayfix._nudged(time_s, id::integer) as cost, length_m
        from unnest(%s::bigint[], %s::bigint[], %s::float8[], %s::float8[])
            with ordinality as listed (source, target, time_s, length_m, id)
        """,
        [
            tails.tolist(),
            heads.tolist(),
            rng.integers(0, 4, N_LINKS).tolist(),
            [Geod(ellps="WGS84").geometry_length(line) for line in lines],
        ],
    )
    records = [(n, 2 * n, n, *link, False, 3) for n, *link, _ in db.rows("select * from links order by id")]
    network = unpack_network(np.array(records, LINK_RECORD).tobytes(), b"".join(shapely.to_wkb(lines)))

    costs_s, lengths_m = np.full((N_VERTICES, N_VERTICES), np.inf), np.zeros((N_VERTICES, N_VERTICES))
    np.fill_diagonal(costs_s, 0)
    for source, target, cost_s in db.rows("select * from wayfix._shortest_costs('table links', %s)", PAIRS):
        costs_s[source, target] = cost_s
    for source, target, length_m in db.rows(
        """
        select paths.source, paths.target, sum(length_m)
        from wayfix._shortest_paths('table links', %s) as paths join links on link_id = id group by 1, 2
        """,
        PAIRS,
    ):
        lengths_m[source, target] = length_m

    monkeypatch.setattr(reach, "_VERTICES_PER_CALL", 500)
    source, target = np.divmod(np.arange(N_VERTICES**2), N_VERTICES)
    limit_s = rng.uniform(0, 15, len(source))
    found = reach.measure_reaches(reach.Pairs(source, target, limit_s), network, MODEL)
    is_in_time = costs_s.ravel() <= limit_s
    assert 0.2 < is_in_time.mean() < 0.8
    assert found.cost_s == approx(np.where(is_in_time, costs_s.ravel(), np.inf), rel=0, abs=1e-12)
    assert found.length_m[is_in_time] == approx(lengths_m.ravel()[is_in_time], abs=0.01)
