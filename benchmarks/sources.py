"""Tower lists, call records, logcat and export, on simulated files. There is no peer for these."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks.harness import Bench


def _written(path: Path, header: str, lines: Iterable[str]) -> Path:
    with path.open("w") as file:
        file.write(header)
        file.writelines(lines)
    return path


def _cell(number: int) -> str:
    return f"204,4,{1 + number // 500},{100_000 + number}"


def _log_line(number: int) -> str:
    """One line in twenty lists a cell."""
    cell = (
        f"[UNSL]< UNSOL_CELL_INFO_LIST [CellInfoLte:{{mRegistered=YES mTimeStamp={number}ns CellIdentityLte:{{"
        f" mCi={100_000 + number % 999} mPci=7 mTac=1 mMcc=204 mMnc=04}} CellSignalStrengthLte: rsrp=-95 ta=4}}]"
    )
    message = "[0001]> RIL_REQUEST_GET_ACTIVITY_INFO [PHONE0]" if number % 20 else cell
    return (
        f"2024-03-14 09:{number // 60_000 % 60:02}:{number // 1000 % 60:02}.000 +0100  1102  1158 D RILJ: {message}\n"
    )


def run(bench: Bench) -> None:
    n_rows = bench.sized(1_000_000)
    towers = (f"LTE,{_cell(n)},{4 + n % 997 / 1e3:.6f},{52 + n % 991 / 1e3:.6f},900\n" for n in range(n_rows))
    calls = (f"phone{n % 10},{1_700_000_000 + n},{_cell(n * 7 % 5000)}\n" for n in range(n_rows))
    files = {
        "towers": _written(bench.scratch / "towers.csv", "radio,mcc,net,area,cell,lon,lat,range\n", towers),
        "call records": _written(bench.scratch / "calls.csv", "device,time,mcc,mnc,area,cell\n", calls),
        "lines of logcat": _written(bench.scratch / "radio.txt", "", map(_log_line, range(n_rows))),
    }
    columns = "device, observed_at, cell_lon, cell_lat, range_m as accuracy_m"
    query = f"select {columns} from analytics.cell_observations limit {n_rows}"
    with bench.workspace() as workspace:
        for name, path in files.items():
            bench.record(f"Load {n_rows:,} {name}", f"{bench.wayfix(workspace, 'load', path):.1f} s")
        seconds = bench.wayfix(workspace, "build", "--select", "+cell_observations")
        bench.record("Build cell_observations", f"{seconds:.1f} s")
        seconds = bench.wayfix(workspace, "sql", f"create table public.placed as {query}")
        bench.record(f"Place {n_rows:,} records at their towers", f"{seconds:.1f} s")
        for ending, count in (("csv", n_rows), ("parquet", n_rows), ("geojson", n_rows), ("kml", n_rows // 10)):
            output = bench.scratch / f"placed.{ending}"
            seconds = bench.wayfix(workspace, "export", f"select * from public.placed limit {count}", "-o", output)
            bench.record(f"Export {count:,} rows as {ending}", f"{seconds:.1f} s")
