-- The default costs are round figures for a phone. Give your own to get more than a ranking of policies.

create or replace function wayfix._replay_energy(
    track bytea, threshold_m float8, max_speed_mps float8, network_error_m float8, costs float8[]
)
returns table (
    sensing text, uploading text, n_fixes integer, n_network_fixes integer, n_uploads integer, energy_j float8,
    mean_error_m float8, max_error_m float8, share_within_threshold float8
)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import energy
return wrapping.call(plpy, energy.replay_energy, track, threshold_m, max_speed_mps, network_error_m, *costs)
$$;

create or replace function wayfix.replay_energy(
    track public.geometry, threshold_m float8 default 100, max_speed_mps float8 default 15,
    network_error_m float8 default 50, gps_fix_j float8 default 2, gps_power_w float8 default 0.3,
    network_fix_j float8 default 0.5, accelerometer_w float8 default 0.005, upload_j float8 default 3
)
returns table (
    sensing text, uploading text, n_fixes integer, n_network_fixes integer, n_uploads integer, energy_j float8,
    mean_error_m float8, max_error_m float8, share_within_threshold float8
)
language sql immutable parallel safe
as $$
    select * from wayfix._replay_energy(
        wayfix._packed_line(track), threshold_m, max_speed_mps, network_error_m,
        array[gps_fix_j, gps_power_w, network_fix_j, accelerometer_w, upload_j]
    )
$$;

comment on function wayfix.replay_energy is
$$Takes a dense, timed track as the truth, and replays it under each pair of a sensing policy (continuous, duty_cycle,
sensor_management) and an upload policy (every_fix, distance, dead_reckoning). All aim to keep a server's idea of the
position within threshold_m. Errors are measured at the track's vertices and weighted by time.
Example:
select sensing, n_fixes, round(energy_j), round(max_error_m)
from wayfix.replay_energy(wayfix.resample_track('LINESTRING M (0 0 0, 0.01 0 1000)', 1001), max_speed_mps => 2)
where uploading = 'every_fix' and n_network_fixes = 0
Result:
continuous|1001|3305|0
duty_cycle|21|105|55$$;
