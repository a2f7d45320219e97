# python -m curriculum.run executor=dask
# A Dask cluster at executor.address, or a local one.
name: dask
