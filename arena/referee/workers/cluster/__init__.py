"""Matches on Dask distributed. Each module has one place where it runs.

    coordinator's process    workers (its main thread) > dispatch > handle > link
    Dask worker          remote, one for each run > cache
    worker's children    slot, one for each match at a time

A slot imports no Dask, so this file imports nothing.
"""
