{% macro accuracy_settings() %}
    {{ return({
        'max_reference_gap_s': (15, 'Longest gap between two reference points across which a true position is interpolated, in seconds.'),
        'max_reference_disagreement_m': (50, 'Where two references are further apart than this many metres, a fix gets no true position.'),
        'min_resampled_units': (5, 'Fewest experiments, days or hours that the interval of a hit rate is resampled from.'),
    }) }}
{% endmacro %}
