"""A stand-in for `python -m MODULE ...` that starts with the large libraries already imported.

A smoke-scale job spends a few hundredths of a second at work, and five seconds importing torch and
transformers. So a server imports the libraries once, and forks for each command. It imports nothing
of ours, so each command still loads genvsdisc afresh, in its own folder and environment.

Signals do not reach the forked process. A test that sends them needs the real Python.
"""

import gc
import importlib
import json
import os
import runpy
import socket
import socketserver
import sys
import traceback
from pathlib import Path

LIBRARIES = (
    *("transformers.models.bert.modeling_bert", "transformers.models.gpt2.modeling_gpt2"),
    *("sklearn.ensemble", "sklearn.linear_model", "pyarrow.parquet", "pydantic.main"),
    *("seaborn", "matplotlib.backends.backend_pdf", "snakemake.cli"),
)
# The stand-in itself. It hands its standard streams to the server, and waits for the exit status.
CLIENT = """#!{python} -IS
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect({address!r})
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(json.dumps([sys.argv, os.getcwd(), dict(os.environ)]).encode() + b"\\n")
    sys.exit(int(server.makefile().read() or 1))
"""


class Command(socketserver.StreamRequestHandler):
    def handle(self):
        for number, stream in enumerate(socket.recv_fds(self.request, 1, 3)[1]):
            os.dup2(stream, number)
            os.close(stream)
        (sys.executable, _, *sys.argv), folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
        status = 0
        try:
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        except SystemExit as stop:
            status = stop.code or 0
        except BaseException:
            traceback.print_exc()
            status = 1
        sys.stdout.flush()
        sys.stderr.flush()
        self.wfile.write(str(status).encode())


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    request_queue_size = 64


if __name__ == "__main__":
    client = Path(sys.argv[1])
    address = str(client.with_name("socket"))
    with Server(address, Command) as server:  # commands queue here until the imports are done
        draft = client.with_name("draft")
        draft.write_text(CLIENT.format(python=os.path.realpath(sys.executable), address=address))
        draft.chmod(0o700)
        draft.rename(client)
        gc.set_threshold(200_000)
        for name in LIBRARIES:
            importlib.import_module(name)
        gc.freeze()
        server.serve_forever()
