import gzip

import pytest

FIXES = "device,time,lat,lon\nphone,2024-05-01T10:00:00Z,52.1,4.3\nÜ\\.,2024-05-01T10:01:00Z,52.2,4.4\n"

TABLES = """
    select oid::regclass::text from pg_class
    where relkind = 'r' and relnamespace::regnamespace::text !~ '^(pg_|information_schema)' order by 1
"""


def contents(case):
    return {
        table: case.rows(f"select whole::text from {table} as whole order by 1")
        for (table,) in case.rows(TABLES)
        if table != "spatial_ref_sys"
    }


@pytest.fixture(scope="module")
def backup(new_case):
    with new_case() as case:
        case.run("load", case.write("fixes.csv", FIXES))
        case.run("build", "--select", "+tracks")
        case.connection.execute(f"""
            create view public.mine as select device from analytics.tracks;
            set role {case.value("select wayfix.role_name('analyst')")};
            create table sandbox.notes (note_id serial, note text);
            insert into sandbox.notes (note) values ('SET transaction_timeout = 0;');
            create function sandbox.whoami() returns text language sql security definer return current_user;
            reset role
        """)
        path = case.workspace.home / "case.backup"
        case.run("backup", path)
        return path, contents(case)


def test_all_comes_back(backup, case):
    path, before = backup
    case.run("restore", path)
    assert len(before["raw.fixes"]) == 2
    assert contents(case) == before
    assert case.rows("select * from public.mine order by 1") == [("phone",), ("Ü\\.",)]
    assert case.rows("select * from wayfix.outdated_relations()") == []
    assert case.value("select sandbox.whoami() = wayfix.role_name('analyst')")
    assert case.value("select has_table_privilege(wayfix.role_name('analyst'), 'analytics.tracks', 'select')")
    assert not case.value("select has_schema_privilege(wayfix.role_name('analyst'), 'vault', 'usage')")
    case.run("load", case.write("more.csv", FIXES.replace("05-01", "05-02")))
    assert case.rows("select load_id from raw.loads order by 1") == [(1,), (2,)]


def test_a_backup_is_private(backup):
    assert backup[0].stat().st_mode & 0o077 == 0


def test_a_workspace_with_evidence_is_not_overwritten(backup, case):
    case.run("load", case.write("fixes.csv", FIXES.replace("phone", "other")))
    before = contents(case)
    assert "not empty" in case.attempt("restore", backup[0]).stderr
    assert contents(case) == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "damaged or cut off"),
        (lambda data: data[:-8] + bytes(8), "damaged or cut off"),
        (lambda data: b"time,lat,lon\n", "not a wayfix backup"),
        (lambda data: gzip.compress(b"-- wayfix backup of revision 9999\n"), "newer wayfix"),
        (lambda data: data + gzip.compress(b"select 1 / 0;\n" * 100_000), "division by zero"),
    ],
)
def test_a_damaged_backup_changes_nothing(backup, case, tmp_path, damage, message):
    (tmp_path / "damaged").write_bytes(damage(backup[0].read_bytes()))
    before = contents(case)
    result = case.attempt("restore", tmp_path / "damaged")
    assert result.exit_code == 1
    assert message in result.stderr
    assert contents(case) == before


def test_a_backup_replaces_neither_evidence_nor_a_good_backup_with_an_empty_one(backup, case):
    saved = backup[0].read_bytes()
    assert "workspace is empty" in case.attempt("backup", backup[0]).stderr
    assert backup[0].read_bytes() == saved
    evidence = case.write("fixes.csv", FIXES)
    case.run("load", evidence)
    assert "is no wayfix backup" in case.attempt("backup", evidence).stderr
    assert evidence.read_text() == FIXES
