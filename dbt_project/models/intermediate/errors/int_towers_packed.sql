{{ config(versioned_by='content') }}

-- The sectors and radios of one mast count as one site.
with sites as (
    select
        lon,
        lat,
        unnest(range_agg(tstzrange(coalesce(valid_from, '-infinity'), coalesce(valid_to, 'infinity'), '[]'))) as service
    from {{ source('raw', 'cell_towers') }}
    where (valid_from > valid_to) is not true
    group by lon, lat
)

select
    count(*) as n_sites,
    string_agg(
        float8send(lon) || float8send(lat)
        || float8send(date_part('epoch', lower(service))) || float8send(date_part('epoch', upper(service))),
        '' order by lon, lat, service
    ) as towers
from sites
