-- Weighted least squares over stations at known places. A station with a NULL in any array is left out.

create or replace function wayfix.trilaterate(
    lons float8[], lats float8[], ranges_m float8[], sigma_m float8 default 10, sigma_share float8 default 0,
    out lon float8, out lat float8, out radius_m float8, out reason text
)
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.positioning import geometry
return wrapping.call(plpy, geometry.trilaterate, lons, lats, ranges_m, sigma_m, sigma_share)
$$;

comment on function wayfix.trilaterate is
$$The position at these distances, along the surface, from three or more stations. A range's standard error is sigma_m
and sigma_share of itself, added in squares; ranges from signal strength need a share.
Example:
select round(lon::numeric, 4), round(lat::numeric, 4), round(radius_m)
from wayfix.trilaterate('{0, 0.02, 0.01}', '{0.01, 0.01, 0}', '{1113.2, 1113.2, 1105.7}')
Result:
0.0100|0.0100|13$$;

create or replace function wayfix.multilaterate(
    lons float8[], lats float8[], arrivals_s float8[], sigma_s float8 default 1e-7,
    out lon float8, out lat float8, out radius_m float8, out reason text
)
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.positioning import geometry
return wrapping.call(plpy, geometry.multilaterate, lons, lats, arrivals_s, sigma_s)
$$;

comment on function wayfix.multilaterate is
$$The position from the times at which one radio signal reached three or more stations. Only the differences count, so
count from any moment close by. sigma_s is the standard error of each time.
Example:
select round(lon::numeric, 4), round(lat::numeric, 4)
from wayfix.multilaterate('{0, 0.02, 0.01, 0.01}', '{0.01, 0.01, 0, 0.03}', '{0, 0, -0.025e-6, 3.664e-6}')
Result:
0.0100|0.0100$$;

create or replace function wayfix.triangulate(
    lons float8[], lats float8[], bearings_deg float8[], sigma_deg float8 default 5,
    out lon float8, out lat float8, out radius_m float8, out reason text
)
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.positioning import geometry
return wrapping.call(plpy, geometry.triangulate, lons, lats, bearings_deg, sigma_deg)
$$;

comment on function wayfix.triangulate is
$$The position from angles of arrival at two or more stations. A bearing points from the station to the device,
clockwise from true north.
Example:
select round(lon::numeric, 4), round(lat::numeric, 4) from wayfix.triangulate('{0, 0.01}', '{0.01, 0}', '{90, 0}')
Result:
0.0100|0.0100$$;

create or replace function wayfix.pseudorange_position(
    xs_m float8[], ys_m float8[], zs_m float8[], pseudoranges_m float8[], sigma_m float8 default 5,
    out lon float8, out lat float8, out radius_m float8, out reason text,
    out altitude_m float8, out clock_offset_s float8, out hdop float8
)
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.positioning import satellites
return wrapping.call(plpy, satellites.pseudorange_position, xs_m, ys_m, zs_m, pseudoranges_m, sigma_m)
$$;

comment on function wayfix.pseudorange_position is
$$A receiver's position, height above the ellipsoid and clock offset (positive when fast) from four or more satellites.
Give their Earth-centred positions in the frame of the moment of reception, and pseudoranges that are already corrected
for the satellites' clocks and the atmosphere.
Example:
select round(lon::numeric, 4), round(lat::numeric, 4), round(clock_offset_s::numeric, 6)
from wayfix.pseudorange_position(
    '{26378137, 18378137, 18378137, 18378137}', '{0, 16e6, -16e6, 0}', '{0, 0, 0, 16e6}',
    array_fill(20e6 + 299792.458, '{4}')
)
Result:
0.0000|0.0000|0.001000$$;

create or replace function wayfix.dilution_of_precision(
    azimuths_deg float8[], elevations_deg float8[],
    out hdop float8, out vdop float8, out pdop float8, out tdop float8, out gdop float8, out reason text
)
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.positioning import satellites
return wrapping.call(plpy, satellites.dilution_of_precision, azimuths_deg, elevations_deg)
$$;

comment on function wayfix.dilution_of_precision is
$$The factors by which the geometry of four or more satellites magnifies range error: horizontal, vertical, position,
time and all together.
Example:
select round(hdop::numeric, 3), round(gdop::numeric, 3)
from wayfix.dilution_of_precision('{0, 0, 120, 240}', '{90, 0, 0, 0}')
Result:
1.155|1.732$$;

-- path_loss is a row of wayfix.fit_path_loss. Where strength hardly falls with distance, it gives no range.
create or replace function wayfix._trilaterate_strengths(
    lons float8[], lats float8[], rssi_dbm float8[], path_loss jsonb,
    out lon float8, out lat float8, out radius_m float8, out reason text
)
language plpgsql immutable parallel safe
as $$
declare
    exponent constant float8 := path_loss ->> 'exponent';
    sigma_db constant float8 := path_loss ->> 'sigma_db';
begin
    if (exponent between 1 and 20 and sigma_db < 40) is not true then
        reason := 'no_path_loss_model';
        return;
    end if;
    select * into lon, lat, radius_m, reason
    from wayfix.trilaterate(
        lons[:12], lats[:12],
        array(
            select case when range_m <= 1e6 then range_m end
            from unnest(rssi_dbm[:12]) as dbm
            left join wayfix.predict_range(dbm, (path_loss -> 'rssi_1m_dbm')::float8, exponent) on true
        ),
        sigma_share => ln(10) * sigma_db / (10 * exponent)
    );
end
$$;
