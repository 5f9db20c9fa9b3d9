-- Only a warning, since a logbook may be loaded before its devices.
{{ config(severity='warn') }}

select device from {{ source('raw', 'logbook_entries') }}
except
select device from {{ logbook_entries_of_devices() }} as entries
