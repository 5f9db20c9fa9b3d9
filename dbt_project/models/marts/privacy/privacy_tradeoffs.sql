select assessed.*
from {{ ref('int_defences_swept') }} as swept
cross join lateral jsonb_to_recordset(swept.parameters) as assessed (
    defence text, strength float8, unit text, finder text, median_error_m float8, found_share float8,
    right_address_share float8, singled_out_share float8, linked_share float8, fixes_kept_share float8,
    trip_length_error float8, flows_kept_share float8, places_kept_share float8, n_subjects integer,
    n_devices integer, n_known_homes integer
)
