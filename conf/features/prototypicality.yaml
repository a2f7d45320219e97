# python -m curriculum.run features=prototypicality
# Seven measures from English lexicons.
name: prototypicality
