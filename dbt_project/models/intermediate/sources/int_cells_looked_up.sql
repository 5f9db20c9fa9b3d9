{{ config(versioned_by='content', indexes=[{'columns': ['observed_key']}]) }}

with observed as (
    select distinct
        cell_key,
        area,
        cell,
        case when mnc is not null then mcc end as mcc,
        case when mcc is not null then mnc end as mnc
    from {{ source('raw', 'cell_observations') }}
    where cell_key is not null and exists (select 1 from {{ source('raw', 'cell_towers') }})
),

candidates as (
    {% for tower_match, condition in [
        ('identity', 'towers.cell_key = observed.cell_key'),
        ('without_network', '(towers.area, towers.cell) = (observed.area, observed.cell)
            and (towers.mcc + towers.mnc is null) <> (observed.mcc is null)'),
        ('without_area', '(towers.mcc, towers.mnc, towers.cell) = (observed.mcc, observed.mnc, observed.cell)
            and observed.cell > 65535 and towers.area is distinct from observed.area'),
        ('short_umts_id', "(towers.mcc, towers.mnc, towers.area, towers.cell % 65536)
            = (observed.mcc, observed.mnc, observed.area, observed.cell)
            and towers.radio = 'UMTS' and towers.cell > 65535"),
    ] %}
        select
            observed.cell_key as observed_key,
            {{ loop.index }} as match_rank,
            '{{ tower_match }}' as tower_match,
            towers.*
        from observed
        inner join {{ source('raw', 'cell_towers') }} as towers on {{ condition }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
)

select distinct
    observed_key,
    match_rank,
    tower_match,
    cell_key,
    radio,
    lon,
    lat,
    azimuth_deg,
    beamwidth_deg,
    range_m,
    is_estimated,
    valid_from,
    valid_to,
    first_seen_at,
    last_seen_at,
    load_id,
    record_number
from candidates
