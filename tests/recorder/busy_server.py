"""A server that uses a known CPU time a request, for the recorder to start. Usage: busy_server.py PORT"""

import itertools
import os
import socket
import sys
import threading
import time


def setting(name):
    return float(os.environ.get(name, 0))


def spin(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


def note(name, text):
    with open(name, "a") as file:
        print(text, file=file)


def serve(port):
    name = os.environ["NAME"]
    note("pids", os.getpid())
    note("cores", len(os.sched_getaffinity(0)))
    if setting("BACKGROUND"):
        threading.Thread(target=spin, args=(60,), daemon=True).start()
    listener = socket.create_server(("127.0.0.1", port))
    for number in itertools.count(1):
        with listener.accept()[0] as client:
            path = client.recv(4096).split()[1].decode()
            note("requests.log", f"{name} {path}")
            if number == setting("DIE_AT"):
                sys.exit(f"last words of {name}")
            spin(setting("SPIN"))
            if setting("CHILD"):
                if os.fork() == 0:
                    spin(setting("CHILD"))
                    os._exit(0)
                os.wait()
            time.sleep(60 if number == setting("HANG_AT") else setting("DELAY"))
            client.sendall(b"HTTP/1.1 %d X\r\nContent-Length: 0\r\n\r\n" % (500 if path == "/error" else 200))
        spin(setting("AFTERWARDS"))


if __name__ == "__main__":
    serve(int(sys.argv[1]))
