"""Matching and routing on small maps whose right answer can be seen."""

from datetime import UTC, datetime

import psycopg
import pytest
from pytest import approx

from tests.scenarios.grids import Grid, load_grids

# The five traps of Krumm's talk. In each, some fix is nearest to a road that was not driven.
CROSS_STREET = Grid(
    """
                    c

                    3

    a 1      2      b      4      5 d

                    e
    """,
    "abd cbe",
)
OVERPASS = Grid(
    """
                    c             f

                    3
    a 1      2             4      5  b    6 d

                    e
    """,
    "abd ec cfb",
)
OPPOSITE_CARRIAGEWAY = Grid(
    """
    d                3      4             c
              2
    a  1                           5      b
    """,
    ">ab >cd bc da",
)
SPUR = Grid(
    """
                      c
                      3

    a  1      2       b       4      5  d
    """,
    "abd bc",
)
CLOVERLEAF = Grid(
    """
                        n
                        7

                                  k
                          6
    a 1       2      3    e              b
                                 g
                        q        4
                          5
                           i   h

                        s
    """,
    ">aeb >sqn >eghiq >nk >kb",
)
BLOCK = Grid(
    """
                  e                   f






    a 1    2    3 b 4    5    6    7  c 8    9  d
    """,
    "abcd befc",
)
STRAIGHT = Grid(
    """
                        0




















    a 1    2    3  4 5    6    7    8    9  b
    """,
    "ab",
)
LONG = Grid("a 1         2         3         4" + " " * 150 + "5         6         7         8 b", "ab")
WASHED_OUT = Grid(
    "a 0         1         2         3 b       4         5       c 6         7         8         9 d", "ab cd"
)
SIDE_BY_SIDE = Grid(
    """
    a 1    2   c                                    d   6    7 b



               e       3        4         5         f
    """,
    "acdb cefd",
)
ONE_WAY = Grid(
    """
    a  1                          2  b



    d                                c
    """,
    ">ba bcda",
    {"ba": {"oneway:bicycle": "no"}},
)
NO_LEFT_TURN = Grid(
    """
                  n
                  4


                  3
    a  1      2   b         c


                  s         d
    """,
    "ab >bc >cds >sb bn",
    restrictions=("no_left_turn ab b bn",),
)
ONLY_STRAIGHT_ON = Grid(NO_LEFT_TURN.picture, NO_LEFT_TURN.roads, restrictions=("only_straight_on ab b bc",))
NO_U_TURN = Grid(
    """
    f  2          e              d

    a  1          b              c
                  3
                  s
    """,
    ">ab >bc >cd >de >ef be sb",
    restrictions=("no_u_turn ab be ef",),
)
BRIDGE = Grid(
    """
             c
             2

    a  1         b

             d
    """,
    "ab cd",
    is_plain=True,
)
CROSSROADS = Grid(BRIDGE.picture.replace("a  1         b", "a  1     x   b"), "axb cxd", is_plain=True)
BYPASS = Grid(
    """
         e                                       f

    a 1  b                                       c  2 d
    """,
    "ab bc cd befc",
    {"bc": {"maxspeed": "20"}, "befc": {"maxspeed": "72"}, "ab": {"maxspeed": "36"}, "cd": {"maxspeed": "36"}},
)
PARK = Grid(
    """
    a 1  b                        c
             2
                3
                    4
                       5
                           6
                                  d   7  e
    """,
    "abcde bd",
    {"bd": {"highway": "footway"}},
)
DATE_LINE = Grid(CROSS_STREET.picture, "abd cbe", origin=(179.9975, -16.8))
ARCTIC = Grid(CROSS_STREET.picture, "abd cbe", origin=(15.6, 82.5), is_plain=True)


@pytest.fixture(scope="module")
def roads(new_case):
    with new_case() as case:
        load_grids(case, [each for each in globals().values() if isinstance(each, Grid)])
        case.run("build", "--select", "+road_links", "+int_driving_times_summed", "+int_edges_driven")
        yield case


def matched(roads, grid, *track, profile="car", **options):
    query = "select *, st_asbinary(geom) as wkb from wayfix.match_track(%s::geometry, %s)"
    return roads.rows(query, grid.track(*track, **options), profile)


def spelt(roads, grid, *track, **options):
    return [grid.spell(piece.wkb) for piece in matched(roads, grid, *track, **options)]


def route(roads, grid, origin, destination, method="fastest", profile="car"):
    query = "select *, st_asbinary(geom) as wkb from wayfix.route(%s::geometry, %s::geometry, %s, profile => %s)"
    rows = roads.rows(query, grid.point(origin), grid.point(destination), method, profile)
    return rows[0] if rows else None


