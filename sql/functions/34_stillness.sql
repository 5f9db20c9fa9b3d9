-- Whether a device is at rest, from signals without coordinates (Nurmi). Windows are aligned to the Unix epoch.

create or replace function wayfix._window_number(instant timestamptz, width interval)
returns bigint
language sql stable parallel safe
return floor(date_part('epoch', instant) / date_part('epoch', width));

create or replace function wayfix._checked_width(width interval, variadic lengths integer[])
returns interval
language plpgsql immutable parallel safe
as $$
begin
    if not coalesce(width > interval '0', false) then
        raise invalid_parameter_value using message = format('width must be positive, not %s', width);
    elsif lengths[1] <> any(lengths) then
        raise invalid_parameter_value using message = format('the arrays differ in length: %s', lengths);
    end if;
    return width;
end
$$;

create or replace function wayfix.stillness_by_wifi(
    observed_at timestamptz[], transmitters text[], width interval default '2 minutes',
    min_similarity float8 default 0.3, max_gap interval default '30 minutes'
)
returns table (started_at timestamptz, ended_at timestamptz, similarity float8, is_still boolean)
language sql stable strict parallel safe
as $$
    with heard as (
        select dense_rank() over (order by window_number) as turn, transmitter, max(instant) as last_at
        from
            wayfix._checked_width(width, cardinality(observed_at), cardinality(transmitters)) as checked,
            unnest(observed_at, transmitters) as records (instant, transmitter),
            wayfix._window_number(instant, checked) as window_number
        where instant is not null and transmitter is not null
        group by window_number, transmitter
    ),
    windows as (
        select
            lag(max(last_at)) over (order by turn) as started_at, max(last_at) as ended_at,
            count(*) + lag(count(*)) over (order by turn) as n_both, count(*) filter (where is_again) as n_shared
        from (
            select *, lag(turn) over (partition by transmitter collate "C" order by turn) = turn - 1 as is_again
            from heard
        ) as marked
        group by turn
    )
    select started_at, ended_at, jaccard, jaccard >= min_similarity
    from windows, lateral (select n_shared::float8 / (n_both - n_shared) as jaccard) as compared
    where ended_at - started_at <= max_gap
    order by 1
$$;

comment on function wayfix.stillness_by_wifi is
$$Compares the access points heard in each window with those of the last window that had a scan, at most max_gap
earlier. The similarity is Jaccard's, from 0 to 1. A row runs from the last scan of one window to that of the next.
A train's own Wi-Fi can pass for rest. NULL records are left out.
Example:
select similarity, is_still
from wayfix.stillness_by_wifi('{2024-03-04 10:00Z, 2024-03-04 10:00Z, 2024-03-04 10:05Z}', '{a, b, a}')
Result:
0.5|t$$;

create or replace function wayfix.stillness_by_cells(
    observed_at timestamptz[], cells text[], width interval default '30 minutes', max_cells integer default 3
)
returns table (started_at timestamptz, ended_at timestamptz, n_cells integer, is_still boolean)
language sql stable strict parallel safe
as $$
    with used as (
        select
            window_number, min(instant) as first_at, max(instant) as last_at, count(distinct instant) as n_records,
            lead(window_number) over by_cell - lag(window_number) over by_cell = 2 as is_kept
        from
            wayfix._checked_width(width, cardinality(observed_at), cardinality(cells)) as checked,
            unnest(observed_at, cells) as records (instant, cell),
            wayfix._window_number(instant, checked) as window_number
        where instant is not null and cell is not null
        group by cell, window_number
        window by_cell as (partition by cell order by window_number)
    )
    select
        min(first_at), max(last_at), count(*),
        case when sum(n_records) > max_cells then count(*) filter (where is_kept is not true) <= max_cells end
    from used
    group by window_number
    order by 1
$$;

comment on function wayfix.stillness_by_cells is
$$The distinct serving cells of each window, from its first record to its last. Up to max_cells is rest, since a phone
at rest flips between cells; cells that also serve both neighbouring windows do not count. A journey within that many
cells is missed. is_still is NULL where the window has too few records to show more. NULL records are left out.
Example:
select n_cells, is_still
from wayfix.stillness_by_cells('{2024-03-04 10:00Z, 2024-03-04 10:05Z}', '{a, b}', max_cells => 1)
Result:
2|f$$;

create or replace function wayfix.stillness_by_acceleration(
    observed_at timestamptz[], x_mps2 float8[], y_mps2 float8[], z_mps2 float8[], width interval default '5 seconds',
    max_variance float8 default 0.02
)
returns table (started_at timestamptz, ended_at timestamptz, variance float8, is_still boolean)
language sql stable strict parallel safe
as $$
    select min(instant), max(instant), var_samp(magnitude), var_samp(magnitude) <= max_variance
    from
        wayfix._checked_width(
            width, cardinality(observed_at), cardinality(x_mps2), cardinality(y_mps2), cardinality(z_mps2)
        ) as checked,
        unnest(observed_at, x_mps2, y_mps2, z_mps2) as samples (instant, x, y, z),
        lateral (select sqrt(x * x + y * y + z * z) as magnitude) as measured
    where instant is not null and magnitude is not null
    group by wayfix._window_number(instant, checked)
    order by 1
$$;

comment on function wayfix.stillness_by_acceleration is
$$The sample variance, in (m/s²)², of the magnitude of acceleration in each window; the magnitude does not depend on how
the device lies. Up to max_variance is rest. Both are NULL for a window of one sample. NULL samples are left out.
Example:
select variance, is_still
from wayfix.stillness_by_acceleration('{2024-03-04 10:00:00Z, 2024-03-04 10:00:01Z}', '{0, 0}', '{0, 0}', '{9, 11}')
Result:
2|f$$;
