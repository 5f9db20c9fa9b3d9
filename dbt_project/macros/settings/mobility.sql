{% macro mobility_settings() %}
    {{ return({
        'min_satellites': (4, 'A satellite fix from fewer satellites is flagged (Nurmi).'),
        'max_hdop': (8, 'A fix with a higher horizontal dilution of precision is flagged.'),
        'max_radius_m': (3000, 'A fix that claims a larger radius, in metres, is flagged.'),
        'max_speed_mps': (350, 'Speed in metres a second that no journey reaches; above an airliner with a tailwind.'),
        'preferred_kind': ('measured', 'What stays and trips come from where a device has both: measured fixes, or path points.'),
        'stay_radius_m': (100, 'Metres that fixes may scatter in a stay, unless their own radii are larger.'),
        'min_stay_s': (600, 'Shortest stay in seconds while the device keeps recording. Shorter halts belong to the trip.'),
        'min_parked_s': (300, 'Shortest stay in seconds where the device fell silent and turned up nearby (Krumm).'),
        'min_gap_s': (300, 'Seconds without a fix that make a gap (Krumm), if that is also four usual intervals.'),
        'max_bridge_s': (259200, 'Longest gap in seconds that counts as part of a stay.'),
        'place_method': ('radius', 'How stays cluster into places: radius, dbscan, kmeans or gaussian_mixture.'),
        'place_radius_m': (150, 'Radius of a place in metres; the neighbourhood of dbscan.'),
        'min_place_stays': (1, 'Fewest stays that make a place.'),
        'night_hours': ([22, 6], 'First and last local hour of the night.'),
        'work_hours': ([9, 17], 'First and last local hour of work.'),
        'workdays': ([1, 2, 3, 4, 5], 'Days of the working week; Monday is 1.'),
    }) }}
{% endmacro %}