@pytest.mark.parametrize(
    ("grid", "fixes", "expected"),
    [
        pytest.param(CROSS_STREET, "12345", "b", id="cross street"),
        pytest.param(OVERPASS, "123456", "b", id="overpass"),
        pytest.param(OPPOSITE_CARRIAGEWAY, "12345", "", id="opposite carriageway"),
        pytest.param(SPUR, "12345", "b", id="spur"),
        pytest.param(CLOVERLEAF, "1234567", "eghiq", id="interchange"),
        pytest.param(DATE_LINE, "12345", "b", id="antimeridian"),
        pytest.param(ARCTIC, "12345", "b", id="far north"),
    ],
)
def test_traps_catch_the_nearest_road_and_not_the_matcher(roads, grid, fixes, expected):
    (piece,) = matched(roads, grid, fixes, 6)
    assert grid.spell(piece.wkb) == expected
    assert piece.fix_numbers == list(range(1, len(fixes) + 1))
    nearest = roads.rows("select road_id from wayfix.snap_to_nearest_road(%s::geometry)", grid.track(fixes, 6))
    baseline = [road_id for (road_id,), before in zip(nearest, [None, *nearest], strict=False) if (road_id,) != before]
    assert baseline != piece.road_ids


def test_a_piece_has_its_length_direction_and_times(roads):
    (piece,) = matched(roads, BYPASS, "21", 50)
    names = roads.rows(
        "select name from raw.roads, array_position(%s::bigint[], road_id) as place where place > 0 order by place",
        piece.road_ids,
    )
    assert ([name for (name,) in names], piece.is_forward) == (["cd", "befc", "ab"], [False] * 3)
    assert piece.length_m == approx(30 + 440 + 30, abs=0.1)
    # The router needs 3, 22 and 3 seconds, so 50 are shared out in that proportion.
    assert [at.timestamp() for at in piece.entered_at] == approx([0, 50 * 3 / 28, 50 * 25 / 28], abs=0.05)
    assert (piece.started_at, piece.ended_at.timestamp()) == (datetime(1970, 1, 1, tzinfo=UTC), 50)


@pytest.mark.parametrize("jam_s", [25, 60, 240])
def test_a_jam_invents_no_detour(roads, jam_s):
    """The way round the block takes 25 s, and fits the first of these exactly."""
    assert spelt(roads, BLOCK, "12389", [0, 4, 8, 8 + jam_s, 12 + jam_s]) == ["bc"]


@pytest.mark.parametrize(
    ("fixes", "radius_m"), [("123" + "45" * 40 + "6789", 5), ("123434346789", 16)], ids=["standing", "backward jitter"]
)
def test_scatter_adds_no_length(roads, fixes, radius_m):
    (piece,) = matched(roads, STRAIGHT, fixes, 4, radii_m=[radius_m] * len(fixes))
    assert (piece.length_m, piece.is_forward) == (approx(350, abs=0.1), [True])


def test_a_real_u_turn_is_kept(roads):
    (piece,) = matched(roads, STRAIGHT, "1236787632", 5)
    assert (piece.length_m, piece.is_forward) == (approx(300 + 250, abs=0.1), [True, False])


def test_an_outlier_is_left_out(roads):
    (piece,) = matched(roads, STRAIGHT, "12306789", 4)
    assert (piece.length_m, piece.fix_numbers) == (approx(350, abs=0.1), [1, 2, 3, 5, 6, 7, 8])


def test_a_missing_road_breaks_the_route(roads):
    before, after = matched(roads, WASHED_OUT, "0123456789", 8)
    assert (before.length_m, after.length_m) == approx((300, 300), abs=0.1)
    assert (before.fix_numbers, after.fix_numbers) == ([1, 2, 3, 4], [7, 8, 9, 10])


@pytest.mark.parametrize("step_s", [1, 2000], ids=["too fast", "too long ago"])
def test_no_route_is_drawn_over_a_step_that_says_nothing(roads, step_s):
    seconds = [0, 8, 16, 24, *(24 + step_s + 8 * number for number in range(4))]
    assert [piece.length_m for piece in matched(roads, LONG, "12345678", seconds)] == approx([300, 300], abs=0.1)


@pytest.mark.parametrize(("radius_m", "expected"), [(5, "cefd"), (90, "cd")])
def test_a_wide_radius_counts_for_less(roads, radius_m, expected):
    assert spelt(roads, SIDE_BY_SIDE, "1234567", 8, radii_m=[5, 5, *[radius_m] * 3, 5, 5]) == [expected]


def test_confidence_falls_with_a_rival_road(roads):
    (clear,), (unclear,) = matched(roads, STRAIGHT, "1236789", 5), matched(roads, SPUR, "123", 6)
    assert 0 < unclear.confidence < clear.confidence <= 1
    assert clear.confidence > 0.95


