"""Pairing and truth, on tracks along the equator, where 0.0001 degrees of longitude are 11.132 m."""

import pytest

STEP_M = 11.131949


def track(case, name, points, header="time,lat,lon,accuracy_m,source"):
    """points are (seconds after 10:00, steps east, further cells)."""
    lines = [
        ",".join(
            [f"2024-05-01T10:{second // 60:02}:{second % 60:02}Z", "0", f"{10 + steps / 1e4:.7f}", *map(str, rest)]
        )
        for second, steps, *rest in points
    ]
    return case.write(f"{name}.csv", "\n".join([header, *lines]))


def load_phone(case, name, points, *options):
    case.run("load", track(case, name, points), "--device", name, *options)


def load_reference(case, name, points, *options):
    case.run("load", track(case, name, points, "time,lat,lon"), "--device", name, "--reference", *options)


@pytest.fixture(scope="module")
def built(new_case):
    with new_case() as case:
        load_reference(case, "anna-gps", [(0, 0), (10, 10), (40, 40)], "--subject", "anna")
        load_phone(
            case, "anna-phone", [(5, 6, 12, "gps"), (10, 12, 20, "wifi"), (20, 20, 5, "gps")], "--subject", "anna"
        )

        load_reference(case, "stranger-gps", [(100, 0), (110, 10)])
        load_phone(case, "stranger-phone", [(105, 9, 10, "gps")])
        load_phone(case, "logged-phone", [(104, 7, 50, "cell"), (109, 9, 50, "cell"), (200, 104, 50, "cell")])
        logbook = (
            "experiment,device,start,end,configuration,transport,lat,lon\n"
            "moving,Logged-Phone,2024-05-01T10:01:40Z,2024-05-01T10:01:49Z,2G,bike,,\n"
            "surveyed,logged-phone,2024-05-01T10:03:00Z,2024-05-01T10:04:00Z,2g,still,0,10.01\n"
        )
        case.run("load", case.write("logbook.csv", logbook))

        load_reference(case, "ben-sparse", [(300, 0), (310, 10), (320, 40)], "--subject", "ben")
        load_reference(case, "ben-dense", [(304, 5), (306, 7), (314, 14), (316, 16)], "--subject", "ben")
        load_phone(case, "ben-phone", [(305, 11, 99, "fused"), (315, 15, 99, "fused")], "--subject", "ben")
        case.run("build", "--select", "+marts.accuracy")
        yield case


def errors_in_steps(case, device):
    rows = case.rows("select * from analytics.fix_errors where device = %s order by fixed_at", device)
    return [(row.configuration, round(row.error_m / STEP_M, 4), row.is_hit) for row in rows]


def coverage(case, device):
    return dict(case.rows("select outcome, n_fixes from analytics.truth_coverage where device = %s", device))


def test_naming_the_subject_pairs_and_the_source_is_the_configuration(built):
    assert errors_in_steps(built, "anna-phone") == [("gps", 1, True), ("wifi", 2, False)]
    assert coverage(built, "anna-phone") == {"has_truth": 2, "reference_gap": 1}


def test_sharing_the_default_subject_pairs_nothing(built):
    assert coverage(built, "stranger-phone") == {"not_paired": 1}


def test_a_logbook_pairs_its_own_periods_and_may_give_the_position(built):
    assert errors_in_steps(built, "logged-phone") == [("2G", 3, True), ("2G", 4, True)]
    assert coverage(built, "logged-phone") == {"has_truth": 2, "outside_logbook": 1}


def test_the_denser_reference_is_used_unless_the_other_contradicts_it(built):
    assert errors_in_steps(built, "ben-phone") == [("fused", 5, True)]
    assert coverage(built, "ben-phone") == {"has_truth": 1, "references_disagree": 1}


def test_statistics_of_a_configuration(built):
    row = built.row("select * from analytics.accuracy_by_configuration where configuration = '2G'")
    assert (row.n_fixes, row.hit_rate, row.median_accuracy_m, row.hit_rate_low) == (2, 1, 50, None)
    assert [row.median_error_m, row.p68_error_m, row.p95_error_m, row.rms_error_m, row.radius_factor_95 * 50] == (
        pytest.approx([STEP_M * steps for steps in (3.5, 3.68, 3.95, 12.5**0.5, 4)])
    )


def test_durations(built):
    assert sorted(built.rows("select transport, duration_s from analytics.experiment_durations")) == [
        ("bike", 9),
        ("still", 60),
    ]


def test_the_gap_limit_is_settable_and_a_misspelt_setting_is_refused(built):
    assert "no setting is called max_gap" in built.attempt("build", "--vars", "{max_gap: 30}").stderr
    built.run("build", "--select", "+truth_coverage", "--vars", "{max_reference_gap_s: 30}")
    assert coverage(built, "anna-phone") == {"has_truth": 3}
    built.run("build", "--select", "+truth_coverage")
    assert coverage(built, "anna-phone") == {"has_truth": 2, "reference_gap": 1}
