"""Waiting on conditions, and on the end of processes."""

import asyncio

import psutil


async def until(condition, timeout=300):
    async with asyncio.timeout(timeout):
        while not (value := condition()):
            await asyncio.sleep(0.1)
    return value


def _alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def gone(processes):
    await until(lambda: not any(map(_alive, processes)), timeout=30)
