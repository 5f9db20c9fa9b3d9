with groups as (
    select distinct on (subject_id)
        subject_id,
        subject_group
    from {{ source('raw', 'subject_details') }}
    where subject_group is not null
    order by subject_id asc, load_id desc, record_number desc
),

gathered as (
    select
        array_agg(groups.subject_group) as groups,
        array_agg(days.subject) as subjects,
        array_agg(days.day_number) as day_numbers,
        array_agg(days.n_new_destinations) as counts
    from {{ ref('daily_mobility') }} as days
    inner join groups on days.subject_id = groups.subject_id
    where days.day_number <= {{ setting('decay_days') }}
)

select compared.*
from gathered
cross join
    lateral wayfix.compare_decay(gathered.groups, gathered.subjects, gathered.day_numbers, gathered.counts) as compared
