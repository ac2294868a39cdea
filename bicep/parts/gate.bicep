// Fails the deployment unless the task's run succeeded, because Azure rejects any other value for this parameter.

@allowed(['Succeeded'])
param status string

output status string = status
