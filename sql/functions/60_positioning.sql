-- Each method gives lon, lat and the radius_m that should hold the truth 68% of the time, or NULLs and a reason.

create or replace function wayfix._sector(
    has_azimuth boolean, timing_advance integer, radio text, range_m float8, beamwidth_deg float8,
    out offset_m float8, out radius_m float8
)
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.positioning import coverage
return wrapping.call(plpy, coverage.sector, has_azimuth, timing_advance, radio, range_m, beamwidth_deg)
$$;

create or replace function wayfix._require_between(name text, value float8, low float8, high float8)
returns void
language plpgsql immutable parallel safe
as $$
begin
    if value not between low and high then
        raise invalid_parameter_value using message = format('%s must be from %s to %s, not %s', name, low, high,
            value);
    end if;
end
$$;

create or replace function wayfix._moved(
    from_lon float8, from_lat float8, distance_m float8, heading_deg float8, out lon float8, out lat float8
)
language plpgsql immutable parallel safe
as $$
declare
    target public.geometry;
begin
    perform wayfix._require_between('longitude', from_lon, -360, 360),
        wayfix._require_between('latitude', from_lat, -90, 90);
    target := public.st_project(
        public.st_point(wayfix.wrap_deg(from_lon), from_lat, 4326)::public.geography, distance_m, radians(heading_deg)
    );
    lon := public.st_x(target);
    lat := public.st_y(target);
end
$$;

create or replace function wayfix.cell_position(
    mast_lon float8, mast_lat float8, azimuth_deg float8 default null, timing_advance integer default null,
    radio text default null, range_m float8 default 2000, beamwidth_deg float8 default 120,
    out lon float8, out lat float8, out radius_m float8, out reason text
)
language plpgsql immutable parallel safe
as $$
declare
    sector constant record := wayfix._sector(azimuth_deg is not null, timing_advance, radio, range_m, beamwidth_deg);
begin
    perform wayfix._require_between('azimuth_deg', azimuth_deg, -360, 360);
    if mast_lon + mast_lat is null then
        reason := 'no_known_transmitter';
    elsif sector.radius_m is null then
        reason := 'impossible_timing_advance';
    else
        select * into lon, lat from wayfix._moved(mast_lon, mast_lat, sector.offset_m, coalesce(azimuth_deg, 0));
        radius_m := sector.radius_m;
    end if;
end
$$;

comment on function wayfix.cell_position is
$$The centroid of the area that a serving cell covers: a disc of range_m, cut to a sector if the antenna's azimuth is
known, and to a ring if the timing advance is. The ring reaches one step either side: 553.5 m for the radio GSM, 78.1 m
for LTE. Other radios' timing advance is not used.
Example:
select round(lon::numeric, 4), round(lat::numeric, 4), round(radius_m)
from wayfix.cell_position(4.9, 52.37, azimuth_deg => 90, timing_advance => 2, radio => 'GSM')
Result:
4.9146|52.3700|822$$;

create or replace function wayfix.proximity_position(
    lons float8[], lats float8[], rssi_dbm float8[] default null, range_m float8 default 100,
    out lon float8, out lat float8, out radius_m float8, out reason text
)
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.positioning import coverage
return wrapping.call(plpy, coverage.proximity_position, lons, lats, rssi_dbm, range_m)
$$;

comment on function wayfix.proximity_position is
$$The position of the strongest transmitter heard, of any kind. range_m is how far such a transmitter reaches: the
default suits Wi-Fi. Transmitters with a NULL position are left out.
Example:
select lon::real, lat::real, round(radius_m)
from wayfix.proximity_position('{4.900, 4.901}', '{52.37, 52.37}', '{-80, -55}')
Result:
4.901|52.37|82$$;

create or replace function wayfix.centroid_position(
    lons float8[], lats float8[], rssi_dbm float8[] default null, range_m float8 default 100, exponent float8 default 3,
    out lon float8, out lat float8, out radius_m float8, out reason text
)
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.positioning import coverage
return wrapping.call(plpy, coverage.centroid_position, lons, lats, rssi_dbm, range_m, exponent)
$$;

comment on function wayfix.centroid_position is
$$The mean of the transmitters heard, each weighted by the inverse of the distance that its strength implies under the
path loss exponent. One without a strength counts as the weakest. A minority that stands over 20 times range_m from the
rest is left out, since access points move house. At most 1,000 transmitters.
Example:
select lon::real, lat::real from wayfix.centroid_position('{4.9000, 4.9011}', '{52.37, 52.37}', '{-50, -80}')
Result:
4.9001|52.37$$;

create or replace function wayfix.ip_position(
    address inet, out lon float8, out lat float8, out radius_m float8, out reason text, out place text, out network cidr
)
language plpgsql stable parallel safe
as $$
begin
    if address << '::ffff:0:0/96' then
        address := inet '0.0.0.0' + (host(address)::inet - '::ffff:0:0');
    end if;
    if address <<= any(
        '{10/8, 100.64/10, 127/8, 169.254/16, 172.16/12, 192.168/16, ::1, fc00::/7, fe80::/10}'::cidr[]
    ) then
        reason := 'private_address';
        return;
    end if;
    select ranges.lon, ranges.lat, ranges.accuracy_m, ranges.place, ranges.network
    into lon, lat, radius_m, place, network
    from raw.ip_ranges as ranges
    where ranges.network >>= host(address)::inet
    order by masklen(ranges.network) desc, ranges.load_id desc, ranges.record_number
    limit 1;
    reason := case when address is null then 'missing_measurement' when not found then 'unlisted_address' end;
