"""A server with known behaviour, for the recorder to start. Usage: server.py PORT"""

import itertools
import os
import signal
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

requests = itertools.count(1)


def setting(name):
    return float(os.environ.get(name, 0))


def note(name, text):
    with open(name, "a") as file:
        print(text, file=file)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        number = next(requests)
        note("requests.log", self.path)
        if number == setting("DIE_AT"):
            print("last words", flush=True)
            os._exit(7)
        if number == setting("HANG_AT"):
            print("stuck here", flush=True)
            note("hanging", "")
            time.sleep(120)
        if self.path == "/trickle":
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            for _ in range(1000):
                self.wfile.write(b".")
                time.sleep(0.05)
        if setting("HINTS"):
            self.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n")
        status = {"/error": 500, "/moved": 302}.get(self.path, 200)
        if self.path == "/hosted" and self.headers.get_all("Host") != ["example.com"]:
            status = 403
        if status == 200:
            time.sleep(setting("DELAY"))
        self.send_response(status)
        self.end_headers()

    def log_request(self, code, size=None):
        if code == 500:
            print("it went wrong", flush=True)


note("pids", os.getpid())
if setting("STUBBORN"):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
# A worker that leaves the process group, and holds memory that only a walk of the tree finds.
worker = f"import time; held = b'x' * {int(setting('WORKER_MIB'))} * 2**20; print(flush=True); time.sleep(120)"
child = subprocess.Popen([sys.executable, "-S", "-c", worker], start_new_session=True, stdout=subprocess.PIPE)
note("pids", child.pid)
child.stdout.readline()
if setting("DAEMON_MIB"):
    # Its parent ends, and it keeps neither the session, the environment nor a descriptor of the server.
    daemon = f"""
import os, time
if os.fork() == 0:
    held = b'x' * {int(setting("DAEMON_MIB"))} * 2**20
    print(os.getpid(), flush=True)
    os.closerange(0, 3)
    time.sleep(120)
"""
    note("pids", int(subprocess.check_output([sys.executable, "-S", "-c", daemon], env={}, start_new_session=True)))
print("booting", flush=True)
time.sleep(setting("BOOT"))
ThreadingHTTPServer.request_queue_size = 64
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
