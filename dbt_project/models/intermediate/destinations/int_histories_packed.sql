{{ config(refill_by='device', indexes=[{'columns': ['device_id']}]) }}

with devices as (
    select distinct on (tracks.device_id)
        {{ device_columns('tracks') }},
        tracks.kind,
        tracks.is_reference
    from {{ ref('tracks') }} as tracks
    where {{ is_stale('tracks') }}
    order by tracks.device_id, tracks.kind <> {{ setting('preferred_kind') }}
)

select
    {{ device_columns('devices') }},
    devices.kind,
    devices.is_reference,
    {{ episode_limits() }} as limits,
    {{ setting('place_radius_m') }}::float8 as place_radius_m,
    travelled.n_trips,
    stayed.n_stays,
    travelled.trip_ids,
    travelled.is_backtested,
    packed.trips,
    packed.stages,
    packed.stays,
    packed.entered_cells
from devices
cross join
    lateral (
        select
            count(*)::integer as n_trips,
            array_agg(trip_id order by started_at) as trip_ids,
            array_agg(is_backtested order by started_at) as is_backtested,
            string_agg(record, '' order by started_at) as records
        from (
            select
                trips.trip_id,
                trips.started_at,
                trips.length_m >= {{ setting('backtest_min_length_m') }}
                and trips.n_fixes >= {{ setting('backtest_min_fixes') }} as is_backtested,
                wayfix._trip_record(
                    wayfix.pack(trips.track), wayfix._utc_offset_s(trips.time_zone, trips.started_at),
                    array[trips.origin_lon, trips.origin_lat], array[trips.destination_lon, trips.destination_lat]
                ) as record
            from {{ ref('trips') }} as trips
            where trips.subject_id = devices.subject_id and trips.device_id = devices.device_id
            offset 0
        ) as recorded
    ) as travelled
cross join
    lateral (
        select
            count(*)::integer as n_stays,
            array_agg(
                array[
                    date_part('epoch', stays.started_at), date_part('epoch', stays.ended_at),
                    wayfix._utc_offset_s(stays.time_zone, stays.started_at), stays.lon, stays.lat,
                    coalesce(st_x(exits.fix), stays.lon), coalesce(st_y(exits.fix), stays.lat)
                ]
                order by stays.started_at
            ) as stay_rows
        from {{ ref('stays') }} as stays
        left join lateral (
            select st_geometryn(st_locatealong(days.track, date_part('epoch', stays.ended_at)), 1) as fix
            from {{ ref('tracks') }} as days
            where
                days.subject_id = stays.subject_id and days.device_id = stays.device_id and days.kind = stays.kind
                and days.day = (stays.ended_at at time zone 'UTC')::date
            offset 0
        ) as exits on true
        where stays.subject_id = devices.subject_id and stays.device_id = devices.device_id
    ) as stayed
cross join lateral wayfix._pack_history(travelled.records, stayed.stay_rows, {{ setting('place_radius_m') }}) as packed
