{{ config(materialized='kept_view') }}

select
    n_points,
    count(distinct subject_id) as n_subjects,
    count(*) as n_devices,
    avg(singled_out_share order by device) as singled_out_share
from {{ ref('device_unicity') }}
group by n_points
