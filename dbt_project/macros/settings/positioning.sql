{% macro positioning_settings() %}
    {{ return({
        'positioning_methods': (['serving', 'proximity', 'centroid', 'trilateration', 'blend', 'sequence'], 'How positions are computed from scans. There are also knn, weighted_knn, gaussian and histogram.'),
        'cell_range_m': (2000, 'How far a cell reaches, in metres, where its list does not say.'),
        'wifi_range_m': (100, 'How far an access point reaches, in metres.'),
        'survey_held_out_s': (21600, 'A scan is not located by the scans of any device within this many seconds of it, so that its score is held out.'),
        'route_tolerance_m': (250, 'Trips within this Frechet distance, in metres, take the same route.'),
        'min_route_trips': (3, 'Fewest trips that make a route habitual.'),
    }) }}
{% endmacro %}
