"""ScienceWorld's simulators. Each is a Java process that plays one episode at a time, so episodes share a few."""

import asyncio
import os
import threading
from functools import cache
from typing import Any

import psutil

_MEMORY = 800 << 20
"""The most that one takes: its heap, and Java's own."""
_JAVA_OPTIONS = ["-Xmx512m", "-XX:+UseSerialGC"]
_MOST = 8


class Simulator:
    def __init__(self) -> None:
        from py4j.java_gateway import GatewayParameters, JavaGateway, launch_gateway
        from scienceworld.constants import JAR_PATH

        port, token, self._process = launch_gateway(
            classpath=JAR_PATH, javaopts=_JAVA_OPTIONS, die_on_exit=True, enable_auth=True, return_proc=True
        )
        self._gateway = JavaGateway(gateway_parameters=GatewayParameters(port=port, auth_token=token))
        self.server: Any = self._gateway.jvm.scienceworld.runtime.pythonapi.PythonInterface()
        """The package's wrapper lists every valid action at each step, which takes far longer than the step."""

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None


class Pool:
    def __init__(self, size: int) -> None:
        self._places = threading.Semaphore(size)
        self._idle: list[Simulator] = []

    async def take(self) -> Simulator:
        while not self._places.acquire(blocking=False):  # runs in other threads have event loops of their own
            await asyncio.sleep(0.05)
        try:
            return await asyncio.to_thread(self._idle_or_new)
        except BaseException:
            self._places.release()
            raise

    def give_back(self, simulator: Simulator) -> None:
        if simulator.is_alive:
            self._idle.append(simulator)
        self._places.release()

    def _idle_or_new(self) -> Simulator:
        try:
            return self._idle.pop()
        except IndexError:
            return Simulator()


@cache
def pool() -> Pool:
    """One simulator for each core, within half of the free memory."""
    return Pool(max(1, min(_MOST, os.cpu_count() or 1, psutil.virtual_memory().available // 2 // _MEMORY)))
