{{ config(shows='open') }}

select
    shows_people,
    min_subjects,
    case
        when shows_people then 'Charts of single people are on.'
        else 'Charts of single people are empty until the owner runs: wayfix access --show-people.'
    end || ' Groups of fewer than ' || min_subjects || ' subjects are hidden.' as notice
from wayfix.access_settings
