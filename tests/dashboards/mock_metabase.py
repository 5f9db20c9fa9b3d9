"""The part of Metabase's REST API that wayfix calls, with the rules that its source gives for those calls."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

REQUIRED = {
    "database": {"name", "engine", "details"},
    "collection": {"name"},
    "card": {"name", "dataset_query", "display", "visualization_settings"},
    "dashboard": {"name"},
}


class Metabase(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.login = None
        self.settings = {"setup-token": "token", "has-user-setup": False, "check-for-updates": True}
        self.objects = {model: {} for model in REQUIRED}
        self.paths = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def answer(self, method, path, body, session):
        match method, path.strip("/").split("/"):
            case _, ["moved", *_]:
                return 307, None
            case "GET", ["api", "session", "properties"]:
                return 200, self.settings
            case "POST", ["api", "setup"] if not self.login and body["token"] == "token" and body["prefs"]["site_name"]:
                self.login = {"username": body["user"]["email"], "password": body["user"]["password"]}
                self.settings |= {"has-user-setup": True, "setup-token": None, "anon-tracking-enabled": True}
                return 200, {"id": "session"}
            case "POST", ["api", "session"] if body == self.login:
                return 200, {"id": "session"}
            case _ if session != "session":
                return 401, "Unauthenticated"
            case "PUT", ["api", "setting", key]:
                self.settings[key] = body["value"]
                return 204, None
            case "GET", ["api", "database"]:
                return 200, {"data": list(self.objects["database"].values())}
            case "GET", ["api", "collection"]:
                own = [each | {"location": "/"} for each in self.objects["collection"].values()]
                return 200, [{"id": "root", "name": "Our analytics"}, *own]
            case "GET", ["api", "collection", number, "items"]:
                items = [each | {"model": model} for model in REQUIRED for each in self.objects[model].values()]
                return 200, {"data": [each for each in items if each.get("collection_id") == int(number)]}
            case "POST", ["api", "database", _, "sync_schema"]:
                return 200, {"status": "ok"}
            case "POST", ["api", model] if REQUIRED[model] <= set(body):
                number = len(self.objects[model]) + 1
                return 200, self.objects[model].setdefault(number, body | {"id": number})
            case "PUT", ["api", model, number]:
                self.objects[model][int(number)] |= body
                return 200, self.objects[model][int(number)]
        return 400, "Not a call that Metabase takes"


def native_sql(card, **values):
    """Keeps each [[optional clause]] whose {{variable}} has a value."""
    native = card["dataset_query"]["native"]

    def fill(clause):
        assert clause[2] in native["template-tags"]
        return f"{clause[1]}'{values[clause[2]]}'" if clause[2] in values else ""

    return re.sub(r"\[\[([^{]*)\{\{(\w+)\}\}\]\]", fill, native["query"])


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        status, answer = self.server.answer(self.command, self.path, body, self.headers["X-Metabase-Session"])
        self.send_response(status)
        if status == 307:
            self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(b"" if answer is None else json.dumps(answer).encode())

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass
