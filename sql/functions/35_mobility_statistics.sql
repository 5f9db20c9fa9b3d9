create or replace function wayfix.measure_spread(
    lons float8[], lats float8[], weights float8[] default null, share float8 default 0.9, margin_m float8 default 150
)
returns table (
    radius_of_gyration_m float8, diameter_m float8, area_of_influence_m2 float8, area_of_influence public.geography
)
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import statistics
return wrapping.call(plpy, statistics.spread, lons, lats, weights, share, margin_m)
$$;

comment on function wayfix.measure_spread is
$$How far places lie apart (Nurmi). The radius of gyration is their root mean square distance from their weighted
centre, and the diameter the longest distance between two. The area of influence is the convex hull of the heaviest
places that hold `share` of the weight, widened by margin_m. Points with a NULL or no weight are left out; no points, no
row.
Example:
select round(radius_of_gyration_m), round(diameter_m) from wayfix.measure_spread('{0, 0.01}', '{0, 0}')
Result:
557|1113$$;

create or replace function wayfix.fit_decay(days integer[], counts float8[])
returns table (rate_per_day float8, first_day_count float8, steady_count float8)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import statistics
return wrapping.call(plpy, statistics.fit_decay, days, counts)
$$;

comment on function wayfix.fit_decay is
$$Fits an exponential fall to a steady level (Krumm) to counts of new destinations on days numbered from 1, by least
squares. Give observed days without any a count of 0. The rate is found to 1%, from 0.01 to 3 a day. No row for NULL,
under seven days or five destinations, or counts that do not fall at such a rate.
Example:
select round(rate_per_day::numeric, 1), round(steady_count)
from wayfix.fit_decay('{1, 2, 3, 4, 5, 6, 7}', '{65, 33, 17, 9, 5, 3, 2}')
Result:
0.7|1$$;

create or replace function wayfix.compare_decay(
    groups text[], subjects text[], days integer[], counts float8[], n_permutations integer default 1999,
    seed integer default 0
)
returns table (
    subject_group text, other_group text, n_subjects integer, n_other_subjects integer, rate_per_day float8,
    other_rate_per_day float8, p_value float8, holm_p_value float8
)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import statistics
return wrapping.call(plpy, statistics.compare_decay, groups, subjects, days, counts, n_permutations, seed)
$$;

comment on function wayfix.compare_decay is
$$wayfix.fit_decay for each pair of groups of two or more subjects, with a two-sided permutation test of the ratio of
their rates. Whole subjects are permuted, since one person's days are not independent. holm_p_value allows for all
the pairs tested. Both are NULL where a group has no rate. No rows for NULL.
Example:
select count(*) from wayfix.compare_decay('{a, a, b, b}', '{1, 2, 3, 4}', '{1, 1, 1, 1}', '{3, 4, 2, 5}')
Result:
1$$;
