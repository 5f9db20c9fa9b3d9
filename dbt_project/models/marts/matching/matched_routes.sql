{{ config(
    refill_by='device',
    indexes=[{'columns': ['subject_id', 'device_id', 'trip_id']}],
    pre_hook='delete from wayfix.route_trees where network_version < wayfix._network_version() or network_version > wayfix._network_version()',
) }}

-- The matcher reads the roads once for a batch, so a batch is many trips of one region, in the order of their places.
with trips as (
    select
        subject,
        device,
        subject_id,
        device_id,
        kind,
        trip_id,
        time_zone,
        -- Key points take most of the memory, and lie 30 m apart or more.
        40 + n_fixes / 8 + least(n_fixes, length_m::bigint / 30) as weight,
        track,
        st_geohash(st_point(origin_lon, origin_lat), 7) as place
    from {{ ref('trips') }} as trips
    where {{ is_stale('trips') }} and exists (select 1 from {{ ref('road_edges') }})
),

batched as (
    select
        *,
        left(place, 3) as region,
        sum(weight) over (partition by left(place, 3) order by place, trip_id)::bigint / 200000 as batch
    from trips
),

batches as (
    select
        array_agg(trip_id) as trip_ids,
        array_agg(wayfix.pack(track)) as tracks
    from batched
    group by region, batch
)

-- The matcher reads {{ ref('road_links') }}.
select
    trips.subject,
    trips.device,
    trips.subject_id,
    trips.device_id,
    trips.kind,
    trips.trip_id,
    pieces.piece,
    pieces.profile,
    to_timestamp(pieces.started_s) as started_at,
    to_timestamp(pieces.ended_s) as ended_at,
    trips.time_zone,
    pieces.length_m,
    pieces.confidence,
    pieces.sigma_m,
    st_geomfromwkb(pieces.line, 4326) as geom,
    pieces.passages,
    pieces.road_ids::bigint[] as road_ids,
    pieces.snapped,
    pieces.logged
from batches
cross join lateral wayfix._matched_pieces(batches.tracks, 'auto', true) as pieces
inner join trips on batches.trip_ids[pieces.track] = trips.trip_id
