models:
  - name: fix_flags
    description: >-
      One row per fix and reason why stays and trips leave it out. The fix itself stays in analytics.fixes, and other
      settings bring it back.
    data_tests:
      - grain: {arguments: {columns: [fix_id, flag]}, config: {tags: [thorough]}}
    columns:
      - {name: flag, description: "few_satellites, high_hdop, huge_radius or impossible_jump."}

  - name: stays
    description: One row per time that a device kept to one spot.
    data_tests:
      - grain: {arguments: {columns: [stay_id]}}
    columns:
      - &kind {name: kind, description: "What the row rests on: measured fixes, or Google's processed path points."}
      - {name: stay_id, description: "Key of the stay, made from its device and start."}
      - {name: ended_at, description: "last_seen_at, or the end of the following gap if the device turned up nearby."}
      - {name: last_seen_at, description: The last fix at this spot.}
      - {name: first_seen_elsewhere_at, description: "The next fix; the device left between the two. NULL if there is none, or it is at the same spot after a gap too long to bridge."}
      - &duration {name: duration_s, description: Seconds from start to end.}
      - &unobserved {name: unobserved_s, description: "Seconds of that in gaps, when nothing was recorded."}
      - {name: is_inferred, description: "Whether the stay includes a gap, in which the device could have been elsewhere."}
      - {name: accuracy_m, description: "Radius that its fixes claimed, weighted as for the centre, or that their flips between cells imply. Otherwise NULL."}
      - &zone {name: time_zone, description: IANA time zone at the coordinates.}
      - &local_start {name: local_start, description: started_at on the local clock.}
      - {name: local_end, description: ended_at on the local clock.}
      - {name: place_id, description: Key of its place. NULL if it is in none.}

  - name: trips
    description: One row per movement between stays, gaps or the ends of the record.
    data_tests:
      - grain: {arguments: {columns: [trip_id]}}
    columns:
      - *kind
      - {name: trip_id, description: "Key of the trip, made from its device and start."}
      - *duration
      - *unobserved
      - {name: length_m, description: Metres along the cleaned fixes. Noise lengthens it and sparse fixes shorten it.}
      - {name: origin_lon, description: "Longitude of the stay before, or else of the first fix."}
      - {name: origin_lat, description: Latitude of the same.}
      - {name: destination_lon, description: "Longitude of the stay after, or else of the last fix."}
      - {name: destination_lat, description: Latitude of the same.}
      - {name: origin_stay_id, description: The stay before. NULL after a gap.}
      - {name: destination_stay_id, description: The stay after. NULL before a gap.}
      - {name: origin_place_id, description: The place of the stay before.}
      - {name: destination_place_id, description: The place of the stay after.}
      - {name: time_zone, description: IANA time zone at the first fix.}
      - *local_start
      - {name: track, description: "The cleaned fixes, packed as in analytics.tracks."}

  - name: gaps
    description: One row per unusually long silence or impossible step between two cleaned fixes.
    data_tests:
      - grain: {arguments: {columns: [device_id, started_at, from_lon, from_lat]}, config: {tags: [thorough]}}
    columns:
      - *kind
      - *duration
      - {name: context, description: "stay or trip where it is bridged, impossible where no journey is that fast, otherwise unknown."}
      - {name: distance_m, description: Metres between the fixes on either side.}
      - {name: from_lon, description: Longitude of the fix before.}
      - {name: from_lat, description: Latitude of the fix before.}
      - {name: to_lon, description: Longitude of the fix after.}
      - {name: to_lat, description: Latitude of the fix after.}

  - name: place_periods
    description: One row per period in which a place was home or work, from stays. A move of house gives two rows.
    data_tests:
      - grain: {arguments: {columns: [place_id, label, first_day]}, config: {tags: [thorough]}}
    columns:
      - &place {name: place_id, description: "Key of the place, made from its device and first visit."}
      - {name: label, description: home or work.}
      - {name: first_day, description: First local day in that role.}
      - {name: last_day, description: Last local day in that role.}
      - {name: n_days, description: Days that bear the label out.}

  - name: places
    description: One row per cluster of a device's stays or, for a device without stays, per located group of cells.
    data_tests:
      - grain: {arguments: {columns: [place_id]}}
    columns:
      - {name: kind, description: "What the row rests on: measured fixes, Google's path points, or cell records."}
      - *place
      - {name: label, description: "home, work, or spare_time for all others. Inferred from the hours spent there."}
      - {name: accuracy_m, description: Smallest radius claimed for a stay there. NULL if none was.}
      - {name: first_day, description: First local day as home or work.}
      - {name: last_day, description: Last local day as home or work.}
      - {name: n_stays, description: Number of stays. NULL from cells.}
      - {name: dwell_s, description: Seconds spent there.}
      - {name: first_seen_at, description: Start of the first visit.}
      - {name: last_seen_at, description: When the device was last seen there.}
      - *zone