@pytest.mark.parametrize(("seconds", "profile", "expected"), [(50, "foot", ["bd"]), (5, "car", [])])
def test_only_a_slow_track_may_take_the_footpath(roads, seconds, profile, expected):
    pieces = matched(roads, PARK, "1234567", seconds, profile="auto")
    assert [PARK.spell(piece.wkb) for piece in pieces if piece.matched_profile == "foot"] == expected
    assert all(piece.matched_profile == profile for piece in pieces)


@pytest.mark.parametrize(("profile", "expected"), [("car", "adcb"), ("bike", ""), ("foot", "")])
def test_one_way_streets_bind_whom_they_name(roads, profile, expected):
    assert ONE_WAY.spell(route(roads, ONE_WAY, "1", "2", profile=profile).wkb) == expected


@pytest.mark.parametrize("grid", [NO_LEFT_TURN, ONLY_STRAIGHT_ON], ids=["no", "only"])
def test_a_forbidden_turn_is_driven_round(roads, grid):
    assert grid.spell(route(roads, grid, "1", "4").wkb) == "bcdsb"
    assert grid.spell(route(roads, grid, "1", "4", profile="foot").wkb) == "b"
    assert spelt(roads, grid, "1234", [0, 6, 36, 40]) == ["bcdsb"]


def test_a_restriction_over_a_way_binds_only_those_who_came_that_way(roads):
    assert NO_U_TURN.spell(route(roads, NO_U_TURN, "1", "2").wkb) != "be"
    assert NO_U_TURN.spell(route(roads, NO_U_TURN, "3", "2").wkb) == "be"


def test_roads_join_only_where_they_share_a_point(roads):
    assert route(roads, CROSSROADS, "1", "2").length_m == approx(60 + 20, abs=0.1)
    query = "select * from wayfix.route(%s::geometry, %s::geometry, max_snap_m => 5)"
    assert roads.rows(query, BRIDGE.point("1"), BRIDGE.point("2")) == []


def test_roads_that_do_not_meet_have_no_route(roads):
    assert route(roads, WASHED_OUT, "1", "9") is None
    query = "select * from wayfix.driving_times(array[%s::geometry], array[%s::geometry])"
    assert roads.rows(query, WASHED_OUT.point("1"), WASHED_OUT.point("9")) == []


def test_shortest_and_fastest_differ(roads):
    shortest, fastest = (route(roads, BYPASS, "1", "2", method) for method in ("shortest", "fastest"))
    assert (BYPASS.spell(shortest.wkb), shortest.length_m, shortest.duration_s) == (
        "bc",
        approx(460, abs=0.1),
        approx(78, abs=0.1),
    )
    assert (BYPASS.spell(fastest.wkb), fastest.length_m, fastest.duration_s) == (
        "befc",
        approx(500, abs=0.1),
        approx(28, abs=0.1),
    )


def test_a_route_crosses_the_antimeridian(roads):
    assert route(roads, DATE_LINE, "1", "5").length_m == approx(280, abs=0.1)


def test_driving_times_are_a_matrix(roads):
    points = [BYPASS.point(name) for name in "12"]
    rows = roads.rows(
        "select * from wayfix.driving_times(%s::text[]::geometry[], %s::text[]::geometry[])", points[:1], points
    )
    assert rows == [(1, 1, 0), (1, 2, approx(28, abs=0.1))]


@pytest.mark.parametrize(
    "track", [None, "LINESTRING M EMPTY", "LINESTRING M (30 30 0, 30.001 30 9)", "LINESTRING M (5 52 0, 5 52 9)"]
)
def test_nothing_to_match_gives_no_rows(roads, track):
    assert roads.rows("select * from wayfix.match_track(%s::geometry)", track) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("match_track('LINESTRING (5 52, 5.1 52)')", "time for every fix"),
        ("match_track('LINESTRING M (5 52 9, 5.1 52 0)')", "time order"),
        ("match_track('LINESTRING M (155000 463000 0, 155100 463000 9)')", "degrees"),
        ("match_track('POINT (5 52)')", "LineString"),
        ("match_track('LINESTRING M (5 52 0, 5.1 52 9)', 'boat')", "boat"),
        ("snap_to_nearest_road('POINT (5 52)', 'boat')", "boat"),
        ("route('POINT (5 52)', 'POINT (5.1 52)', 'scenic')", "scenic"),
        ("route('POINT (5 52)', 'POINT (5.1 52)', 'fastest_at')", "departs_at"),
        ("route('POINT (5 52)', 'POINT (5.1 52)', 'personal', device => 'nobody')", "nobody"),
        ("route('POINT (155000 463000)', 'POINT (5.1 52)')", "degrees"),
    ],
)
def test_bad_arguments_are_named(roads, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        roads.rows(f"select * from wayfix.{call}")
