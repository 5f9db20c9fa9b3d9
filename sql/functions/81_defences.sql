-- Those that need the secret run with the owner's rights, so that analysts can use it without seeing it.

create or replace function wayfix._degraded(shape bytea, defence text, strength float8, secret bytea)
returns bytea
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.privacy import shapes
return wrapping.call(plpy, shapes.degraded, shape, defence, strength, secret)
$$;

create or replace function wayfix._degrade(track public.geometry, defence text, strength float8, secret bytea)
returns public.geometry
language sql immutable parallel safe
return public.st_geomfromwkb(
    wayfix._degraded(case when not public.st_isempty(track) then wayfix.pack(track) end, defence, strength, secret),
    4326
);

create or replace function wayfix._pseudonym(name text, scope text, piece integer, secret bytea)
returns text
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs.privacy import chance
return chance.pseudonym(secret, name, scope, piece)
$$;

create or replace function wayfix.pseudonym(name text, scope text default '', piece integer default 0)
returns text
language sql stable strict parallel safe security definer
set search_path = pg_catalog, pg_temp
return wayfix._pseudonym(name, scope, piece, (select secret from vault.secret));

comment on function wayfix.pseudonym is
$$A name's stand-in: HMAC-SHA-256 under the workspace's secret, cut to 80 bits. Another scope or piece gives an
unrelated one. A release's scope is its policy, and piece counts the changes of pseudonym. NULL for NULL.
Example:
select wayfix.pseudonym('ann') = wayfix.pseudonym('ann'), wayfix.pseudonym('ann') = wayfix.pseudonym('ann', 'public')
Result:
t|f$$;

create or replace function wayfix.add_gaussian_noise(track public.geometry, sigma_m float8)
returns public.geometry
language sql stable strict parallel safe security definer
set search_path = pg_catalog, pg_temp
return wayfix._degrade(track, 'gaussian_noise', sigma_m, (select secret from vault.secret));

comment on function wayfix.add_gaussian_noise is
$$Moves a point, or each vertex of a track, by Gaussian noise of sigma_m metres east and north (Krumm 2007). The secret,
the position and the time (M) fix the noise, and stronger noise contains the weaker, so releases cannot be averaged.
The many fixes of one stay still can. A claimed radius (Z) grows to match. NULL for NULL or empty.
Example:
select wayfix.add_gaussian_noise('POINT (5 52)', 100) = wayfix.add_gaussian_noise('POINT (5 52)', 100)
Result:
t$$;

create or replace function wayfix.add_laplace_noise(track public.geometry, mean_m float8)
returns public.geometry
language sql stable strict parallel safe security definer
set search_path = pg_catalog, pg_temp
return wayfix._degrade(track, 'laplace_noise', mean_m, (select secret from vault.secret));

comment on function wayfix.add_laplace_noise is
$$Like wayfix.add_gaussian_noise, with planar Laplace noise that moves a fix mean_m metres on average: epsilon is
2 / mean_m per metre (geo-indistinguishability, Andres et al. 2013). That holds for one fix; the epsilons of several
fixes, and of releases at other strengths, add up. NULL for NULL or empty.
Example:
select st_npoints(wayfix.add_laplace_noise('LINESTRING M (5 52 0, 5.01 52 60)', 200))
Result:
2$$;

create or replace function wayfix.round_to_grid(track public.geometry, spacing_m float8)
returns public.geometry
language sql immutable parallel safe
return wayfix._degrade(track, 'grid', spacing_m, '');

comment on function wayfix.round_to_grid is
$$Moves a point, or each vertex of a track, to the centre of its cell in a worldwide grid of nearly square cells,
spacing_m metres wide (Krumm 2007). A claimed radius (Z) grows to match. NULL for NULL or empty.
Example:
select wayfix.round_to_grid('POINT (5 52)', 2000) = wayfix.round_to_grid('POINT (5.001 52.001)', 2000)
Result:
t$$;

create or replace function wayfix.coarsen_time(track public.geometry, step interval)
returns public.geometry
language sql immutable parallel safe
return wayfix._degrade(track, 'coarser_time', date_part('epoch', step), '');

comment on function wayfix.coarsen_time is
$$Rounds a track's times (Unix seconds as M) down to whole steps, and keeps the first fix of each step. One remaining
fix is a point. NULL for NULL or empty.
Example:
select st_astext(wayfix.coarsen_time('LINESTRING M (5 52 10, 6 52 50, 7 52 70)', '1 minute'))
Result:
LINESTRING M (5 52 0,7 52 60)$$;

