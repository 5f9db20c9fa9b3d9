"""Roads, land use and addresses, from OpenStreetMap and from tables with a geometry."""
