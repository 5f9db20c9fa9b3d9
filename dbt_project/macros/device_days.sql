{# A FROM clause with a row per device and recorded UTC day: the relations devices and days.
   A reader's condition on the device's name finds its key first, so that all further reads go by index. #}
{% macro recorded_days() %}
    {{ ref('stg_raw__devices') }} as devices
    cross join lateral (
        select
            tracks.day,
            case
                when tracks.day = max(tracks.day) over () then 'last day' else to_char(tracks.day, 'YYYY-MM-DD')
            end as day_name,
            sum(tracks.n_fixes) filter (where tracks.kind = 'measured') as n_fixes,
            min(tracks.started_at) as started_at,
            max(tracks.ended_at) as ended_at
        from {{ ref('tracks') }} as tracks
        where {{ same_device('tracks') }}
        group by tracks.day
    ) as days
{% endmacro %}

{% macro same_device(alias) -%}
    {{ alias }}.subject_id = devices.subject_id and {{ alias }}.device_id = devices.device_id
{%- endmacro %}

{# The instant at which days.day starts, or a day so many later. #}
{% macro midnight(days_later=0) -%}
    ((days.day + {{ days_later }})::timestamp at time zone 'UTC')
{%- endmacro %}