create or replace function wayfix._cloaked(
    shape bytea, lon float8, lat float8, radius_m float8, spread_m float8, secret bytea
)
returns bytea
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.privacy import shapes
return wrapping.call(plpy, shapes.cloaked, shape, lon, lat, radius_m, spread_m, secret)
$$;

create or replace function wayfix.cloak(
    track public.geometry, home_lon float8, home_lat float8, radius_m float8 default 1000, spread_m float8 default 250
)
returns public.geometry
language sql stable strict parallel safe security definer
set search_path = pg_catalog, pg_temp
return public.st_geomfromwkb(
    wayfix._cloaked(
        case when not public.st_isempty(track) then wayfix.pack(track) end,
        home_lon, home_lat, radius_m, spread_m, (select secret from vault.secret)
    ),
    4326
);

comment on function wayfix.cloak is
$$Removes the fixes within radius_m metres of a random centre, which lies within spread_m of the home (Krumm 2007). The
secret, the home and spread_m fix the centre, so give the same home each time. One remaining fix is a point. NULL if
none remains or an argument is NULL.
Example:
select st_astext(wayfix.cloak('LINESTRING (5 52, 5.001 52, 5.1 52, 5.2 52)', 5, 52))
Result:
LINESTRING(5.1 52,5.2 52)$$;

create or replace function wayfix._mixed(shape bytea, lons float8[], lats float8[], radius_m float8)
returns table (piece integer, wkb bytea)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.privacy import shapes
return wrapping.call(plpy, shapes.mixed, shape, lons, lats, radius_m)
$$;

create or replace function wayfix.split_at_mix_zones(
    track public.geometry, centres public.geometry, radius_m float8 default 250
)
returns table (piece integer, piece_track public.geometry)
language sql immutable strict parallel safe
as $$
    select piece, public.st_geomfromwkb(wkb, 4326)
    from (
        select coalesce(array_agg(public.st_x(geom)), '{}') as lons,
            coalesce(array_agg(public.st_y(geom)), '{}') as lats
        from public.st_dumppoints(centres)
    ) as zones
    cross join lateral wayfix._mixed(
        case when not public.st_isempty(track) then wayfix.pack(track) end, lons, lats, radius_m
    )
$$;

comment on function wayfix.split_at_mix_zones is
$$Removes the fixes within radius_m metres of any point of centres, and numbers the pieces between from 1 (Beresford and
Stajano 2003). Give each its own wayfix.pseudonym. A piece of one fix is a point. No rows for NULL.
Example:
select piece, st_astext(piece_track)
from wayfix.split_at_mix_zones('LINESTRING (5 52, 5.1 52, 5.2 52, 5.3 52)', 'POINT (5.2 52)')
Result:
1|LINESTRING(5 52,5.1 52)
2|POINT(5.3 52)$$;

create or replace function wayfix._k_anonymous(
    subjects text[], tracks bytea[], k integer, window_s float8, min_cell_m float8, max_cell_m float8
)
returns table (track integer, time_s float8, lon float8, lat float8, radius_m float8)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.privacy import shapes
return wrapping.call(plpy, shapes.k_anonymous, subjects, tracks, k, window_s, min_cell_m, max_cell_m)
$$;

create or replace function wayfix.k_anonymise(
    subjects text[], tracks public.geometry[], k integer default 5, step interval default '1 hour',
    min_cell_m float8 default 250, max_cell_m float8 default 16000
)
returns table (track integer, fixed_at timestamptz, lon float8, lat float8, accuracy_m float8)
language sql immutable strict parallel safe
as $$
    select track, to_timestamp(time_s), lon, lat, radius_m
    from wayfix._k_anonymous(
        subjects,
        array(select case when not public.st_isempty(line) then wayfix.pack(line) end from unnest(tracks) as line),
        k, date_part('epoch', step), min_cell_m, max_cell_m
    )
$$;

comment on function wayfix.k_anonymise is
$$Rounds times (Unix seconds as M) down to whole steps, and moves each fix to the centre of the smallest cell that it
shares with k subjects in all; cells double from min_cell_m to max_cell_m metres (after Gruteser and Grunwald 2003).
Fixes that find none are dropped, so each time and position in the result has k subjects. track is the place in the
arrays, from 1. A sequence of such points can still be unique. No rows for NULL.
Example:
select count(*), count(distinct (fixed_at, lon, lat))
from wayfix.k_anonymise('{ann,bob,cy}', array['POINT M (5 52 0)', 'POINT M (5.001 52 9)',
    'POINT M (9 52 0)']::geometry[], 2)
Result:
2|1$$;
