{{ config(refill_by='device', indexes=[{'columns': ['fix_id']}, {'columns': ['kept_fix_id']}]) }}

with overlapping as (
    select
        fixes.subject_id,
        fixes.device_id,
        fixes.fix_id,
        fixes.load_id,
        fixes.kind,
        fixes.fixed_at,
        fixes.accuracy_m,
        fixes.source,
        overlapped.sha256,
        -- Google's own precision, so that the same fix matches across formats.
        round(fixes.lon * 1e7) as lon_e7,
        round(fixes.lat * 1e7) as lat_e7,
        num_nulls(fixes.source, fixes.altitude_m, fixes.speed_mps, fixes.heading_deg, fixes.hdop) as n_blanks
    from {{ ref('stg_raw__fixes') }} as fixes
    inner join {{ ref('int_loads_overlapped') }} as overlapped
        on
            fixes.subject_id = overlapped.subject_id
            and fixes.device_id = overlapped.device_id
            and fixes.load_id = overlapped.load_id
            and fixes.fixed_at between overlapped.started_at and overlapped.ended_at
    where {{ is_stale('fixes') }}
),

-- Repeats within a file stay: the second in one file is the same observation as the second in another.
numbered as (
    select
        *,
        row_number() over (
            partition by device_id, fixed_at, kind, lon_e7, lat_e7, load_id order by accuracy_m, source, fix_id
        ) as repeat_number
    from overlapping
),

-- The fullest description is kept. The hash settles ties, so that the order of loading does not.
ranked as (
    select
        subject_id,
        device_id,
        fix_id,
        load_id,
        first_value(fix_id) over better as kept_fix_id,
        min(load_id) over better as outranked_by_load_id
    from numbered
    window better as (
        partition by device_id, fixed_at, kind, lon_e7, lat_e7, repeat_number
        order by accuracy_m is null, n_blanks, sha256
        rows between unbounded preceding and 1 preceding
    )
)

select * from ranked
where kept_fix_id is not null
