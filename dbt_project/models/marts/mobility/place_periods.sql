{{ config(refill_by='device') }}

with diaries as (
    select
        {{ device_columns('stays') }},
        array_agg(stays.place_id order by stays.started_at) as places,
        array_agg(stays.local_start order by stays.started_at) as local_starts,
        array_agg(stays.local_end order by stays.started_at) as local_ends
    from {{ ref('stays') }} as stays
    where stays.place_id is not null and {{ is_stale('stays') }}
    group by stays.subject, stays.device, stays.subject_id, stays.device_id
)

select
    {{ device_columns('diaries') }},
    periods.place as place_id,
    periods.label,
    periods.first_day,
    periods.last_day,
    periods.n_days
from diaries
cross join lateral wayfix.label_places(
    diaries.places, diaries.local_starts, diaries.local_ends,
    night_hours => {{ setting('night_hours') }}, work_hours => {{ setting('work_hours') }},
    workdays => {{ setting('workdays') }}
) as periods
