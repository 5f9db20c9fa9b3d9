{% macro errors_settings() %}
    {{ return({
        'max_calibration_fixes': (60000, 'Above this many fixes with ground truth, the error models are fitted to a repeatable sample of about this size.'),
    }) }}
{% endmacro %}
