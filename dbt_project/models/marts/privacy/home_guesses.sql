with guesses as (
    select
        guessed.*,
        known.home_lon,
        known.home_lat
    from {{ ref('int_homes_guessed') }} as guessed
    left join {{ source('raw', 'subject_details') }} as known on guessed.subject_id = known.subject_id
),

positions as (
    select
        array_agg(spot.lon) as lons,
        array_agg(spot.lat) as lats
    from guesses
    cross join lateral (values (guesses.lon, guesses.lat), (guesses.home_lon, guesses.home_lat)) as spot (lon, lat)
    where spot.lon is not null
),

-- Address points at one spot are the flats of one building.
nearest as (
    select
        found.*,
        min(addresses.label) as address,
        coalesce(sum(addresses.households), nullif(count(*), 1))::integer as households
    from positions
    cross join lateral wayfix._nearest_addresses(positions.lons, positions.lats) as found
    inner join {{ source('raw', 'addresses') }} as addresses
        on found.address_lon = addresses.lon and found.address_lat = addresses.lat
    group by found.lon, found.lat, found.address_lon, found.address_lat
)

select
    {{ device_columns('guesses') }},
    guesses.finder,
    guesses.lon,
    guesses.lat,
    wayfix.distance_m(guesses.lon, guesses.lat, guesses.home_lon, guesses.home_lat) as error_m,
    guessed.address,
    guessed.households,
    case
        when actual.lon is not null
            then coalesce(guessed.address_lon = actual.address_lon and guessed.address_lat = actual.address_lat, false)
    end as is_right_address
from guesses
left join nearest as guessed on guesses.lon = guessed.lon and guesses.lat = guessed.lat
left join nearest as actual on guesses.home_lon = actual.lon and guesses.home_lat = actual.lat
