-- Only a warning, since a logbook may be loaded before its devices.
{{ config(severity='warn') }}

select distinct entries.device
from {{ source('raw', 'logbook_entries') }} as entries
where lower(entries.device) not in (select lower(devices.device) from {{ ref('stg_raw__devices') }} as devices)
