{% macro privacy_settings() %}
    {{ return({
        'unicity_cell_m': (500, 'How exactly an attacker knows where someone was, in metres: the width of a cell.'),
        'unicity_window_s': (3600, 'How exactly an attacker knows when, in seconds (de Montjoye et al.).'),
        'max_swept_fixes': (250000, 'Most fixes for which a build sweeps the defences unasked, if it knows a home.'),
    }) }}
{% endmacro %}
