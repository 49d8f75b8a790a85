"""Surviving a crash, for the scripts that list many failures in one run."""

import os
import pickle
import signal


def isolated(function, *arguments, seconds=60):
    """Calls `function` in a child process. Raises ChildProcessError if the child crashes, raises or hangs."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        signal.alarm(seconds)
        try:
            reply = function(*arguments)
        except Exception as error:
            reply = ChildProcessError(repr(error))
        with os.fdopen(writer, "wb") as pipe:
            pickle.dump(reply, pipe)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        data = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code != 0:
        raise ChildProcessError(f"died of {signal.Signals(-code).name}" if code < 0 else f"exited with {code}")
    reply = pickle.loads(data)
    if isinstance(reply, ChildProcessError):
        raise reply
    return reply
