-- The weight of a device's fixes as evidence for one place against another.

create or replace function wayfix._likelihood_ratio(
    model jsonb, inputs integer[], radii_68_m float8[], radii_95_m float8[], a_m float8[], b_m float8[],
    out likelihood_ratio float8, out lowest_ratio float8, out highest_ratio float8, out bound integer,
    out is_bounded boolean
)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.errors import calls
return wrapping.call(plpy, calls.likelihood_ratio, model, inputs, radii_68_m, radii_95_m, a_m, b_m)
$$;

create or replace function wayfix.likelihood_ratio(
    device text, a_lon float8, a_lat float8, b_lon float8, b_lat float8, from_at timestamptz, to_at timestamptz,
    verbal_limits float8[] default '{2, 10, 100, 1000, 10000}',
    verbal_terms text[] default '{weak, moderate, moderately strong, strong, very strong}'
)
returns table (
    likelihood_ratio float8, statement text, lowest_ratio float8, highest_ratio float8, bound integer,
    is_bounded boolean, n_fixes bigint, n_without_radius bigint, n_holding_a bigint, n_holding_b bigint,
    model_version integer, reason text
)
language plpgsql stable parallel unsafe
as $$
#variable_conflict use_column
begin
    perform wayfix._require(
        abs(a_lon) <= 180 and abs(a_lat) <= 90 and abs(b_lon) <= 180 and abs(b_lat) <= 90,
        'A (%s, %s) and B (%s, %s) must each be a longitude and a latitude',
        a_lon::text, a_lat::text, b_lon::text, b_lat::text
    );
    perform wayfix._require(
        cardinality(verbal_limits) = cardinality(verbal_terms)
        and verbal_limits = array(select distinct step from unnest(verbal_limits) as step where step > 1 order by step),
        'verbal_limits must rise from above 1, with one of verbal_terms for each'
    );

    return query
    with fixes as materialized (
        select
            *,
            wayfix.distance_m(lon, lat, a_lon, a_lat) as a_m,
            wayfix.distance_m(lon, lat, b_lon, b_lat) as b_m
        from wayfix._fixes_between(device, from_at, to_at)
    ),
    counts as (
        select
            count(radius_95_m) as n_fixes,
            count(reason) as n_without_radius,
            count(*) filter (where a_m < radius_95_m) as n_holding_a,
            count(*) filter (where b_m < radius_95_m) as n_holding_b,
            case
                when count(radius_95_m) = 0 then coalesce(mode() within group (order by reason), 'no_fixes')
            end as reason
        from fixes
    ),
    ratio as (
        select ratio.*
        from (
            select
                array_agg(inputs) as inputs, array_agg(radius_68_m) as radii_68_m, array_agg(radius_95_m) as radii_95_m,
                array_agg(a_m) as a_m, array_agg(b_m) as b_m
            from fixes
            where reason is null
        ) as usable
        cross join wayfix._likelihood_ratio(
            (select parameters from analytics.error_model),
            usable.inputs, radii_68_m, radii_95_m, usable.a_m, usable.b_m
        ) as ratio
    ),
    worded as (
        select
            *,
            verbal_terms[width_bucket(greatest(likelihood_ratio, 1 / likelihood_ratio), verbal_limits)] as term,
            format('A (longitude %s, latitude %s)', a_lon, a_lat) as a,
            format('B (longitude %s, latitude %s)', b_lon, b_lat) as b
        from ratio
    )
    select
        likelihood_ratio,
        case
            when likelihood_ratio is null then null
            when term is null then format('The fixes do not tell the device being at %s from its being at %s.', a, b)
            else format(
                'The fixes give %s support to the device being at %s rather than at %s.', term,
                case when likelihood_ratio > 1 then a else b end, case when likelihood_ratio > 1 then b else a end
            )
        end
        || case when n_holding_a + n_holding_b = 0 then ' Neither place lies in the 95% circle of any fix.' else '' end
        || case
            when lowest_ratio <= 0.1 and highest_ratio >= 10
                then ' Some fixes favour A and others B: the device may have moved.'
            else ''
        end
        || case
            when (select provenance -> 'is_simulated' from analytics.error_model) = 'true'
                then ' The error model was fitted to simulated data.'
            else ''
        end,
        lowest_ratio, highest_ratio, bound, is_bounded, n_fixes, n_without_radius, n_holding_a, n_holding_b,
        (select version from analytics.error_model), counts.reason
    from counts left join worded on true;
end
$$;

comment on function wayfix.likelihood_ratio is
$$How much more probable a device's fixes between two instants are if it was at A throughout than if it was at B. It is
not the probability of either. Each fix's ratio is held within bound, the number of independent observations in the
calibration data, and fixes are combined by their geometric mean, never their product. n_holding counts the 95%
circles that hold a place. One row; the ratio is NULL, with the reason, when no fix has a calibrated radius.
Example:
select likelihood_ratio, statement
from raw.devices,
    wayfix.likelihood_ratio(device, 4.36, 52.01, 4.37, 52.01, '2024-03-04 08:00Z', '2024-03-04 10:00Z')
where device = 'phone-1'$$;
