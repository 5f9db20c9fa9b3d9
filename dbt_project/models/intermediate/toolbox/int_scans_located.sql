{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'scan_id']}]) }}

-- A scan gets its truth as a fix does: it is one whose position is yet to be computed.
{% set fixes %}
    (
        select
            subject_id,
            device_id,
            scan_id as fix_id,
            fixed_at,
            null::float8 as lon,
            null::float8 as lat,
            null::float8 as accuracy_m,
            signal as source,
            'measured' as kind,
            true as is_usable
        from {{ ref('int_scans_gathered') }}
    )
{% endset %}

{% set days %}
    (
        select
            device_id,
            'measured' as kind,
            min(fixed_at) as started_at,
            max(fixed_at) as ended_at
        from {{ ref('int_scans_gathered') }} as scans
        where {{ is_stale('scans') }}
        group by device_id, date_bin('1 day', fixed_at, 'epoch')
    )
{% endset %}

select
    subject_id,
    device_id,
    fix_id as scan_id,
    true_lon,
    true_lat,
    experiment,
    configuration,
    {{ logbook_factors() | join(', ') }}
from ({{ located(fixes, days) }}) as scans
where reason is null
