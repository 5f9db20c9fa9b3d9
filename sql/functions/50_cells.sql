-- The 1 km cells of Predestination: their ground cover, and the driving times between them.

create or replace function wayfix._cells_in(box_west float8, box_south float8, box_east float8, box_north float8)
returns table (cell integer, west float8, south float8, east float8, north float8)
language plpython3u immutable strict parallel safe rows 4
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import builds
return wrapping.call(plpy, builds.boxes_in, box_west, box_south, box_east, box_north)
$$;

create or replace function wayfix._cells_holding(lons float8[], lats float8[])
returns table (cell integer, lon float8, lat float8)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import builds
return wrapping.call(plpy, builds.cells_holding, lons, lats)
$$;

create or replace function wayfix._cell_windows(cells integer[])
returns table (origins integer[], around integer[])
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import builds
return wrapping.call(plpy, builds.windows_of, cells)
$$;

create or replace function wayfix._cell_cover(
    wanted integer[], out cells integer[], out covers text[], out shares real[]
)
language plpgsql stable strict parallel safe
as $$
begin
    select array_agg(cell), array_agg(cover), array_agg(share) into cells, covers, shares
    from intermediate.int_cells_covered
    where cell = any(wanted);
end
$$;

-- From each of these cells that has roads to all such cells of its window, which also bounds the roads that are used.
create or replace function wayfix._time_cells(wanted integer[])
returns table (cell integer, destinations integer[], times_s real[])
language plpgsql stable strict parallel unsafe
set jit = off
as $$
#variable_conflict use_column
begin
    return query
    select starts.cells[origin], array_agg(ends.cells[destination] order by destination),
        array_agg(time_s::real order by destination)
    from wayfix._cell_windows(array(
        select cell from intermediate.int_cells_covered where cell = any(wanted) and middle is not null
    )) as windows
    cross join lateral (
        select array_agg(cell order by cell) as cells, array_agg(middle order by cell) as middles
        from intermediate.int_cells_covered where cell = any(windows.origins) and middle is not null
    ) as starts
    cross join lateral (
        select array_agg(cell order by cell) as cells, array_agg(middle order by cell) as middles
        from intermediate.int_cells_covered where cell = any(windows.around) and middle is not null
    ) as ends
    cross join lateral wayfix.driving_times(starts.middles, ends.middles, max_snap_m => 750, margin_m => 2000) as routed
    group by 1;
end
$$;
