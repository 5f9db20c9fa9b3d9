{{ config(versioned_by='content', indexes=[{'columns': ['device_id', 'started_at']}]) }}

with devices as (
    select * from {{ ref('stg_raw__devices') }}
),

entries as (
    select
        subject_id,
        device_id,
        is_reference,
        experiment,
        started_at,
        ended_at,
        environment,
        transport,
        weather,
        traffic,
        lon as surveyed_lon,
        lat as surveyed_lat,
        reference,
        min(configuration collate "C") over (partition by lower(configuration)) as configuration
    from {{ logbook_entries_of_devices() }} as entries
),

listed_references as (
    select
        subject_id,
        experiment,
        array_agg(distinct device_id) as device_ids
    from entries
    where is_reference
    group by subject_id, experiment
),

subjects_references as (
    select
        subject_id,
        array_agg(device_id order by device_id) as device_ids,
        -- Changes with the references' data, so that the devices that rest on them are rebuilt.
        md5(string_agg(loads_fingerprint, ',' order by device_id)) as loads
    from {{ ref('int_devices_built') }}
    where is_reference
    group by subject_id
),

logged as (
    select
        entries.subject_id,
        entries.device_id,
        entries.started_at,
        entries.ended_at,
        entries.experiment,
        entries.configuration,
        entries.environment,
        entries.transport,
        entries.weather,
        entries.traffic,
        entries.surveyed_lon,
        entries.surveyed_lat,
        case
            when entries.reference is null
                then coalesce(listed_references.device_ids, subjects_references.device_ids, '{}')
            else array(
                select devices.device_id from devices
                where
                    devices.is_reference
                    and devices.subject_id = entries.subject_id
                    and lower(devices.device) = lower(entries.reference)
            )
        end as reference_device_ids,
        subjects_references.loads as reference_loads
    from entries
    left join listed_references
        on entries.subject_id = listed_references.subject_id and entries.experiment = listed_references.experiment
    left join subjects_references on entries.subject_id = subjects_references.subject_id
    where not entries.is_reference
),

-- Naming the subject says that its devices travelled together throughout. A logbook is the more exact statement.
named as (
    select
        devices.subject_id,
        devices.device_id,
        '-infinity'::timestamptz as started_at,
        'infinity'::timestamptz as ended_at,
        null::text as experiment,
        null::text as configuration,
        null::text as environment,
        null::text as transport,
        null::text as weather,
        null::text as traffic,
        null::float8 as surveyed_lon,
        null::float8 as surveyed_lat,
        subjects_references.device_ids as reference_device_ids,
        subjects_references.loads as reference_loads
    from devices
    inner join subjects_references on devices.subject_id = subjects_references.subject_id
    where
        not devices.is_reference
        and devices.subject <> 'default'
        and not exists (
            select 1 from entries
            where entries.device_id = devices.device_id
        )
)

select * from logged
union all
select * from named
