"""fastmob's home finder on the drivers' fixes, given local time. Arguments: the files of fixes and of true homes."""

import json
import sys
from timeit import repeat

import polars as pl
from fastmob.measures.individual.home_location import home_location

METRES_PER_DEGREE = 111_200

fixes = pl.read_csv(sys.argv[1], try_parse_dates=True).select(
    uid="subject",
    datetime=pl.col("time").dt.convert_time_zone("Europe/Vienna").dt.replace_time_zone(None),
    lat="lat",
    lng="lon",
)
guesses = home_location(fixes)
seconds = min(repeat(lambda: home_location(fixes), number=1, repeat=4))

east = (pl.col("lng") - pl.col("home_lon")) * pl.col("lat").radians().cos()
error_m = METRES_PER_DEGREE * (east**2 + (pl.col("lat") - pl.col("home_lat")) ** 2).sqrt()
scored = guesses.join(pl.read_csv(sys.argv[2]), left_on="uid", right_on="subject")
print(json.dumps({"seconds": seconds, "median_error_m": scored.select(error_m.median()).item()}))
