"""Starts and stops one bot process, and reads what it prints."""

import os
from contextlib import ExitStack
from typing import Final

import zmq

from arena import system
from arena.protocol.transport.channel import Channel
from arena.protocol.transport.stdio import StdioChannel
from arena.protocol.transport.zeromq import ZeroMQChannel
from arena.records.limits import OUTPUT_BYTES, OUTPUT_PER_GAME
from arena.referee.setup import Setup
from arena.roster.bundle import UnusableBot
from arena.roster.programs import Program
from arena.sandbox import scratch
from arena.sandbox.confine import Launch
from arena.sandbox.launcher import CannotRun, Launcher

_STACK_WAIT: Final = 0.1  # seconds


class Child:
    """One running bot process, with its process id, message channel and printed output."""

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
        self._output = system.Incoming()
        self.output, printing = self._output.fileno(), self._output.theirs
        with ExitStack() as handed_over:
            keyboard = os.open(os.devnull, os.O_RDONLY)
            streams = [0, 1, 2] if setup.terminal else [keyboard, printing, printing]
            environment = dict(program.environment)
            self.channel: Channel
            if program.transport == "stdio":
                self.channel = lines = StdioChannel()
                streams[:2] = own = lines.theirs
            elif program.profile == "python" and not system.PRIVATE_SOCKETS:
                self.channel = lines = StdioChannel()
                streams += (own := lines.theirs)
            else:
                self.channel = socket = ZeroMQChannel(context, launcher.scratch)
                streams += (own := socket.theirs)
                environment["ARENA_ENDPOINT"] = socket.endpoint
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

    def read_output(self) -> bool:
        """Read what the process has printed, and return whether there was anything new.

        If it prints too much, only the beginning and the end are kept.
        """
        if (chunk := self._output.read()) is None:
            return False
        self.output_ended = not chunk
        self._printed += chunk
        del self._printed[OUTPUT_BYTES:-OUTPUT_PER_GAME]
        return bool(chunk)

    def peek_output(self) -> str:
        return self._printed.decode(errors="replace")

    def take_output(self) -> str:
        text = self.peek_output()
        self._printed.clear()
        return text

    def last_words(self) -> str:
        """Return the end of what the process printed, which often says why it died."""
        self.read_output()
        return self._printed[-OUTPUT_PER_GAME:].decode(errors="replace")

    def ask_for_stack(self) -> None:
        """Ask a Python bot's process to print its stack, to show where it is stuck."""
        if self.program.profile == "python" and self._exit_code is None:
            system.request_stack(self.pid)
            for wait in (_STACK_WAIT, *[_STACK_WAIT / 20] * 200):  # it comes in small writes
                if not (self._output.wait(wait) and self.read_output()):
                    break

    def freeze(self, frozen: bool) -> None:
        if self._exit_code is None:  # until then the id cannot have passed to another process
            system.freeze(self.pid, frozen)

    def stop(self) -> None:
        try:
            if self._exit_code is None:
                self._exit_code = self._launcher.stop(self.pid)
            self.read_output()
        finally:
            self.release()

    def release(self) -> None:
        self.channel.close()
        self._output.close()
        scratch.remove(self.tmpdir)
