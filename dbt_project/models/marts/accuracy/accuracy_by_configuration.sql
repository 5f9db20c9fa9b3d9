select
    configuration,
    {{ accuracy_statistics() }}
from {{ ref('int_errors_summarised') }} as summaries
left join {{ ref('int_hit_rates_resampled') }} as intervals using (configuration, factor, level)
where factor = 'all'
