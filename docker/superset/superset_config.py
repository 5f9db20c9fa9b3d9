"""Superset's settings for wayfix. Point SUPERSET_CONFIG_PATH at this file; the key comes from SUPERSET_SECRET_KEY."""

import os
from urllib.parse import urlsplit

_tiles = urlsplit(os.environ.get("WAYFIX_MAP_TILES", ""))
_sources = ["'self'", "blob:", "data:", *([f"{_tiles.scheme}://{_tiles.netloc}"] if _tiles.netloc else [])]

# The stock policy lets the browser fetch a tracking pixel, fonts, and map tiles, which tell where one is looking.
TALISMAN_CONFIG = {
    "content_security_policy": {
        "base-uri": ["'self'"],
        "default-src": ["'self'"],
        "img-src": _sources,
        "connect-src": _sources,
        "worker-src": ["'self'", "blob:"],
        "object-src": "'none'",
        "style-src": ["'self'", "'unsafe-inline'"],
        "script-src": ["'self'", "'strict-dynamic'"],
    },
    "content_security_policy_nonce_in": ["script-src"],
    "force_https": False,
    "session_cookie_secure": False,
}