end
$$;

comment on function wayfix.ip_position is
$$Where the loaded tables of IP ranges put an address: the narrowest range that holds it, from the latest load. The
radius is the table's own claim, or NULL. This is where the provider hands the address out, seldom better than a city.
Example:
select lon, lat, reason from wayfix.ip_position('192.168.1.20')
Result:
||private_address$$;

create or replace function wayfix.fit_path_loss(
    distances_m float8[], rssi_dbm float8[],
    out rssi_1m_dbm float8, out exponent float8, out sigma_db float8, out exponent_error float8, out n_used bigint
)
language plpgsql immutable strict parallel safe
as $$
begin
    perform wayfix._require_between(
        'the length of rssi_dbm', cardinality(rssi_dbm), cardinality(distances_m), cardinality(distances_m)
    );
    select intercept, slope, sqrt(variance), sqrt(variance / nullif(sxx, 0)), n
    into rssi_1m_dbm, exponent, sigma_db, exponent_error, n_used
    from (
        select
            regr_intercept(y, x) as intercept,
            regr_slope(y, x) as slope,
            regr_sxx(y, x) as sxx,
            count(*) as n,
            case when count(*) > 2 then abs(regr_syy(y, x) - regr_slope(y, x) * regr_sxy(y, x)) / (count(*) - 2) end
                as variance
        from (
            select -10 * log(distance_m) as x, dbm as y
            from unnest(distances_m, rssi_dbm) as pairs (distance_m, dbm)
            where distance_m > 0 and distance_m < 'Infinity' and abs(dbm) < 'Infinity'
        ) as points
    ) as fitted;
end
$$;

comment on function wayfix.fit_path_loss is
$$Least squares for the log-distance model, rssi = rssi_1m_dbm - 10 * exponent * log10(metres). sigma_db is the scatter
around it, and exponent_error the exponent's standard error. Pairs with a NULL or no distance are left out. NULLs
without two different distances.
Example:
select rssi_1m_dbm::real, exponent::real from wayfix.fit_path_loss('{1, 10, 100}', '{-40, -70, -100}')
Result:
-40|3$$;

create or replace function wayfix.predict_range(
    rssi_dbm float8, rssi_1m_dbm float8, exponent float8, sigma_db float8 default 6,
    out range_m float8, out low_m float8, out high_m float8
)
language plpgsql immutable strict parallel safe
as $$
begin
    perform wayfix._require_between('exponent', exponent, 0.1, 20),
        wayfix._require_between('sigma_db', sigma_db, 0, 100);
    range_m := 10 ^ ((rssi_1m_dbm - rssi_dbm) / (10 * exponent));
    low_m := range_m / 10 ^ (sigma_db / (10 * exponent));
    high_m := range_m * 10 ^ (sigma_db / (10 * exponent));
end
$$;

comment on function wayfix.predict_range is
$$The distance that a signal strength implies under the log-distance model, with its 68% interval.
Example:
select round(range_m), round(low_m), round(high_m) from wayfix.predict_range(-100, -40, 3)
Result:
100|63|158$$;

create or replace function wayfix.dead_reckon(
    from_lon float8, from_lat float8, heading_deg float8, speed_mps float8, elapsed_s float8,
    from_radius_m float8 default 0, heading_sigma_deg float8 default 10, speed_sigma_share float8 default 0.1,
    out lon float8, out lat float8, out radius_m float8, out reason text
)
language plpgsql immutable parallel safe
as $$
declare
    distance_m constant float8 := speed_mps * elapsed_s;
begin
    perform
        wayfix._require_between('speed_mps', speed_mps, 0, 10000),
        wayfix._require_between('heading_deg', heading_deg, -360, 360),
        wayfix._require_between('speed_mps * elapsed_s', distance_m, -2e7, 2e7);
    if from_lon + from_lat + heading_deg + distance_m is null then
        reason := 'missing_measurement';
        return;
    end if;
    select * into lon, lat from wayfix._moved(from_lon, from_lat, distance_m, heading_deg);
    -- The 68% circle of a Gaussian with the mean of the variances along and across the course.
    radius_m := sqrt(
        from_radius_m ^ 2 - ln(0.32) * distance_m ^ 2 * (radians(heading_sigma_deg) ^ 2 + speed_sigma_share ^ 2)
    );
end
$$;

comment on function wayfix.dead_reckon is
$$A known position carried on along the geodesic, at a heading clockwise from north. The radius grows with the distance.
Feed the result in again for the next leg.
Example:
select round(lon::numeric, 5), round(lat::numeric, 5), round(radius_m)
from wayfix.dead_reckon(0, 0, heading_deg => 90, speed_mps => 10, elapsed_s => 100)
Result:
0.00898|0.00000|215$$;
