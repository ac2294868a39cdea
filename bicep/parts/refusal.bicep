// Fails the deployment with an error that quotes `mistake`. Bicep's fail() does the same, but needs version 0.33.

@allowed(['none'])
param mistake string

output mistake string = mistake
