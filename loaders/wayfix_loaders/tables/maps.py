"""Roads, land use and addresses."""

from geoalchemy2 import Geometry
from sqlalchemy import ARRAY, BigInteger, Double, Index, Integer, SmallInteger, Text
from sqlalchemy.dialects.postgresql import JSONB

from wayfix_loaders.tables.columns import evidence_table, optional, position, required

roads = evidence_table(
    "roads",
    "A road, path or tram line.",
    required("road_id", BigInteger, "Unique in the workspace."),
    optional("source_id", Text, "The file's own id, or the OpenStreetMap way id."),
    optional("class", Text, "The value of the highway tag, or tram."),
    optional("name", Text, "The road's name."),
    required("oneway", SmallInteger, "1 along the line only, -1 against it only, 0 both ways."),
    optional("speed_kmh", Double, "Speed limit or usual speed."),
    optional("tags", JSONB, "Tags that bear on routing, such as access, bicycle, foot, junction and bridge."),
    optional("node_ids", ARRAY(BigInteger), "An OpenStreetMap node per vertex. NULL: roads connect by coordinates."),
    required("geom", Geometry("LINESTRING", 4326, spatial_index=False), "The centre line."),
    Index("roads_by_geom", "geom", postgresql_using="gist"),
)

turn_restrictions = evidence_table(
    "turn_restrictions",
    "An OpenStreetMap turn restriction.",
    required("restriction", Text, "Such as no_left_turn or only_straight_on."),
    required("from_way", BigInteger, "The way that the turn starts on."),
    optional("via_node", BigInteger, "The junction, when it is one node."),
    optional("via_ways", ARRAY(BigInteger), "The ways between, in order, when it is not."),
    required("to_way", BigInteger, "The way that the turn ends on."),
    optional("tags", JSONB, "Other tags, such as except."),
)

land_uses = evidence_table(
    "land_uses",
    "An area and what it is used for.",
    required("land_use", Text, "Such as residential or industrial."),
    required("geom", Geometry("MULTIPOLYGON", 4326, spatial_index=False), "The area."),
    Index("land_uses_by_geom", "geom", postgresql_using="gist"),
)

addresses = evidence_table(
    "addresses",
    "An address point.",
    optional("label", Text, "Street and number."),
    *position("the address", is_required=True),
    optional("households", Integer, "Households at the address."),
)
