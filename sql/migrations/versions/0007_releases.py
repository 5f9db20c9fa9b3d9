"""Release policies, and the homes that cloaks are drawn around."""

from alembic import op

revision = "0007"
down_revision = "0006"

POLICY_COLUMNS = [
    ("policy", "text primary key", "Its name. Pseudonyms differ from one name to another."),
    ("cloak_m", "float8 check (cloak_m between 400 and 100000)", "Radius of the cloak over each home, in metres."),
    ("n_mix_zones", "integer check (n_mix_zones > 0)", "Mix zones, laid where subjects most often meet."),
    ("gaussian_m", "float8 check (gaussian_m between 1 and 100000)", "Standard deviation of noise, in metres."),
    ("laplace_m", "float8 check (laplace_m between 1 and 100000)", "Mean shift by planar Laplace noise, in metres."),
    ("grid_m", "float8 check (grid_m between 1 and 100000)", "Spacing of the grid, in metres."),
    ("interval_s", "integer check (interval_s between 1 and 31622400)", "Seconds that times are rounded down to."),
    ("k", "integer check (k between 2 and 1000000)", "Fewest subjects that share each released position and hour."),
    ("pseudonym_s", "integer check (pseudonym_s > 0)", "Seconds after which every pseudonym changes."),
    (
        "max_found_share",
        "float8 not null default 0.05 check (max_found_share between 0 and 1)",
        "A release is refused if the audit finds the homes of a larger share of the devices.",
    ),
]


def upgrade() -> None:
    columns = ", ".join(f"{name} {definition}" for name, definition, _ in POLICY_COLUMNS)
    op.execute(f"create table wayfix.release_policies ({columns})")
    for name, _, comment in POLICY_COLUMNS:
        op.execute(f"comment on column wayfix.release_policies.{name} is '{comment}'")
    op.execute("""
        comment on table wayfix.release_policies is
            'Named sets of defences, which act in the order of the columns. NULL leaves one out.';
        insert into wayfix.release_policies (policy, cloak_m, grid_m, interval_s, k, pseudonym_s, max_found_share)
        values
            ('pseudonymous', null, null, null, null, null, 1),
            ('research', 1000, 250, 60, null, null, 0.05),
            ('public', 1000, null, 3600, 5, 3600, 0.02);

        create table vault.cloak_anchors (
            subject_id integer not null references raw.subjects on delete cascade,
            lon float8 not null,
            lat float8 not null,
            primary key (subject_id, lon, lat)
        );
        comment on table vault.cloak_anchors is
            'Each home as it was first cloaked in a release. Kept, because a cloak that moved would point to the home.';
    """)
