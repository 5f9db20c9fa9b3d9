select
    (floor(lon * 100) + 0.5) / 100 as lon,
    (floor(lat * 100) + 0.5) / 100 as lat,
    count(distinct subject_id) as n_subjects,
    count(*) as n_stays,
    sum(duration_s) / 3600 as dwell_h
from {{ ref('stays') }}
group by floor(lon * 100), floor(lat * 100)
