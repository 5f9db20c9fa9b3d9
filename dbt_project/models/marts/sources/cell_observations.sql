{{ config(materialized='kept_view', refill_by='device') }}

with observations as (
    {{ device_evidence(
        'cell_observations', 'observed_at',
        same=['cell_key', 'unit', 'is_serving', 'signal_dbm', 'event', 'lon', 'lat'],
        columns=['radio', 'mcc', 'mnc', 'area', 'cell', 'timing_advance', 'azimuth_deg', 'flags']
    ) }}
)

select
    observations.subject,
    observations.device,
    observations.observed_at,
    observations.event,
    observations.is_serving,
    observations.cell_key,
    coalesce(observations.radio, tower.radio) as radio,
    observations.mcc,
    observations.mnc,
    observations.area,
    observations.cell,
    observations.unit,
    observations.signal_dbm,
    observations.timing_advance,
    coalesce(observations.lon, tower.lon) as cell_lon,
    coalesce(observations.lat, tower.lat) as cell_lat,
    coalesce(observations.azimuth_deg, tower.azimuth_deg) as azimuth_deg,
    tower.beamwidth_deg,
    tower.range_m,
    case when observations.lon is not null then 'record' else tower.tower_match end as tower_match,
    tower.is_estimated,
    tower.n_tower_positions,
    tower.tower_age,
    tower.load_id as tower_load_id,
    tower.record_number as tower_record_number,
    observations.flags,
    observations.subject_id,
    observations.device_id,
    observations.load_id,
    observations.record_number,
    observations.load_ids
from observations
left join lateral (
    with possible as (
        select
            towers.*,
            rank() over (
                order by towers.match_rank, coalesce(towers.radio <> observations.radio, false)
            ) as match_order,
            case
                when observations.observed_at > towers.last_seen_at then observations.observed_at - towers.last_seen_at
                when observations.observed_at < towers.first_seen_at
                    then towers.first_seen_at - observations.observed_at
                when observations.observed_at <= towers.last_seen_at then interval '0'
            end as tower_age
        from {{ ref('int_cells_looked_up') }} as towers
        where
            towers.observed_key = observations.cell_key
            and (towers.valid_from is null or towers.valid_from <= observations.observed_at)
            and (towers.valid_to is null or towers.valid_to > observations.observed_at)
            -- Lists mislabel radios, which a whole identity outweighs and a partial one does not.
            and (towers.match_rank = 1 or coalesce(towers.radio = observations.radio, true))
            -- A record that places its cell borrows a sector only from the same spot.
            and coalesce(abs(towers.lon - observations.lon) + abs(towers.lat - observations.lat) < 1e-4, true)
    ),

    rivals as (
        select
            count(distinct cell_key) as n_cells,
            count(distinct array[lon, lat, azimuth_deg])::integer as n_tower_positions
        from possible
        where match_order = 1
    )

    select
        possible.*,
        rivals.n_tower_positions
    from possible
    cross join rivals
    where possible.match_order = 1 and rivals.n_cells = 1
    order by
        possible.is_estimated is true asc, possible.valid_from desc nulls last, possible.tower_age asc,
        possible.last_seen_at desc nulls last, possible.lon asc, possible.lat asc, possible.azimuth_deg asc,
        possible.load_id asc, possible.record_number asc
    limit 1
) as tower on true
