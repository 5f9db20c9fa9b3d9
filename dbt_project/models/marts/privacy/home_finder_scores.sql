select
    finder,
    count(distinct subject_id) as n_subjects,
    count(*) as n_devices,
    count(error_m) as n_known_homes,
    percentile_cont(0.5) within group (order by error_m) as median_error_m,
    avg((error_m <= 100)::integer)::float8 as found_share,
    avg(is_right_address::integer)::float8 as right_address_share,
    percentile_cont(0.5) within group (order by households) filter (where is_right_address) as median_households,
    avg(case is_right_address when true then 1.0 / greatest(households, 1) when false then 0 end)::float8
        as right_household_share
from {{ ref('home_guesses') }}
group by finder
