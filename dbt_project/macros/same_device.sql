{# A reader's condition on the device's name finds its key in `devices` first, so that all further reads go by index. #}
{% macro same_device(alias) -%}
    {{ alias }}.subject_id = devices.subject_id and {{ alias }}.device_id = devices.device_id
{%- endmacro %}

{# The instant at which days.day starts, or a day so many later. #}
{% macro midnight(days_later=0) -%}
    ((days.day + {{ days_later }})::timestamp at time zone 'UTC')
{%- endmacro %}
