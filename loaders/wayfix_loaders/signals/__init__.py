"""What tables of cells, Wi-Fi scans and IP ranges have in common."""
