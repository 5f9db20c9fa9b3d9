with errors as (
    select * from {{ ref('computed_errors') }}
),

scored as (
    select * from errors
    where reason is null
),

attempts as (
    select
        configuration,
        method,
        'all' as factor,
        'all' as level,
        count(reason) as n_refused
    from errors
    group by configuration, method
),

summaries as ({{ errors_summarised('scored', 'configuration, method') }}),

intervals as ({{ hit_rates_resampled('scored', 'configuration, method') }})

select
    'device' as method,
    *,
    0 as n_refused
from {{ ref('accuracy_by_configuration') }}
union all
select
    method,
    configuration,
    {{ accuracy_statistics() }},
    attempts.n_refused
from attempts
left join summaries using (configuration, method, factor, level)
left join intervals using (configuration, method, factor, level)
