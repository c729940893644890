"""The operating system's side of one bot process: its id, its channel and what it prints."""

import os
import select
import signal
from contextlib import ExitStack, suppress
from typing import Final

import zmq

from arena.protocol.client.serve import SHOW_STACK
from arena.protocol.transport.channel import PIPE_BYTES, Channel
from arena.protocol.transport.stdio import StdioChannel
from arena.protocol.transport.zeromq import ZeroMQChannel
from arena.records.limits import OUTPUT_PER_GAME
from arena.referee.setup import Setup
from arena.roster.bundle import UnusableBot
from arena.roster.programs import Program
from arena.sandbox import scratch
from arena.sandbox.confine import Launch
from arena.sandbox.control import LISTENER
from arena.sandbox.launcher import CannotRun, Launcher

_STACK_WAIT: Final = 0.1  # seconds


class Child:
    def __init__(
        self,
        program: Program,
        setup: Setup,
        launcher: Launcher,
        context: zmq.Context[zmq.Socket[bytes]],
    ) -> None:
        self.program = program
        self.tmpdir = launcher.new_folder()
        self.output_ended = False
        self._launcher = launcher
        self._exit_code: int | None = None
        self._printed = bytearray()
        self.output, printing = os.pipe()
        os.set_blocking(self.output, False)
        with ExitStack() as handed_over:
            keyboard = os.open(os.devnull, os.O_RDONLY)
            streams = [0, 1, 2] if setup.terminal else [keyboard, printing, printing]
            environment = dict(program.environment)
            self.channel: Channel
            if program.transport == "stdio":
                self.channel = lines = StdioChannel()
                streams[:2] = own = [lines.bot_stdin, lines.bot_stdout]
            else:
                path = os.path.join(launcher.scratch, os.urandom(8).hex())
                self.channel = socket = ZeroMQChannel(context, path)
                streams += (own := [socket.listener])
                environment.update(ARENA_FD=str(LISTENER), ARENA_ENDPOINT=socket.endpoint)
            for descriptor in (keyboard, printing, *own):
                handed_over.callback(os.close, descriptor)
            launch = Launch(
                profile=program.profile,
                command=program.command,
                folder=program.folder,
                tmpdir=self.tmpdir,
                memory=setup.limits.memory,
                policy=launcher.policy,
                readable=program.readable,
                environment=environment,
                with_folder=program.with_folder,
                terminal=setup.terminal,
            )
            try:
                self.pid = launcher.start(launch, streams)
            except CannotRun as error:
                self.release()
                raise UnusableBot(f"cannot run {program.command[0]}: {error}.", "runtime") from None

    def exit_code(self) -> int | None:
        if self._exit_code is None:
            self._exit_code = self._launcher.poll(self.pid)
        return self._exit_code

    def signal(self, number: int) -> None:
        if self._exit_code is None:  # until then the id cannot have passed to another process
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def read_output(self) -> bool:
        """Keep both ends of a flood: how it began, and the last words. True if anything came."""
        try:
            chunk = os.read(self.output, PIPE_BYTES)
        except BlockingIOError:
            return False
        self.output_ended = not chunk
        self._printed += chunk
        del self._printed[OUTPUT_PER_GAME:-OUTPUT_PER_GAME]
        return bool(chunk)

    def peek_output(self) -> str:
        return self._printed.decode(errors="replace")

    def take_output(self) -> str:
        text = self.peek_output()
        self._printed.clear()
        return text

    def last_words(self) -> str:
        self.read_output()
        return self._printed[-OUTPUT_PER_GAME:].decode(errors="replace")

    def ask_for_stack(self) -> None:
        if self.program.profile == "python":
            self.signal(SHOW_STACK)
            waiting = select.poll()
            waiting.register(self.output, select.POLLIN)
            for wait in (_STACK_WAIT, *[_STACK_WAIT / 20] * 200):  # it comes in small writes
                if not (waiting.poll(wait * 1000) and self.read_output()):
                    break

    def freeze(self, frozen: bool) -> None:
        self.signal(signal.SIGSTOP if frozen else signal.SIGCONT)

    def stop(self) -> None:
        try:
            if self._exit_code is None:
                self._exit_code = self._launcher.stop(self.pid)
            self.read_output()
        finally:
            self.release()

    def release(self) -> None:
        self.channel.close()
        os.close(self.output)
        scratch.remove(self.tmpdir)
