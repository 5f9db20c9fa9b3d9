select
    one.finder,
    other.finder as other_finder,
    count(*) as n_devices,
    percentile_cont(0.5) within group (order by apart.metres) as median_distance_m,
    avg((apart.metres <= 100)::integer)::float8 as agreeing_share
from {{ ref('int_homes_guessed') }} as one
inner join {{ ref('int_homes_guessed') }} as other on one.device_id = other.device_id and one.finder < other.finder
cross join lateral wayfix.distance_m(one.lon, one.lat, other.lon, other.lat) as apart (metres)
group by one.finder, other.finder
