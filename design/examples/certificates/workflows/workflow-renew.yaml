id: 7a4d2c90-61e3-4b8f-a5d2-0c9b3e8f1a47
name: renew
description: Issues a certificate for each host, then installs them all.
inputs:
  hosts: {type: array, default: [www, api, new-shop]}
jobs:
  - name: issue
    steps:
      - name: issue
        forEach: {item: host, in: "${{ inputs.hosts }}"}
        concurrency: 1
        task:
          type: model_method
          modelIdOrName: issuer
          methodName: issue
          inputs: {host: "${{ self.host }}"}
  - name: install
    dependsOn: [{job: issue, condition: {type: succeeded}}]
    steps:
      - name: install
        forEach: {item: host, in: "${{ inputs.hosts }}"}
        concurrency: 1
        task:
          type: model_method
          modelType: command/shell
          modelName: installer
          methodName: execute
          inputs:
            env:
              KEY: ${{ data.latest("issuer", self.host).attributes.privateKey }}
            run: echo "${{ self.host }} has the key $KEY, of ${#KEY} characters"
