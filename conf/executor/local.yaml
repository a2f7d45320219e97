# python -m curriculum.run executor=local
# Worker processes on this machine.
name: local
