create or replace function wayfix.rate_interval(
    hits bigint[], totals bigint[], level float8 default 0.95, out low float8, out high float8
)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import rates, wrapping
return wrapping.call(plpy, rates.rate_interval, hits, totals, level)
$$;

comment on function wayfix.rate_interval is
'Confidence interval of sum(hits) / sum(totals), where each element is one group of correlated trials, such as an '
'experiment. Wilson''s interval, with Student''s t, at the effective sample size from a jackknife over the groups. '
'NULL with fewer than two groups.';

create or replace function wayfix._clock_offset(
    track bytea, reference_parts bytea[], max_gap_s float8,
    out verdict text, out offset_s float8, out n_fixes integer, out median_error_m float8,
    out median_corrected_error_m float8
)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import clock, wrapping
return wrapping.call(plpy, clock.clock_offset, track, reference_parts, max_gap_s)
$$;

create or replace function wayfix.clock_offset(
    track public.geometry, reference_parts public.geometry[], max_gap_s float8 default 15,
    out verdict text, out offset_s float8, out n_fixes integer, out median_error_m float8,
    out median_corrected_error_m float8
)
language sql immutable strict parallel safe
as $$
    select * from wayfix._clock_offset(wayfix.pack(track), wayfix.pack_parts(reference_parts), max_gap_s)
$$;

comment on function wayfix.clock_offset is
'Seconds by which the times of a track are later than those of a reference, given as consecutive parts. Tracks have '
'Unix seconds as M. Searches 15 minutes around zero and around each time zone. The verdict is in_step, offset (over '
'2 s, and it explains much of the error) or inconclusive (too little movement, or too much error, to tell).';

create or replace function wayfix._summary(packed bytea)
returns jsonb
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import summaries
return summaries.summary(packed)
$$;
