"""Answer after $DELAY seconds, fail /error and redirect /moved. Usage: server.py PORT

Each boot lists its load in a new file in the folder $REQUEST_LOGS, as lines of visitor, method and path.
"""

import itertools
import os
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NOT_LOAD = ("/ready", "/login", "/home")
STATUSES = {"GET /error": 500, "GET /moved": 302, "POST /login": 302, "POST /issues": 201}
PAGE = b'<meta name="csrf-token" content="token">'
visitors = itertools.count(1)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = f"{self.command} {self.path}"
        if self.path not in NOT_LOAD:
            with open(os.path.join(os.environ["REQUEST_LOGS"], f"{os.getpid()}.log"), "a") as log:
                log.write(f"{self.headers.get('Cookie', 'anyone')} {request}\n")
            time.sleep(float(os.environ["DELAY"]))
        status = STATUSES.get(request, 200)
        self.send_response(status)
        if request == "POST /login":
            self.send_header("Set-Cookie", f"visitor={next(visitors)}")
        if status == 302:
            self.send_header("Location", "/home")
        self.end_headers()
        self.wfile.write(PAGE)

    do_POST = do_GET


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
