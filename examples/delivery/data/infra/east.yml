$schema: /openshift/cluster-1.yml
name: east
serverUrl: https://api.east.example.com:6443
consoleUrl: https://console.east.example.com
automationToken: {path: secrets/east, field: token}
