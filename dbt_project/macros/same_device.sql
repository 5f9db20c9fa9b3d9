{# A reader's condition on the device's name finds its key in `devices` first, so that all further reads go by index. #}
{% macro same_device(alias) -%}
    {{ alias }}.subject_id = devices.subject_id and {{ alias }}.device_id = devices.device_id
{%- endmacro %}

{# Whether a fix is of the device and UTC day of the row of `days`, in a form that an index can answer. #}
{% macro same_day(alias) -%}
    {{ alias }}.subject_id = days.subject_id and {{ alias }}.device_id = days.device_id
    and {{ alias }}.fixed_at >= days.day::timestamp at time zone 'UTC'
    and {{ alias }}.fixed_at < (days.day + 1)::timestamp at time zone 'UTC'
{%- endmacro %}
