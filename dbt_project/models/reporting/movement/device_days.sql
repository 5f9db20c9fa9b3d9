{{ config(shows='people') }}

select
    devices.subject,
    devices.device,
    days.day,
    days.day_name,
    coalesce(days.n_fixes, 0) as n_fixes,
    days.started_at,
    days.ended_at
from {{ recorded_days() }}
where not devices.is_reference
