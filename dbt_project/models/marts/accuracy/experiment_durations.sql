select
    coalesce(configuration, 'unknown') as configuration,
    environment,
    transport,
    count(distinct experiment) as n_experiments,
    sum(date_part('epoch', ended_at - started_at)) as duration_s
from {{ ref('int_periods_paired') }}
where experiment is not null
group by 1, 2, 3
