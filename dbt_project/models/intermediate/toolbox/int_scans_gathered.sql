{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'fixed_at']}]) }}

-- Lists such as WiGLE's say where a transmitter was heard, and it stands nearest to where it was loudest.
with access_points as (
    select distinct on (transmitter)
        transmitter,
        lon,
        lat
    from {{ source('raw', 'access_points') }}
    order by transmitter asc, rssi_dbm desc nulls first, accuracy_m asc, lon asc, lat asc
),

observations as (
    select
        subject_id,
        device_id,
        observed_at,
        'cell' as signal,
        cell_key as transmitter,
        signal_dbm as rssi_dbm,
        cell_lon as lon,
        cell_lat as lat,
        case
            when is_serving and cell_lon is not null
                then jsonb_build_object(
                    'lon', cell_lon, 'lat', cell_lat, 'azimuth_deg', wayfix.wrap_deg(azimuth_deg), 'radio', radio,
                    -- Timing advance counts from the mast, which an estimated centre is not.
                    'timing_advance', case when is_estimated is not true then timing_advance end,
                    'range_m', case when range_m > 0 then range_m end,
                    'beamwidth_deg', case when beamwidth_deg between 1 and 360 then beamwidth_deg end
                )
        end as serving
    from {{ ref('cell_observations') }} as cells
    where {{ is_stale('cells') }} and observed_at is not null and (cell_key is not null or cell_lon is not null)
    union all
    select
        heard.subject_id,
        heard.device_id,
        heard.observed_at,
        'wifi' as signal,
        heard.transmitter,
        heard.rssi_dbm,
        access_points.lon,
        access_points.lat,
        null as serving
    from {{ ref('wifi_observations') }} as heard
    left join access_points on heard.transmitter = access_points.transmitter
    where {{ is_stale('heard') }}
),

ordered as (
    select * from (
        select
            subject_id,
            device_id,
            observed_at,
            signal,
            transmitter,
            case when rssi_dbm between -160 and 0 then rssi_dbm end as rssi_dbm,
            lon,
            lat,
            serving
        from observations
    ) as plausible
    order by
        subject_id asc, device_id asc, observed_at asc, signal asc,
        rssi_dbm desc nulls last, lon asc, lat asc, serving asc
)

select
    subject_id,
    device_id,
    hashtextextended(concat_ws(' ', device_id, signal, extract(epoch from observed_at)), 0) as scan_id,
    observed_at as fixed_at,
    signal,
    jsonb_object_agg(transmitter, rssi_dbm) filter (where transmitter is not null and rssi_dbm is not null) as scan,
    array_agg(lon) filter (where lon is not null) as lons,
    array_agg(lat) filter (where lon is not null) as lats,
    array_agg(rssi_dbm) filter (where lon is not null) as rssi_dbm,
    (array_agg(serving) filter (where serving is not null))[1] as serving
from ordered
group by subject_id, device_id, observed_at, signal
